"""The tables of a whole run. All are arithmetic on stored scores."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from idiophone.evaluation.accuracy import accuracy_rows
from idiophone.evaluation.comparison import compare
from idiophone.evaluation.scores import Scores
from idiophone.evaluation.voting import LEVELS, SEQUENCE, stays_from
from idiophone.protocol.experiment import Condition, Experiment
from idiophone.protocol.trials import UTTERANCE
from idiophone.support.tables import Row

NEEDED_LEVELS = (0.9, 0.95)
EVERY = "(all)"  # stands for the mean over microphones or lengths
AT_ONE_LENGTH = ("cmc", "det")


def focus_seconds(lengths: Iterable[float], near: float = 3) -> float:
    """The length for tables and figures that show only one: by default the nearest to 3 s."""
    return min(sorted(set(lengths)), key=lambda seconds: abs(np.log(seconds / near)), default=near)


class Summary(NamedTuple):
    """What one condition gives to the tables."""

    focus: float  # see `focus_seconds`
    rows: dict[str, list[Row]]  # by table
    speaker_accuracies: list[tuple[float, list[str], np.ndarray, int]]
    decisions: list[tuple[str, str, int]]  # at the `focus`: who was taken for whom, how often
    rare_phonemes: Sequence[str]


@dataclass
class RunTables:
    experiment: Experiment
    focus: float  # see `focus_seconds`
    rows: dict[str, list[Row]] = field(default_factory=lambda: defaultdict(list))

    def build(self, summaries: Iterable[Summary], curves: Iterable[Scores]) -> dict[str, list[Row]]:
        """Both come in the order of the experiment's conditions."""
        decisions: dict[str, Counter] = defaultdict(Counter)
        cells: dict[tuple, dict[str, tuple]] = defaultdict(dict)
        for condition, summary in zip(self.experiment.conditions(), summaries, strict=True):
            for seconds, names, accuracies, trials in summary.speaker_accuracies:
                own = names, np.array(accuracies), trials
                cells[(*condition[1:], seconds)][condition.system] = own
            for table, rows in summary.rows.items():
                if summary.focus == self.focus or table not in AT_ONE_LENGTH:
                    self._add(table, condition, rows)
            if summary.focus == self.focus:
                decisions[condition.system].update({(a, b): n for a, b, n in summary.decisions})
            self._note_rare(condition.system, summary.rare_phonemes)
        for condition, scores in zip(self.experiment.curve_conditions(), curves, strict=True):
            system = self.experiment.systems[condition.system]
            cap = {"train_seconds": system.settings["train_seconds"]}
            rows = [cap | row for row in accuracy_rows(scores.of_enrolled())]
            self._add("training_curve", condition._replace(system=str(system.curve_of)), rows)
        if cells:
            self._add_comparisons(cells)
        self._add_confusions(decisions)
        return self.rows

    def _add(self, table: str, condition: Condition, rows: Iterable[Row]) -> None:
        self.rows[table] += [condition._asdict() | row for row in rows]

    def _note_rare(self, system: str, phonemes: Sequence[str]) -> None:
        if rare := ", ".join(phonemes):
            note = {"note": f"Too rare for a row in {system}'s table of phonemes: {rare}."}
            self.rows["notes"] += [note] * (note not in self.rows["notes"])

    def _add_comparisons(self, cells: dict[tuple, dict[str, tuple]]) -> None:
        """Within each condition and length, and over the plain ones that all systems have."""
        overall, trials, rows = defaultdict(list), 0, []
        plain = {
            key: own for key, own in cells.items() if {*key[:2]} <= self.experiment.mics.keys()
        }
        everyone = max(map(set, plain.values()), key=len)
        for (train_mic, test_mic, seconds), systems in cells.items():
            speakers, _, count = next(iter(systems.values()))
            place = {"train_mic": train_mic, "test_mic": test_mic, "seconds": seconds}
            rows += [
                place | row for row in compare({n: own[1] for n, own in systems.items()}, count)
            ]
            if {*plain.get((train_mic, test_mic, seconds), ())} == everyone:
                trials = max(trials, count)
                for name, (_, accuracies, _) in systems.items():
                    overall[name].append(pd.Series(accuracies, speakers))
        means = {
            name: pd.concat(own).groupby(level=0).mean().to_numpy() for name, own in overall.items()
        }
        every = dict.fromkeys(("train_mic", "test_mic", "seconds"), EVERY)
        self.rows["comparisons"] = [every | row for row in compare(means, trials)] + rows
        self.rows["overall"] = [
            {"system": name, "accuracy": own.mean()} for name, own in means.items()
        ]

    def _add_confusions(self, decisions: dict[str, Counter]) -> None:
        for system, counts in decisions.items():
            trials: Counter[str] = Counter()
            for (speaker, _), count in counts.items():
                trials[speaker] += count
            at = {"system": system, "seconds": self.focus}
            hardest = sorted(trials, key=lambda s: (counts[s, s] / trials[s], s))
            self.rows["speakers"] += [
                at | {"speaker": s, "trials": trials[s], "accuracy": counts[s, s] / trials[s]}
                for s in hardest
            ]
            wrong = sorted(
                (-n / trials[s], s, other) for (s, other), n in counts.items() if s != other
            )
            self.rows["confusions"] += [
                at | {"speaker": s, "taken_for": other, "trials": counts[s, other], "share": -share}
                for share, s, other in wrong
            ]


def seconds_needed(accuracy: Sequence[Row]) -> Iterator[Row]:
    """The shortest length from which the lower confidence bound stays at each level."""
    for condition, own in _by_condition(accuracy):
        own = own[own["seconds"] != UTTERANCE].sort_values("seconds")
        row = dict(zip(Condition._fields, condition, strict=True))
        for level in NEEDED_LEVELS:
            first = stays_from(own["ci_low"].to_numpy(), level)
            needed = "not established" if first is None else own["seconds"].iloc[first]
            row[f"seconds_for_{level * 100:.0f}"] = needed
        yield row


def least_phonemes(
    voting: Sequence[Row], held_out: Sequence[Row], experiment: Experiment
) -> Iterator[Row]:
    """The least K from which accuracy stays at each level.

    The N that does best over all K on held-out speech is `chosen_n`.
    """
    runs = [row for row in held_out if row["rule"] == SEQUENCE]
    best = {c: own.groupby("n")["accuracy"].mean().idxmax() for c, own in _by_condition(runs)}
    for condition, own in _by_condition(voting):
        place = dict(zip(Condition._fields, condition, strict=True))
        chosen = best.get(experiment.held_out(Condition(*condition))) if best else None
        for (rule, n), curve in own.groupby(["rule", "n"], sort=False, dropna=False):
            row = place | {"rule": rule, "n": n}
            row["chosen_n"] = bool(n == chosen)
            for level in LEVELS:
                first = stays_from(curve["accuracy"].to_numpy(), level)
                for column in ("k", "seconds"):
                    row[f"{column}_{level * 100:.0f}"] = (
                        None if first is None else curve[column].iloc[first]
                    )
            yield row


def _by_condition(rows: Sequence[Row]) -> Iterable[tuple[Any, pd.DataFrame]]:
    return pd.DataFrame(rows).groupby(list(Condition._fields), sort=False) if rows else ()
