"""What a simulated microphone hears of a recording."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from idiophone.seeds import generator
from idiophone.signal import degradation
from idiophone.storage import Arrays


def simulate(
    samples: np.ndarray, key: str, spec: Mapping[str, Any], prepared: Arrays
) -> np.ndarray:
    """Samples of the same length and timing. `prepared` comes from `acoustics.prepare`.

    All speakers share one response, and each utterance draws its own stretch of noise, so neither
    tells who speaks.
    """
    rng = generator("simulate", spec["seed"], spec["name"], key)
    if "response" in prepared:
        samples = degradation.reverberate(samples, prepared["response"])
    if "noise" in prepared:
        bank = prepared["noise"]
        noise = bank.take(rng.integers(len(bank)) + np.arange(len(samples)), mode="wrap")
        samples = degradation.add_noise(samples, noise, spec["snr_db"])
    elif spec["noise"]:
        exponent = degradation.NOISE_COLOURS[spec["noise"]]
        noise = degradation.coloured_noise(len(samples), exponent, rng)
        samples = degradation.add_noise(samples, noise, spec["snr_db"])
    return degradation.telephone(samples) if spec["telephone"] else samples
