"""How large a run is, and into how many jobs its large steps are divided.

The sizes are guesses, made before any audio is read. No result depends on them.
"""

from dataclasses import dataclass
from functools import cached_property
from math import ceil

from idiophone.planning.plan import Plan
from idiophone.protocol.experiment import Condition
from idiophone.protocol.trials import UTTERANCE

# A job takes about this much. Each job costs its start, so a small step stays whole.
ENROLLED_HOURS = 16
SCORED_HOURS = 48  # all lengths of trials together
SCORED_CELLS = 12e6  # a cell is one trial's score for one speaker
SUMMARISED_CELLS = 40e6
SUMMARISED_CONDITIONS = 60
EMBEDDING_JOBS = 64  # of one microphone; with more shards than this, none is divided


def parts(count: float) -> list[str]:
    """The names of so many parts."""
    whole = max(ceil(count), 1)
    return [f"{number}of{whole}" for number in range(1, whole + 1)]


@dataclass
class Sizes:
    plan: Plan

    @property
    def hours(self) -> float:
        """Of one microphone."""
        return self.plan.sizes["seconds"] / 3600

    @cached_property
    def tested_share(self) -> float:
        return self.plan.sizes["tested_seconds"] / max(self.plan.sizes["seconds"], 1)

    @cached_property
    def cells(self) -> float:
        """Of one stream in one condition."""
        sizes = self.plan.sizes
        each = (
            sizes["utterances"] if seconds == UTTERANCE else sizes["seconds"] / seconds
            for seconds in self.plan.experiment.seconds
        )
        return sum(each) * self.tested_share * sizes["speakers"]

    def enrolment_parts(self, system: str, mics: int) -> dict[str, list[str]]:
        """The shards of each job; none, if one job enrols everyone."""
        shards, hours = self.plan.shards, mics * self.hours * (1 - self.tested_share)
        names = parts(min(hours // ENROLLED_HOURS, len(shards)))
        if len(names) == 1 or not self.plan.systems[system]["enrols_apart"]:
            return {}
        return {name: shards[first :: len(names)] for first, name in enumerate(names)}

    def scoring_parts(self, system: str) -> list[str]:
        """None, if one job scores a condition."""
        hours = self.hours * self.tested_share * len(self.plan.experiment.seconds)
        names = parts(max(hours / SCORED_HOURS, self.cells / SCORED_CELLS))
        return names if len(names) > 1 and self.plan.systems[system]["scores_apart"] else []

    @cached_property
    def summary_parts(self) -> dict[str, list[Condition]]:
        """The conditions of each job; none, if the rule `tables` takes them all."""
        conditions = self.plan.experiment.conditions()
        cells = max(self.cells * len(self.plan.folds), 1)
        step = max(min(int(SUMMARISED_CELLS / cells), SUMMARISED_CONDITIONS), 1)
        if len(names := parts(len(conditions) / step)) == 1:
            return {}
        return {name: conditions[i * step : (i + 1) * step] for i, name in enumerate(names)}

    @cached_property
    def embedding_parts(self) -> list[str]:
        """Of each shard. Shards go by a hash and differ in size, while a shard's parts are equal."""
        shards = len(self.plan.shards)
        wanted = 1 if self.hours / shards < 0.25 else 2 if self.hours / shards < 1.5 else 4
        return parts(min(wanted, EMBEDDING_JOBS // shards))
