"""The corpus as jobs pass it on: listed recordings, their facts, and the split."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict
from pathlib import Path

import numpy as np

from idiophone.corpus.recording import Recording
from idiophone.protocol.facts import Facts
from idiophone.protocol.findings import Key
from idiophone.protocol.split import Split
from idiophone.protocol.trials import Utterance
from idiophone.support.storage import load_json, save_json


def load_recordings(files: Iterable[str]) -> list[Recording]:
    """Their origins are left open, so that rows can move in a table and no job runs again."""
    rows = (Recording(*row) for file in files for row in load_json(file))
    return [r._replace(origin=f"\0{r.mic}\0{r.key}\0") for r in rows]


def with_origins(fault: str, origins: Mapping[str, Mapping[str, str]]) -> str:
    """Fill in what `load_recordings` left open. A file that is its own origin is named once."""
    text = re.sub("\0([^\0]*)\0([^\0]*)\0", lambda m: origins[m[1]][m[2]], fault)
    origin, _, rest = text.partition(": ")
    return rest if origin in rest else text


def load_facts(files: Iterable[str]) -> dict[str, dict[str, Facts]]:
    """By microphone, then by utterance."""
    facts: dict[str, dict[str, Facts]] = defaultdict(dict)
    for file in files:
        for mic, rows in load_json(file).items():
            facts[mic] |= {key: Facts(*row) for key, row in rows.items()}
    return facts


def save_prints(file: str, prints: Mapping[Key, np.ndarray]) -> None:
    """A line of JSON with the keys and sizes, and then the bytes."""
    with Path(file).open("wb") as stored:
        stored.write(json.dumps([(*key, len(own)) for key, own in prints.items()]).encode() + b"\n")
        stored.writelines(own.data for own in prints.values())


class StoredPrints(Mapping[Key, np.ndarray]):
    """Some files of `save_prints`. Each print is read when it is asked for."""

    def __init__(self, files: Iterable[str]) -> None:
        self.places: dict[Key, tuple[str, int, int]] = {}
        for file in map(str, files):
            with Path(file).open("rb") as stored:
                start = len(line := stored.readline())
            for key, mic, size in json.loads(line):
                self.places[key, mic], start = (file, start, size), start + size

    def __getitem__(self, key: Key) -> np.ndarray:
        file, start, size = self.places[key]
        with open(file, "rb", buffering=0) as stored:  # noqa: PTH123
            return np.frombuffer(bytearray(os.pread(stored.fileno(), size, start)), np.uint8)

    def __iter__(self) -> Iterator[Key]:
        return iter(self.places)

    def __len__(self) -> int:
        return len(self.places)


def save_split(file: str, split: Split) -> None:
    save_json(file, asdict(split))


def load_split(files: Iterable[str]) -> Split:
    """Some shards' splits as one, by speaker: the order does not depend on the shards."""
    shards = [*map(load_json, files)]
    utterances = (Utterance(**row) for shard in shards for row in shard["utterances"])
    return Split(
        shards[0]["protocol"],
        sorted(utterances, key=lambda u: u.speaker),
        *([text for shard in shards for text in shard[name]] for name in ("faults", "skipped")),
    )
