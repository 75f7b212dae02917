"""Telling speech from silence, noise and music, with a very small network.

The network hears `speech_cues` through dilated convolutions. `recipes/detector.py` trains it.
"""

from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path

import numpy as np

from idiophone.signal.activity import running, runs_of
from idiophone.signal.cues import (
    NEARBY,
    REACH,
    STEP,
    clearance_db,
    is_loud_and_periodic,
    lingering,
    speech_cues,
)
from idiophone.signal.layout import HOP

WEIGHTS = Path(__file__).with_suffix(".weights.npz")
DILATIONS = (1, 2, 4, 8, 16, 16)
CONTEXT = sum(DILATIONS)  # steps that the network hears on each side
BLOCK = 2000  # steps that are in memory at once
# Speech is a run of steps whose log odds are `POSSIBLE`, of which some are `LIKELY`.
POSSIBLE, LIKELY, LEAST_LIKELY_STEPS = -1.0, 0.5, 3
CERTAIN = 3.0  # log odds, held for five steps
MARGIN = 2  # steps added to each end of a run, for faint consonants
# Noise and echo weaken the odds of real speech. A sound that has neither excuse needs high odds.
SURE, SURE_PER_DB, SURE_PER_ECHO, SURE_RANGE = 1.0, 0.3, -6.0, (2.0, 7.0)
ECHO_REACH = 7  # steps on each side over which the echo is averaged
LEAST_SURE_STEPS, SURE_REACH = 5, 150  # so many vouch for the speech within so many steps


def speech_frames(samples: np.ndarray) -> np.ndarray:
    """Whether each 10 ms frame of one whole utterance at 16 kHz holds speech."""
    return _frames(samples, strict=False)


def sure_speech_frames(samples: np.ndarray) -> np.ndarray:
    """Those of `speech_frames` that lie near unmistakable speech, which engines and music lack."""
    return _frames(samples, strict=True)


def _frames(samples: np.ndarray, strict: bool) -> np.ndarray:
    count = len(samples) // HOP
    if not count or samples.min() == samples.max():
        return np.zeros(count, bool)
    odds, sure = map(np.concatenate, zip(*_log_odds(samples), strict=True))
    speech = np.zeros(len(odds), bool)
    for first, end in runs_of(odds >= POSSIBLE):
        if np.count_nonzero(odds[first:end] >= LIKELY) >= LEAST_LIKELY_STEPS:
            speech[max(first - MARGIN, 0) : end + MARGIN] = True
    if strict:
        speech &= _sums(sure, SURE_REACH) >= LEAST_SURE_STEPS
    return np.repeat(speech, STEP // HOP)[:count]


def layers(cues: np.ndarray, weights: Mapping[str, np.ndarray]) -> Iterator[np.ndarray]:
    """Each layer's output, and last the log odds of all but `CONTEXT` steps at each end.

    A layer of dilation d adds max(0, [x(t - d), x(t), x(t + d)] W + b) to x(t).
    """
    hidden = cues @ weights["input"]
    yield hidden
    for d, matrix, bias in zip(DILATIONS, weights["matrices"], weights["biases"], strict=True):
        hidden = hidden[d:-d] + np.maximum(taps(hidden, d) @ matrix + bias, 0)
        yield hidden
    yield hidden @ weights["output"]


def taps(hidden: np.ndarray, dilation: int) -> np.ndarray:
    """Each step between the ones `dilation` before and after it."""
    return np.hstack([hidden[: -2 * dilation], hidden[dilation:-dilation], hidden[2 * dilation :]])


def _log_odds(samples: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The odds and where they are sure, in blocks that overlap so far that seams change nothing."""
    overlap = REACH + CONTEXT + NEARBY + 2
    for first in range(0, -(-len(samples) // STEP), BLOCK):
        start = max(first - overlap, 0)
        cues = speech_cues(samples[start * STEP : (first + BLOCK + overlap) * STEP])
        padding = np.zeros((CONTEXT, cues.shape[1]), np.float32)
        *_, odds = layers(np.concatenate([padding, cues, padding]), _weights())
        # A drawn-out vowel sounds like a note. Near certain speech, it is taken for speech.
        near = running(np.maximum, running(np.minimum, odds, 2), NEARBY) >= CERTAIN
        np.maximum(odds, LIKELY, out=odds, where=near & is_loud_and_periodic(cues))
        echo = _sums(lingering(cues), ECHO_REACH) / (2 * ECHO_REACH + 1)
        needed = np.clip(
            SURE + SURE_PER_DB * clearance_db(cues) + SURE_PER_ECHO * echo, *SURE_RANGE
        )
        own = slice(first - start, first - start + BLOCK)
        yield odds[own], odds[own] >= needed[own]


def _sums(values: np.ndarray, reach: int) -> np.ndarray:
    """Over each step and `reach` steps on each side."""
    return np.convolve(values, np.ones(2 * reach + 1))[reach:-reach]


@cache
def _weights() -> dict[str, np.ndarray]:
    with np.load(WEIGHTS) as stored:
        return {name: array.astype(np.float32) for name, array in stored.items()}
