"""A corpus as clips in memory, for work outside the workflow."""

import os
import shutil
import tempfile
import threading
import weakref
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from idiophone.corpus.recording import Recording
from idiophone.protocol.bands import choose_band
from idiophone.protocol.facts import Facts
from idiophone.protocol.survey import survey
from idiophone.signal.audio import read_audio
from idiophone.signal.layout import narrowest
from idiophone.signal.silence import live_frames
from idiophone.speech import Clip, Part, Recent, Take
from idiophone.support.errors import raise_faults
from idiophone.support.parallel import in_parallel
from idiophone.support.progress import progress

SPOOL_BYTES = 1 << 30  # over four hours


class Spool:
    """Decoded samples in a nameless temporary file, as far as there is room.

    Training goes over its speech several times, and decoding it again would take a fifth of the time.
    """

    def __init__(self) -> None:
        self.file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        weakref.finalize(self, self.file.close)
        self.room = min(SPOOL_BYTES, shutil.disk_usage(tempfile.gettempdir()).free // 4)
        self.places: dict[tuple[str, str], tuple[int, int]] = {}
        self.used, self.lock = 0, threading.Lock()

    def keep(self, r: Recording, samples: np.ndarray) -> None:
        with self.lock:
            place, self.used = self.used, self.used + samples.nbytes
        with suppress(OSError):  # others may fill the disk
            fits = place + samples.nbytes <= self.room
            if fits and os.pwrite(self.file.fileno(), samples.data, place) == samples.nbytes:
                self.places[r.key, r.mic] = len(samples), place

    def read(self, r: Recording) -> np.ndarray:
        if place := self.places.get((r.key, r.mic)):
            samples = np.empty(place[0], np.float32)
            os.preadv(self.file.fileno(), [samples.data], place[1])
            return samples
        return read_audio(r.path, r.channel, r.start, r.end)


@dataclass(eq=False)
class FileTake(Take):
    """Reads its samples, and computes its frames, again when they are needed."""

    recording: Recording
    length: int
    spool: Spool
    _live: np.ndarray | None = field(default=None, repr=False)

    def samples(self) -> np.ndarray:
        return _samples(self)

    def live(self, band: str, start: int, end: int) -> np.ndarray:
        if self._live is None:
            self._live = live_frames(self.samples())
        return self._live[start:end]


@partial(Recent, most_bytes=8 << 20)
def _samples(take: FileTake) -> np.ndarray:
    return take.spool.read(take.recording)


@dataclass
class Loaded:
    takes: dict[tuple[str, str], FileTake]  # by utterance and microphone
    facts: dict[str, dict[str, Facts]]  # by microphone, then by utterance
    band: str  # the widest that all speakers and microphones share

    def clip(self, recording: Recording, band: str) -> Clip:
        take = self.takes[recording.key, recording.mic]
        return Clip((Part(take, 0, take.length),), band, recording.session)


def load_takes(recordings: Sequence[Recording]) -> Loaded:
    """Check every recording, and report all faults at once."""
    files: dict[str, list[Recording]] = {}
    for r in sorted(recordings, key=lambda r: r.path):
        files.setdefault(r.path, []).append(r)
    facts: dict[str, dict[str, Facts]] = {}
    spool = Spool()
    surveys = in_parallel(partial(survey, for_trials=False, keep=spool.keep), files.values())
    for found in progress(surveys, "reading audio", len(files)):
        for mic, known in found.facts.items():
            facts.setdefault(mic, {}).update(known)
    pairs = [(r, facts[r.mic][r.key]) for r in recordings]
    raise_faults([f"{r.origin}: {own.fault}" for r, own in pairs if own.fault])
    bands = (
        choose_band(
            [r for r in recordings if r.mic == mic], lambda r: facts[r.mic][r.key].bandwidth_hz
        )[0]
        for mic in facts
    )
    return Loaded(
        {(r.key, r.mic): FileTake(r, own.frames, spool) for r, own in pairs},
        facts,
        narrowest(*bands),
    )
