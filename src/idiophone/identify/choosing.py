"""From an entry of `systems` to the systems to enrol, settled on held-out speech as in the workflow."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import yaml
from pydantic import Field

from idiophone.evaluation.fusion import Weights, fit_fusion
from idiophone.evaluation.scores import Scores
from idiophone.evaluation.sweeps import sweep_rows
from idiophone.identify.enrolling import Speech
from idiophone.identify.gallery import Member
from idiophone.identify.recipes import Recipe
from idiophone.identify.rehearsal import SECONDS
from idiophone.protocol.experiment import FUSION
from idiophone.protocol.trials import UTTERANCE
from idiophone.support.errors import InputError
from idiophone.support.validation import Locator, read_config, validated
from idiophone.systems.entries import (
    DEFAULT_RECOGNISERS,
    BandName,
    Entries,
    Entry,
    Fusion,
    Lengths,
    Recognisers,
    check_fusion,
)

EXAMPLE = "'{type: encoder, model: campplus.onnx}'"
FROM_FILES = ("vectors", "scores")


@dataclass
class Choice:
    members: list[tuple[Entry, dict[str, Recipe]]]  # each with the points of its sweep, or one
    weights: list[float] | None
    lengths: Sequence[float]  # of the trials that settle what is open
    reading: dict[str, Any]  # the config's `band`, `pattern` and `channel`

    @classmethod
    def of(cls, system: str | Mapping[str, Any], configfile: str | Path | None) -> "Choice":
        """`system` is an entry, or one in YAML. A name may be that of an entry in the config."""
        config = read_config(configfile) if configfile else {}
        locate = Locator([Path.cwd(), *([Path(configfile).parent] if configfile else [])])

        def setting(kind: Any, key: str, default: Any) -> Any:
            return (
                validated(kind, config[key], key) if config.get(key) not in (None, []) else default
            )

        *others, last = _entries(_parsed(system))
        defined = [*map(Entry.of, setting(Entries, "systems", [])), *others]
        named = {entry.name.lower(): entry for entry in defined if not _is_only_a_name(entry)}

        def meant(entry: Entry) -> Entry:
            return named.get(entry.kind, entry) if _is_only_a_name(entry) else entry

        entries, weights = [entry := meant(last)], None
        if entry.kind == FUSION:
            fusion = validated(_InlineFusion, entry.given, entry.where)
            entries, weights = [meant(Entry.of(own)) for own in fusion.of], fusion.weights
            check_fusion(f"Config ({entry.where})", len(entries), weights)
        members, recognisers = [], setting(Recognisers, "recognisers", DEFAULT_RECOGNISERS)
        for own in entries:
            if own.kind in FROM_FILES:
                raise InputError(
                    f"`{own.kind}` come from a file, and cannot be had for a new recording. "
                    f"Enrol a system that hears audio, such as robust or {EXAMPLE}."
                )
            if own.kind == FUSION or entries.count(own) > 1:
                raise InputError(
                    f"Config ({entry.where}): `of` names each member once, and no fusion."
                )
            points = {
                n: Recipe.of(own.kind, s) for n, s in own.systems(recognisers, locate).items()
            }
            for recipe in points.values():
                for extractor in recipe.system().extractors("test"):
                    extractor.check()
            members.append((own, points))
        lengths = setting(Lengths, "test_seconds", SECONDS)
        band = setting(BandName, "band", "auto")
        seconds = [UTTERANCE if s == "utterance" else s for s in lengths]
        reading = {
            "band": None if band == "auto" else band,
            "pattern": setting(str, "pattern", None),
            "channel": setting(Annotated[int, Field(ge=0)], "channel", None),
        }
        return cls(members, weights, seconds, reading)

    @property
    def learns_weights(self) -> bool:
        return len(self.members) > 1 and not self.weights

    @property
    def is_open(self) -> bool:
        return self.learns_weights or any(entry.sweep for entry, _ in self.members)

    def settle(self, speech: Speech) -> tuple[list[Recipe], Weights | Sequence[float] | None]:
        """Each member's recipe, and a fusion's weights."""
        if not self.is_open:
            return [recipe for _, own in self.members for recipe in own.values()], self.weights
        rest, mics = speech.development(self.lengths)
        if not mics:
            raise InputError(
                "No speech can be held out to choose a fusion's weights or a sweep's settings. Give "
                "each speaker several recordings, or give the `weights` or settings yourself."
            )

        def held_out(point: str, recipe: Recipe) -> list[Scores]:
            member = Member.train(system := recipe.system(), rest.training(system))
            names, labels = list(member.enrolment.speakers), {"system": point}
            return [
                Scores.of(trials, names, ["total"], member.score(clips).scores[None], labels)
                for trials, clips in mics
            ]

        recipes, totals = [], []
        for entry, points in self.members:
            scores = {point: held_out(point, recipe) for point, recipe in points.items()}
            rows = sweep_rows(
                entry.name, entry.points(), (s for own in scores.values() for s in own)
            )
            chosen = scores[point := next(row["point"] for row in rows if row["chosen"])]
            recipes.append(points[point])
            totals.append(np.vstack([own.total for own in chosen]))
        if not self.learns_weights:
            return recipes, self.weights
        truth = np.concatenate([own.truth for own in chosen])
        seconds = np.concatenate([own.trials.durations() for own in chosen])
        return recipes, fit_fusion(np.array(totals), truth, seconds)


class _InlineFusion(Fusion):
    """A member may be written out in place."""

    of: Annotated[Entries, Field(min_length=2)]  # type: ignore[assignment]


def _is_only_a_name(entry: Entry) -> bool:
    return entry == (entry.name, entry.name.lower(), {}, None)


def _parsed(system: str | Mapping[str, Any]) -> Any:
    try:
        return yaml.safe_load(system) if isinstance(system, str) else system
    except yaml.YAMLError:
        raise InputError(
            f"The system {system!r} is not YAML. Write a name, or an entry such as {EXAMPLE}."
        ) from None


def _entries(value: Any) -> list[Entry]:
    """Of a list, the last is enrolled, and the others may be its members."""
    written = validated(Entries, [value] if isinstance(value, str) else value, "systems")
    if any(":" in key for own in written for key in own):
        raise InputError(f"Put a space after each colon of the system, as in {EXAMPLE}.")
    return [*map(Entry.of, written)]
