"""Quick measures of this machine, of a corpus's codec and of a user's models, in CPU seconds."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

import numpy as np

from idiophone.corpus.recording import Recording
from idiophone.extractors.base import Extractor
from idiophone.signal.audio import open_audio, read_stretch, resample
from idiophone.signal.detection import speech_frames
from idiophone.signal.layout import SAMPLE_RATE
from idiophone.speech import Clip
from idiophone.support.errors import InputError
from idiophone.support.sampling import evenly

USUAL_SECONDS = 0.0017  # that the detector takes for `_noise(8)` on the benchmarks' machine
FILES, EXCERPT_SECONDS, CLIP_SECONDS = 8, 10, 4


def slowness() -> float:
    """1 on the benchmarks' machine. The detector is a fair mix of transforms, products and Python."""
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1):
        return _least(partial(speech_frames, _noise(8)), 20) / USUAL_SECONDS


def reading_cost(recordings: Sequence[Recording]) -> float:
    """To decode and resample an hour."""
    seconds, samples = 0.0, 0
    for r in evenly(recordings, FILES):
        with suppress(InputError):
            samples += len(_excerpt(r))
            seconds += _least(partial(_excerpt, r), 2)
    return seconds * 3600 * SAMPLE_RATE / samples if samples else 0


def extraction_cost(extractor: Extractor) -> float | None:
    """For an hour of clips. There is none for a model that is not fetched yet, or that fails."""
    clip = Clip.from_samples(_noise(CLIP_SECONDS))
    with suppress(Exception):  # a user's code; the run reports what goes wrong with speech
        return _least(lambda: extractor.extract(clip), 3, time.process_time) * 3600 / CLIP_SECONDS
    return None


def _excerpt(r: Recording) -> np.ndarray:
    """From the file's start, since a run reads on and does not seek."""
    with open_audio(r.path) as sound:
        samples = read_stretch(sound, r.channel, most_seconds=EXCERPT_SECONDS)
        return resample(samples, sound.samplerate)


def _noise(seconds: int) -> np.ndarray:
    return 0.1 * np.random.default_rng(0).standard_normal(seconds * SAMPLE_RATE, np.float32)


def _least(
    work: Callable[[], object], tries: int, clock: Callable[[], float] = time.thread_time
) -> float:
    """So that loading and compiling do not count."""
    times = []
    for _ in range(tries):
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)
