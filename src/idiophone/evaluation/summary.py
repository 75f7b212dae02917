"""All that the tables need of one condition, so that many jobs can share the work."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from idiophone.evaluation import condition_tables as per_condition
from idiophone.evaluation.accuracy import LABELS, summarise
from idiophone.evaluation.breakdown import breakdown_rows, contrast_rows
from idiophone.evaluation.open_set import open_set_rows
from idiophone.evaluation.phonemes import phoneme_rows, phonemes_left_out
from idiophone.evaluation.run_tables import Summary, focus_seconds
from idiophone.evaluation.scores import Scores
from idiophone.evaluation.subsets import subset_rows, subsets_right
from idiophone.protocol.breakdown import Values
from idiophone.protocol.experiment import ANY, Condition, Experiment
from idiophone.support.tables import Row

Load = Callable[[Condition], Scores]


@dataclass
class Summariser:
    experiment: Experiment
    load: Load
    folds: Sequence[Load]
    breakdown: Values
    recogniser_groups: Mapping[str, Any]

    def __call__(self, condition: Condition) -> Summary:
        crossed = list(self._cross_validated(condition))
        scores = self.load(condition)
        scores, strangers = scores.of_enrolled(), scores.of_strangers()
        focus = focus_seconds(seconds for seconds, _ in scores.lengths())
        rows: dict[str, list[Row]] = defaultdict(list, cross_validation=crossed)
        if self.experiment.systems[condition.system].recognisers == scores.stream_names:
            rows["recognisers"] += per_condition.by_recogniser(scores)
            rows |= self._subsets(condition, scores)
        decisions, rare = [], []
        if {condition.train_mic, condition.test_mic} <= self.experiment.mics.keys():
            rows["phonemes"] = phoneme_rows(scores)
            rare = phonemes_left_out(scores, rows["phonemes"])
            rows["contrasts"] = contrast_rows(scores, self.breakdown, focus)
            decisions = [(*pair, n) for pair, n in per_condition.decisions(scores, focus).items()]
            for table, row in per_condition.verification_rows(scores, focus):
                rows[table].append(row)
        labels = {name: scores.labels[name] for name in LABELS}
        rows["breakdown"] = [row | labels for row in breakdown_rows(scores, self.breakdown)]
        rows["open_set"] += open_set_rows(scores, strangers)
        return Summary(focus, rows, [*per_condition.speaker_accuracies(scores)], decisions, rare)

    def _subsets(self, condition: Condition, scores: Scores) -> dict[str, list[Row]]:
        """Subsets where training and test microphone match; named groups also for `any`."""
        experiment, names, truth = self.experiment, scores.stream_names, scores.truth
        matched = condition[1:] in experiment.matched_pairs()
        kind = experiment.systems[condition.system].type
        groups = {
            name: group
            for name, group in self.recogniser_groups.items()
            if condition.system == self._first_with(group["of"], kind)
        }
        if not matched and not (groups and condition.train_mic == ANY):
            return {}
        members = (self.load(member).of_enrolled() for member in experiment.members(condition))
        models, lengths = [own.streams for own in members] or [scores.streams], scores.lengths()
        subsets, named = list[Row](), list[Row]()
        if matched and len(names) > 1:
            sizes = range(1, len(names) + 1)
            subsets = subset_rows(models, truth, names, range(len(names)), sizes, lengths)
        for name, group in groups.items():
            own = [names.index(recogniser) for recogniser in group["of"]]
            rows = subset_rows(models, truth, names, own, [group["choose"] or len(own)], lengths)
            (right,) = subsets_right(models, truth, [own])
            for row, (_, trials) in zip(rows, lengths, strict=True):
                del row["share_at_best"]
                if row["subsets"] == 1:
                    whole = summarise(truth[trials], right[trials])
                    row |= {"ci_low": whole["ci_low"], "ci_high": whole["ci_high"]}
                named.append({"group": name} | row)
        named.sort(key=lambda row: -float(row["seconds"]))
        return {"subsets": subsets, "recogniser_groups": named}

    def _first_with(self, recognisers: list[str], kind: str) -> str | None:
        able = (
            n
            for n, s in self.experiment.systems.items()
            if s.type == kind and {*recognisers} <= {*s.recognisers}
        )
        return next(able, None)

    def _cross_validated(self, condition: Condition) -> Iterator[Row]:
        """Each speaker's trials from all folds together."""
        parts = []
        for fold, load in enumerate(self.folds):
            scores = load(condition).of_enrolled()
            right = scores.decisions == scores.truth
            parts.append(pd.DataFrame(scores.trials.columns | {"right": right, "fold": fold}))
        if parts:
            for seconds, own in reversed(list(pd.concat(parts).groupby("seconds"))):
                row = summarise(pd.factorize(own["speaker"], sort=True)[0], own["right"].to_numpy())
                yield {"seconds": seconds, "folds": own["fold"].nunique()} | row
