"""Many files in, one table out. A file that fails does not stop the rest."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from idiophone.identify.identifier import Identifier
from idiophone.identify.timeline import UNKNOWN
from idiophone.support.errors import InputError
from idiophone.support.parallel import in_parallel
from idiophone.support.progress import progress
from idiophone.support.tables import Row, print_table

T = TypeVar("T")

UNREADABLE = "unreadable"
PLACES = ("best", "second", "third")
IDENTIFY_COLUMNS = [
    *("path", "speaker", "status", "confidence", "calibration", "speech_seconds"),
    *(column for place in PLACES for column in (place, f"{place}_score")),
    "heard_seconds",
]
VERIFY_COLUMNS = [
    *("path", "claimed", "decision", "llr", "calibration", "score"),
    *("speech_seconds", "heard_seconds"),
]


@dataclass
class Batch:
    places: Sequence[str]  # files, and folders of them
    failed: bool = False

    def __post_init__(self) -> None:
        self.paths: list[str] = []
        self._unlisted: list[str] = []
        for place in self.places:
            try:
                self.paths += _inside(place) or [place]
            except InputError as error:
                self.report(error)
                self._unlisted.append(place)

    def report(self, error: InputError) -> None:
        print(f"idiophone: {error}", file=sys.stderr)
        self.failed = True

    def each(
        self, work: Callable[[str], T], together: bool = True
    ) -> Iterator[tuple[str, T | None]]:
        """Each file with its result, or with None. `together` gives each core a file of its own."""

        def attempt(path: str) -> T | InputError:
            try:
                return work(path)
            except InputError as error:
                return error

        yield from ((place, None) for place in self._unlisted)
        results = (in_parallel if together else map)(attempt, self.paths)
        for path, result in zip(
            self.paths, progress(results, "listening", len(self.paths)), strict=True
        ):
            if isinstance(result, InputError):
                self.report(result)
            yield path, None if isinstance(result, InputError) else result


def print_identifications(identifier: Identifier, batch: Batch, **options: Any) -> None:
    def row(path: str) -> Row:
        found = identifier.identify(path, **options)
        own = found._asdict() | {"speaker": found.speaker or UNKNOWN}
        for place, (speaker, score) in zip(PLACES, found.ranking, strict=False):
            own |= {place: speaker, f"{place}_score": score}
        return own

    _print(
        identifier, IDENTIFY_COLUMNS, batch.each(row), {"speaker": UNKNOWN, "status": UNREADABLE}
    )


def print_verifications(identifier: Identifier, speaker: str, batch: Batch, **options: Any) -> None:
    claimed = identifier.enrolled(speaker)
    rows = batch.each(lambda path: identifier.verify(claimed, path, **options)._asdict())
    _print(identifier, VERIFY_COLUMNS, rows, {"claimed": claimed, "decision": UNREADABLE})


def _print(
    identifier: Identifier, columns: list[str], rows: Iterator[tuple[str, Row | None]], failed: Row
) -> None:
    state = {"calibration": "calibrated" if identifier.calibrated else "uncalibrated"}
    print_table(
        sys.stdout,
        columns,
        ({"path": path} | (row | state if row else failed) for path, row in rows),
    )


def _inside(place: str) -> list[str]:
    if not os.path.isdir(place):  # noqa: PTH112 (Path.is_dir can raise)
        return []
    from idiophone.corpus.folders import audio_files

    return [str(Path(place, name)) for name in audio_files(Path(place))]
