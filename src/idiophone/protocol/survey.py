"""Reading every recording once, for its length, its faults and what it holds."""

import hashlib
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from idiophone.corpus.reading import read_each
from idiophone.corpus.recording import Recording
from idiophone.protocol.facts import Facts
from idiophone.signal.activity import runs_of
from idiophone.signal.audio import resample
from idiophone.signal.bandwidth import bandwidth_hz
from idiophone.signal.detection import speech_frames
from idiophone.signal.layout import FRAME_RATE
from idiophone.signal.soundprint import sound_print
from idiophone.support.errors import InputError

SHORTEST_SECONDS = 0.05
LOUDEST = 1e10  # float files are sometimes scaled like 32-bit integers, but no further


class Survey(NamedTuple):
    facts: dict[str, dict[str, Facts]]  # by microphone, then by utterance
    prints: dict[tuple[str, str], np.ndarray]  # by utterance and microphone


def survey(
    recordings: Iterable[Recording],
    for_trials: bool = True,
    keep: Callable[[Recording, np.ndarray], None] | None = None,
) -> Survey:
    """Only an experiment needs the stretches of speech and the sound prints.

    `keep` is given the samples, at 16 kHz, of each recording without a fault.
    """
    found = Survey({}, {})
    for r, read in read_each(recordings):
        facts = Facts(str(read)) if isinstance(read, InputError) else _facts(r, *read)
        if for_trials and not facts.fault and not isinstance(read, InputError):
            facts = facts._replace(speech=runs_of(speech_frames(resample(*read))).tolist())
            found.prints[r.key, r.mic] = sound_print(*read)
        if keep and not facts.fault and not isinstance(read, InputError):
            keep(r, resample(*read))
        found.facts.setdefault(r.mic, {})[r.key] = facts
    return found


def _facts(r: Recording, samples: np.ndarray, rate: int) -> Facts:
    if len(samples) < SHORTEST_SECONDS * rate:
        return Facts(f"{r.path} gives under {SHORTEST_SECONDS} s here. Lengthen or remove it.")
    low, high = float(samples.min()), float(samples.max())
    if high - low < 1e-4 and len(np.unique(samples)) < 5:
        where = r.path if r.channel is None else f"Channel {r.channel} of {r.path}"
        return Facts(f"{where} is silent, as from a dead channel. Replace or remove it.")
    if max(high, -low) > LOUDEST:
        return Facts(f"{r.path} holds samples beyond {LOUDEST:g}. Replace or remove it.")
    fingerprint = hashlib.sha1(samples.data, usedforsecurity=False).hexdigest()[:20]
    return Facts("", len(samples) * FRAME_RATE // rate, fingerprint, bandwidth_hz(samples, rate))
