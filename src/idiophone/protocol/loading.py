"""A corpus as clips in memory, for work outside the workflow."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from idiophone.corpus.recording import Recording
from idiophone.protocol.bands import choose_band
from idiophone.protocol.facts import Facts
from idiophone.protocol.survey import Survey, survey
from idiophone.signal.audio import read_audio
from idiophone.signal.layout import narrowest
from idiophone.signal.silence import live_frames
from idiophone.speech import Clip, Part, Recent, Take
from idiophone.support.errors import raise_faults
from idiophone.support.parallel import in_parallel
from idiophone.support.progress import progress
from idiophone.support.spool import Spool


@dataclass(eq=False)
class FileTake(Take):
    """Its samples and frames wait in the spool. Those that found no room are made again."""

    recording: Recording
    length: int
    spool: Spool
    _live: np.ndarray | None = field(default=None, repr=False)

    def samples(self) -> np.ndarray:
        return _samples(self)

    def frames(self, band: str) -> np.ndarray:
        return _frames(self, band)

    def live(self, band: str, start: int, end: int) -> np.ndarray:
        if self._live is None:
            self._live = live_frames(self.samples())
        return self._live[start:end]


@partial(Recent, most_bytes=8 << 20)
def _samples(take: FileTake) -> np.ndarray:
    samples = take.spool.get(((r := take.recording).key, r.mic))
    return read_audio(r.path, r.channel, r.start, r.end) if samples is None else samples


@partial(Recent, most_bytes=0)
def _frames(take: FileTake, band: str) -> np.ndarray:
    key = take.recording.key, take.recording.mic, band
    if (frames := take.spool.get(key)) is None:
        take.spool.keep(key, frames := Take.frames(take, band))
    return frames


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

    def read(own: list[Recording]) -> Survey:
        return survey(own, False, lambda r, samples: spool.keep((r.key, r.mic), samples))

    surveys = in_parallel(read, files.values())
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
