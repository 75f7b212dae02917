"""For each corpus: who is enrolled, and new speech by them and by strangers.

No constant was chosen on these strangers, on these rooms, or on the enrolled readers' test chapters.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from idiophone import Identifier
from idiophone.corpus.reader import read_corpus
from idiophone.corpus.recording import Recording
from idiophone.microphones.acoustics import noise_bank
from idiophone.microphones.simulation import simulate
from idiophone.signal.audio import read_audio

ROOMS = {"close": None, "office": ("office_3m", 15), "hall": ("hall_5m", 10)}
SECONDS_EACH = 90


class Cast(NamedTuple):
    name: str
    training: list[Recording]
    tests: list[Recording]

    def enrol(self, folder: Path, system: str | dict) -> Identifier:
        """The model is kept in the folder, and is used again."""
        kind = system if isinstance(system, str) else system.get("name", system["type"])
        if not (model := folder / f"{self.name}-{kind}.npz").exists():
            rows = [(r.path, r.speaker, r.session) for r in self.training]
            table = pd.DataFrame(rows, columns=["path", "speaker", "session"])
            table.to_csv(corpus := folder / f"{self.name}.tsv", sep="\t", index=False)
            Identifier.enrol(corpus, system=system).save(model)
        return Identifier.load(model)

    def speech(self) -> dict[str, list[np.ndarray]]:
        sounds = defaultdict(list)
        for r in self.tests:
            if sum(map(len, sounds[r.speaker])) < SECONDS_EACH * 16000:
                sounds[r.speaker].append(read_audio(r.path))
        return sounds


def casts(data: Path) -> Iterator[Cast]:
    readers = read_corpus(data / "dev20.tsv").recordings
    others = _alternate(read_corpus(data / "LibriSpeech/train-clean-5").recordings)
    yield Cast("readers", _side(readers, "train"), _side(readers, "test") + others)
    learners = _alternate(read_corpus(data / "speechocean").recordings)
    own = _alternate(learners)
    training = [r for r in own if r in [o for o in own if o.speaker == r.speaker][:12]]
    yield Cast("learners", training, [r for r in learners if r not in training])
    actors = read_corpus(data / "emotion12.tsv").recordings
    yield Cast("actors", _side(_alternate(actors), "train"), _side(actors, "test")[::2])


def heard_in(
    room: tuple[str, float] | None, samples: np.ndarray, key: str, data: Path
) -> np.ndarray:
    if not room:
        return samples
    spec = {"seed": 0, "name": room[0], "snr_db": room[1], "telephone": False}
    return simulate(samples, key, spec, _prepared(room[0], data))


@cache
def _prepared(room: str, data: Path) -> dict[str, np.ndarray]:
    noise = noise_bank(sorted((data / "noise").glob("*.ogg")))
    return {"response": read_audio(data / f"rooms/{room}.wav"), "noise": noise}


def _alternate(recordings: list[Recording]) -> list[Recording]:
    """Those of every second speaker."""
    speakers = set(list(dict.fromkeys(r.speaker for r in recordings))[1::2])
    return [r for r in recordings if r.speaker in speakers]


def _side(recordings: list[Recording], split: str) -> list[Recording]:
    return [r for r in recordings if r.split == split]
