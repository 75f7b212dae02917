"""The plan of a run: what the rules need to know, without the corpus's rows."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from idiophone.protocol.experiment import Experiment

PLAN = Path("results/plan.json")
DEVELOPMENT = "results/dev"  # the folder of a split without test speech, for fusion weights
MOST_SEARCHES = 16  # jobs; each builds the index of the whole corpus


@dataclass
class Plan:
    """Plain values throughout, so that a rule can pass any part as `params`."""

    experiment: Experiment
    settings: dict[str, Any]
    kept_copies: list[str]  # the keys behind `keep_copies`
    splits: dict[str, dict[str, Any]]  # the `Rules` of the split in each folder
    shards: list[str]
    lists: dict[str, str]  # the files that hold the corpus's rows
    simulations: dict[str, dict[str, Any]]
    # Each of these has a `recipe`, the `files` that it reads, and a `digest` of those and its code.
    systems: dict[str, dict[str, Any]]  # also `caches` by side, and its kind of `training` clips
    caches: dict[str, dict[str, Any]]  # also `kind`; its recipe is a list of extractors' recipes
    recognisers: dict[str, dict[str, Any]]
    encoders: dict[str, dict[str, Any]]  # each with its `recipe` and the `path` of its model
    transcripts: dict[str, Any]  # `source` and `language`; `files` and their `digest`
    trial_lists: dict[str, dict[str, Any]]  # the entries, each with a `digest` of its files
    code: dict[str, str]  # a digest for each script
    sizes: dict[str, int]

    @classmethod
    def of(cls, values: dict[str, Any]) -> "Plan":
        """The reverse of `dataclasses.asdict`."""
        return cls(**{**values, "experiment": Experiment.of(values["experiment"])})

    @property
    def folds(self) -> list[str]:
        """The folders of the main split and of its rotations."""
        return [folder for folder in self.splits if folder != DEVELOPMENT]

    @property
    def search_parts(self) -> dict[str, list[str]]:
        """The shards whose recordings each job of the search for copies takes."""
        count = min(max(len(self.shards) // 2, 1), MOST_SEARCHES)
        return {f"{n + 1}of{count}": self.shards[n::count] for n in range(count)}

    def chosen_bands(self) -> dict[str, str]:
        """Of the recorded microphones, unless the config gives the band."""
        chosen = (
            self.experiment.recorded
            if self.settings["band"] == "auto" and self.experiment.seconds
            else []
        )
        return {mic: self.experiment.mics[mic].band for mic in chosen}

    def copies_refused(self) -> str:
        """`all` those that the check refuses; `many`, beside trial lists; or `none`, with those alone."""
        return "none" if not self.experiment.conditions() else "many" if self.trial_lists else "all"

    def trained_recognisers(self) -> dict[str, str]:
        """The files of those that the user trained, by name."""
        entries = (own["recipe"]["settings"]["entry"] for own in self.recognisers.values())
        return {entry["name"]: entry["file"] for entry in entries if "file" in entry}
