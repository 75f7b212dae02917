"""From an entry of the config's `systems` to the system, for the workflow and for `enrol` alike."""

import math
from collections.abc import Sequence
from dataclasses import fields
from itertools import product
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BeforeValidator, Field

from idiophone.protocol.experiment import FUSION
from idiophone.recognisers.opening import open_recogniser
from idiophone.recognisers.trained import BUILT_IN, DEFAULT_LANGUAGES
from idiophone.support.errors import InputError, suggestion
from idiophone.support.hashing import digest
from idiophone.support.validation import Locator, Many, Name, Paths, Section, Text, lower, validated
from idiophone.systems.base import System
from idiophone.systems.registry import system_class
from idiophone.transcripts.symbols import MOST_PHONES

MOST_POINTS = 200  # of a sweep


class RecogniserEntry(Section):
    name: Name
    file: Text | None = None
    sphinx: Text | None = None
    function: Text | None = None
    phones: Annotated[list[Text], Many, Field(max_length=MOST_PHONES)] = []
    files: Paths = []


class Fusion(Section):
    of: Annotated[list[Text], Many, Field(min_length=2)]
    weights: Annotated[list[Annotated[float, Field(ge=0)]], Many] | None = None


def _length(value: Any) -> Any:
    whole = isinstance(value, str) and value.strip().lower() in ("utterance", "utterances")
    return "utterance" if whole else value


BandName = Annotated[
    Literal["auto", "wideband", "6khz", "5khz", "narrowband"], BeforeValidator(lower)
]
Seconds = Annotated[float, Field(ge=0.1, le=36_000)]
Length = Annotated[Seconds | Literal["utterance"], BeforeValidator(_length)]
Lengths = Annotated[list[Length], Many, Field(max_length=50)]
Named = BeforeValidator(lambda value: {"name": lower(value)} if isinstance(value, str) else value)
Entries = Annotated[list[Annotated[dict[str, Any], Named]], Many, Field(min_length=1)]
Recognisers = Annotated[list[Annotated[RecogniserEntry, Named]], Many, Field(min_length=1)]
Sweep = dict[str, Annotated[list[Any], Many, Field(min_length=1)]]
DEFAULT_RECOGNISERS = [RecogniserEntry(name=name) for name in DEFAULT_LANGUAGES]


class Entry(NamedTuple):
    name: str
    kind: str
    given: dict[str, Any]  # its settings
    sweep: Any

    @classmethod
    def of(cls, written: dict[str, Any]) -> "Entry":
        name = validated(Name, written.get("name", written.get("type", "")), "systems, name")
        kind = str(written.get("type", name)).lower()
        given = {k: v for k, v in written.items() if k not in ("name", "type") and v is not None}
        return cls(name, kind, given, None if kind == FUSION else given.pop("sweep", None))

    @property
    def where(self) -> str:
        return f"systems, {self.name}"

    def points(self) -> dict[str, dict[str, Any]]:
        """Every combination of the swept values, each under a system's name."""
        if not self.sweep:
            return {self.name: {}}
        sweep = validated(Sweep, self.sweep, f"{self.where}, sweep")
        if (size := math.prod(map(len, sweep.values()))) > MOST_POINTS:
            raise InputError(
                f"Config ({self.where}): `sweep` has {size} points. Use at most {MOST_POINTS}."
            )
        if both := sweep.keys() & self.given.keys():
            raise InputError(
                f"Config ({self.where}): `{min(both)}` is both set and swept. Remove one."
            )
        points = (dict(zip(sweep, values, strict=True)) for values in product(*sweep.values()))
        return {f"{self.name}@{digest(point)[:8]}": point for point in points}

    def systems(self, recognisers: Sequence[RecogniserEntry], locate: Locator) -> dict[str, System]:
        """The system at each of `points`. `recognisers` are the config's."""
        return {
            name: _system(self.where, self.kind, self.given | values, recognisers, locate)
            for name, values in self.points().items()
        }


def _system(
    where: str,
    kind: str,
    given: dict[str, Any],
    recognisers: Sequence[RecogniserEntry],
    locate: Locator,
) -> System:
    cls = system_class(kind)
    known = [own.name for own in fields(cls)]
    for key in given:
        if key not in known:
            hint = suggestion(key, [*known, "name", "type"])
            raise InputError(f"Config ({where}): {kind} has no setting '{key}'. {hint}")
    if "recognisers" in known:
        chosen = recognisers
        if "recognisers" in given:
            defined = {recogniser.name: recogniser for recogniser in recognisers}
            chosen = validated(Recognisers, given["recognisers"], f"{where}, recognisers")
            chosen = [
                defined.get(r.name, r) if r.model_fields_set == {"name"} else r for r in chosen
            ]
        given["recognisers"] = _recognisers(chosen, locate)
    if "function" in given:
        given["function"] = locate.function(f"{where}, function", str(given["function"]))
    if "files" in given:
        written = validated(Paths, given["files"], f"{where}, files")
        given["files"] = [locate.input(f"{where}, files", file) for file in written]
    for key in {"file", "model"} & given.keys():
        if not (written := str(given[key])).startswith("hf:"):
            given[key] = locate.input(f"{where}, {key}", written)
    return validated(cls, given, where)


def _recognisers(entries: Sequence[RecogniserEntry], locate: Locator) -> list[dict[str, Any]]:
    specs: dict[str, dict[str, Any]] = {}
    for entry in entries:
        name, where = entry.name, f"recognisers, {entry.name}"
        if name.lower() in specs:
            raise InputError(f"Config (recognisers): '{name}' appears twice. Remove one.")
        if sum(map(bool, (entry.file, entry.sphinx, entry.function))) > 1:
            raise InputError(f"Config ({where}): give only one of `file`, `sphinx` and `function`.")
        if bool(entry.function) != bool(entry.phones) or (entry.files and not entry.function):
            raise InputError(
                f"Config ({where}): `function`, its list of `phones` and any `files` go together."
            )
        spec = specs[name.lower()] = dict[str, Any](name=name)
        if entry.function:
            spec["function"] = locate.function(f"{where}, function", entry.function)
            spec["phones"] = list(dict.fromkeys(entry.phones))
            spec["files"] = [locate.input(f"{where}, files", file) for file in entry.files]
        elif entry.sphinx:
            own = entry.sphinx != "en-us"
            spec["sphinx"] = locate.input(f"{where}, sphinx", entry.sphinx) if own else "en-us"
        elif entry.file:
            spec["file"] = locate.input(f"{where}, file", entry.file)
        elif name not in BUILT_IN:
            raise InputError(
                f"Config (recognisers): '{name}' is not built in. {suggestion(name, BUILT_IN)}"
            )
        if len(spec) > 1:
            open_recogniser(spec)  # a bad file is refused before any job starts
    return list(specs.values())


def check_fusion(where: str, members: int, weights: Sequence[float] | None) -> None:
    if weights is not None and (len(weights) != members or not any(weights)):
        raise InputError(f"{where}: give {members} `weights`, one for each of `of`, not all 0.")
