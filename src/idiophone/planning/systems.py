"""The systems of a run, and the caches of their extractors."""

import inspect
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from idiophone.extractors.base import Extractor
from idiophone.extractors.encoder import Encoder
from idiophone.extractors.phonemes import Phonemes
from idiophone.extractors.phones import Phones
from idiophone.planning.code import PACKAGE, code_digest
from idiophone.planning.schema import Settings
from idiophone.protocol.experiment import FUSION, Method
from idiophone.recognisers.trained import DEFAULT_LANGUAGES
from idiophone.support.errors import InputError
from idiophone.support.hashing import digest
from idiophone.support.plugins import recipe_of
from idiophone.support.validation import Locator, validated
from idiophone.systems.base import System
from idiophone.systems.entries import Entry, Fusion

SIDES = ("train", "test")
# A job takes longer to start than a built-in recogniser to decode, so each family shares its jobs.
# Families are fixed, so that a longer list of recognisers decodes nothing again.
FAMILIES = {
    "built-in@default": DEFAULT_LANGUAGES,
    "built-in@languages": ("ar", "ko", "ru", "sv"),
    "built-in@engines": ("en-telephone", "en-mixed", "en-clean"),
}


@dataclass
class PlannedSystems:
    """See `Plan` for all but the first."""

    methods: dict[str, Method] = field(default_factory=dict)
    systems: dict[str, dict[str, Any]] = field(default_factory=dict)
    caches: dict[str, dict[str, Any]] = field(default_factory=dict)
    recognisers: dict[str, dict[str, Any]] = field(default_factory=dict)
    encoders: dict[str, dict[str, Any]] = field(default_factory=dict)

    def add(self, name: str, kind: str, system: System, curve_of: str | None = None) -> None:
        extractors = [e for side in SIDES for e in system.extractors(side)]
        caches = {side: sorted({*map(self._cache, system.extractors(side))}) for side in SIDES}
        self.methods[name] = Method(kind, asdict(system), system.comparable, curve_of=curve_of)
        self.systems[name] = _planned(recipe_of(system), extractors, system) | {
            "caches": caches,
            "training": "whole-train" if system.enrols_whole_utterances else "train",
            **_divisions(system),
        }
        for encoder in (e for e in extractors if isinstance(e, Encoder)):
            self.encoders[encoder.name] = {"recipe": recipe_of(encoder), "path": encoder.path}
        for phones in (e for e in extractors if isinstance(e, Phones)):
            planned = _planned(recipe_of(phones), [phones])
            if self.recognisers.setdefault(phones.label, planned) != planned:
                raise InputError(
                    f"Config (recognisers): '{phones.label}' has two meanings. Rename one."
                )

    def segmented(self) -> list[str]:
        own = [n for n, plan in self.systems.items() if Phonemes.name in plan["caches"]["test"]]
        return own + [swept for name in own if (swept := self.methods[name].point_of)]

    def _cache(self, extractor: Extractor) -> str:
        name, members = extractor.name, [extractor]
        for family, names in FAMILIES.items():
            if extractor in (own := [Phones(entry={"name": name}) for name in names]):
                name, members = family, list(own)
        if name not in self.caches:
            extractor.check()
            planned = _planned([*map(recipe_of, members)], members)
            self.caches[name] = planned | {"kind": extractor.kind}
        return name


def _divisions(system: System) -> dict[str, bool]:
    """Whether several jobs may share its enrolment and its scoring, and give what one would."""
    own = type(system)
    return {
        "background": system.needs_background,
        "enrols_apart": own.train is System.train or own.background is not System.background,
        "scores_apart": own.details is System.details,
    }


def _planned(recipe: Any, extractors: Sequence[Extractor], *users: object) -> dict[str, Any]:
    distinct = {extractor.name: extractor for extractor in extractors}.values()
    code = sorted({code_digest(inspect.getfile(type(own))) for own in (*distinct, *users)})
    # The package's own files go by their digests alone, so that installing it again reruns nothing.
    read = (file for extractor in distinct for file in extractor.files())
    files = [file for file in dict.fromkeys(read) if not Path(file).is_relative_to(PACKAGE)]
    return {"recipe": recipe, "files": files, "digest": digest([e.key() for e in distinct], code)}


def plan_systems(settings: Settings, locate: Locator) -> PlannedSystems:
    planned, built = PlannedSystems(), dict[str, System]()
    for entry in map(Entry.of, settings.systems):
        name, kind, given, sweep = entry
        if name.lower() in map(str.lower, planned.methods):
            raise InputError(f"Config (systems): '{name}' appears twice. Give each its own `name`.")
        if kind == FUSION:
            planned.methods[name] = Method(kind, validated(Fusion, given, entry.where).model_dump())
            continue
        systems = entry.systems(settings.recognisers, locate)
        for point, system in systems.items():
            planned.add(point, kind, system)
            planned.methods[point].point_of = name if sweep else None
        if sweep:
            first = planned.methods[next(iter(systems))]
            shared = {key: value for key, value in first.settings.items() if key not in sweep}
            planned.methods[name] = Method(
                kind, shared | {"sweep": sweep}, first.comparable, points=entry.points()
            )
        else:
            built |= systems
    for name, system in built.items():
        kind = planned.methods[name].type
        for seconds in sorted(set(settings.training_curve_seconds)) * (kind != "scores"):
            planned.add(f"{name}@{seconds:g}s", kind, replace(system, train_seconds=seconds), name)
    return planned
