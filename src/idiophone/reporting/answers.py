"""What the run found, in plain words. The questions come from what the experiment varied."""

from collections.abc import Iterator, Mapping
from math import ceil, log
from typing import Any, NamedTuple

import pandas as pd

from idiophone.evaluation.accuracy import CONFIDENCE
from idiophone.evaluation.comparison import NO_VERDICT
from idiophone.evaluation.phonemes import WHOLE_CLASS
from idiophone.evaluation.run_tables import EVERY, NEEDED_LEVELS, focus_seconds
from idiophone.protocol.experiment import Experiment
from idiophone.protocol.trials import UTTERANCE, length_name
from idiophone.reporting.dataframes import small_percent
from idiophone.support.text import listed

Tables = Mapping[str, pd.DataFrame]
MOST_SYSTEMS, MOST_VALUES, MOST_CONTRASTS, MOST_PHONEMES = 3, 4, 3, 5  # that an answer names


class Answer(NamedTuple):
    question: str
    sentences: list[str]
    small_print: str  # where the figures come from


def answers(experiment: Experiment, tables: Tables) -> list[Answer]:
    """What the config asks for comes first."""
    found = list(_trial_lists(tables["trial_lists"])) if "trial_lists" in tables else []
    if "overall" in tables:
        own = _Identification(experiment, tables)
        found += [*own.breakdowns(), *own.sweeps(), *own.strangers(), *own.phonemes()]
        found += [*own.microphones(), own.best(), *own.seconds(), *own.control()]
    return found


def _trial_lists(table: pd.DataFrame) -> Iterator[Answer]:
    for name, rows in table.groupby("list", sort=False):
        sentences = [
            f"{row.system} has an equal error rate of {row.eer:.2%} and a minDCF of {row.min_dcf:.3f}."
            for row in rows.sort_values("eer").itertuples()
        ]
        pairs = "On {targets:,} target and {nontargets:,} non-target pairs.".format(**rows.iloc[0])
        yield Answer(f"How well is the list {name} verified?", sentences, pairs)


def _trials(seconds: float) -> str:
    return "whole utterances" if seconds == UTTERANCE else f"{length_name(seconds)} trials"


def _setting(rows: pd.DataFrame) -> str:
    row = rows.iloc[0]
    length = f", with {_trials(row['seconds'])}" if "seconds" in row else ""
    return f"Trained on {row['train_mic']} and tested on {row['test_mic']}{length}."


def _span(rows: pd.DataFrame) -> str:
    """A few values of a column each with its accuracy, and of more the lowest and the highest."""
    low, high = (rows.loc[place] for place in rows["accuracy"].agg(["idxmin", "idxmax"]))
    if len(rows) <= MOST_VALUES:
        return "has " + ", ".join(
            f"{row.accuracy:.1%} for {row.value}" for row in rows.itertuples()
        )
    if low.accuracy == high.accuracy:
        return f"has {low.accuracy:.1%} for every value"
    return f"runs from {low.accuracy:.1%} for {low.value} to {high.accuracy:.1%} for {high.value}"


def _ranking(contrast: Any) -> str:
    worse = contrast.other if contrast.better == contrast.value else contrast.value
    return f"{contrast.better} above {worse}"


class _Identification:
    def __init__(self, experiment: Experiment, tables: Tables) -> None:
        self.experiment, self.tables = experiment, tables
        self.overall = tables["overall"].sort_values("accuracy", ascending=False, kind="stable")
        self.systems = self.overall["system"].tolist()  # the best first
        self.focus = focus_seconds(tables["accuracy"]["seconds"])

    def nearest(self, table: str, system: str | None = None) -> pd.DataFrame:
        """The rows of the first pair of microphones, at one length. By default, the first system's."""
        rows = self.tables[table]
        if system in {*rows["system"]}:
            rows = rows[rows["system"] == system]
        rows = rows.merge(rows[["system", "train_mic", "test_mic"]].head(1))
        if "seconds" in rows:
            rows = rows[rows["seconds"] == focus_seconds(rows["seconds"])]
        return rows

    def best(self) -> Answer:
        leader, *others = self.systems
        over = "Mean accuracy over all pairs of microphones and all lengths"
        if not others:
            sentence = f"{leader} has an accuracy of {self.overall['accuracy'].iloc[0]:.1%}."
            return Answer("How well are the speakers told apart?", [sentence], f"{over}.")
        pairs = self.tables["comparisons"]
        won = pairs[(pairs["seconds"] == EVERY) & (pairs["better"] == leader)]
        verdict = f"{leader}. A paired test over speakers puts it above every other system."
        if level := [other for other in others if other not in {*won["system"], *won["other"]}]:
            rivals = " or ".join(level)
            verdict = (
                f"Not established: {leader} leads, but the data do not separate it from {rivals}."
            )
        means = ", ".join(f"{row.system} {row.accuracy:.1%}" for row in self.overall.itertuples())
        return Answer(
            "Which system is best on this corpus?", [verdict], f"{over} that they share: {means}."
        )

    def breakdowns(self) -> Iterator[Answer]:
        for column in self.experiment.breakdown:
            parts = [self.nearest("breakdown", system) for system in self.systems[:MOST_SYSTEMS]]
            parts = [rows[rows["column"] == column] for rows in parts]
            first, sentences = _setting(parts[0]), []
            for rows in parts:
                aside = f" ({_setting(rows)})" * (_setting(rows) != first)
                sentences.append(
                    f"{rows['system'].iloc[0]} {_span(rows)}. {self._tested(rows)}{aside}"
                )
            yield Answer(f"Does accuracy depend on {column}?", sentences, first)

    def _tested(self, rows: pd.DataFrame) -> str:
        """Which of the differences between these rows' values are established, the widest first."""
        if "contrasts" not in self.tables:
            return "The speakers are too few for a test."
        place = rows[["system", "train_mic", "test_mic", "seconds", "column"]].head(1)
        pairs = self.tables["contrasts"]
        pairs = pairs[(pairs[place.columns] == place.iloc[0]).all(axis=1)]
        pairs = pairs[pairs["better"] != NO_VERDICT]
        pairs = pairs.sort_values("difference", key=abs, ascending=False)
        if rankings := [*map(_ranking, pairs.itertuples())]:
            return f"A test over speakers puts {listed(rankings, MOST_CONTRASTS)}."
        return "No difference is established."

    def sweeps(self) -> Iterator[Answer]:
        if (table := self.tables.get("sweep")) is None:
            return
        for row in table[table["chosen"]].itertuples():
            tested = self.nearest("accuracy", row.system)
            grid = table["dev_accuracy"][table["system"] == row.system]
            rivals = f"the worst setting has {grid.min():.1%}"
            if (ties := (grid == row.dev_accuracy).sum()) > 1:
                rivals = f"it is only the first of {ties} settings that do equally well"
            sentences = [
                f"The choice is “{row.settings}”. It has {row.dev_accuracy:.1%} over all held-out "
                f"trials, and {rivals}.",
                "On test speech, which played no part in the choice, it has "
                f"{tested['accuracy'].iloc[0]:.1%}.",
            ]
            yield Answer(f"Which setting suits {row.system}?", sentences, _setting(tested))

    def strangers(self) -> Iterator[Answer]:
        if "open_set" not in self.tables:
            return
        rows = self.nearest("open_set", self.systems[0])
        sentences = [
            f"If {row.false_accept_rate:.0%} of the strangers' trials may pass, {row.system} accepts "
            f"and rightly names {row.accuracy:.1%} of the others."
            for row in rows.itertuples()
        ]
        count = f"There are {rows['strangers'].iloc[0]} strangers."
        yield Answer("Can strangers be turned away?", sentences, f"{count} {_setting(rows)}")

    def microphones(self) -> Iterator[Answer]:
        experiment, rows = self.experiment, self.tables["accuracy"]
        train = experiment.train_mics[0]
        rows = rows[(rows["train_mic"] == train) & (rows["seconds"] == self.focus)]
        mics = [mic for mic in experiment.test_mics if mic in {*rows["test_mic"]}]
        if len(mics) < 2:
            return
        near, sentences = train if train in mics else mics[0], []
        others = [mic for mic in mics if mic != near]
        for system in self.systems:
            own = rows[rows["system"] == system].set_index("test_mic")["accuracy"]
            if {*mics} <= {*own.index}:  # another toolkit's file has one microphone
                worst = own[others].idxmin()
                kind = " (simulated)" * experiment.mics[worst].simulated
                sentences.append(
                    f"{system} goes from {own[near]:.1%} on {near} to {own[worst]:.1%} on "
                    f"{worst}{kind}: {100 * (own[worst] - own[near]):+.1f} points."
                )
        nearest = experiment.mics[near].distance_m or 0
        farther = all((experiment.mics[mic].distance_m or 0) > nearest for mic in others)
        yield Answer(
            "How much does distance cost?" if farther else "Does the test condition matter?",
            sentences,
            f"Trained on {train}, with {_trials(self.focus)}. {near} is compared with "
            "the hardest of the others.",
        )

    def seconds(self) -> Iterator[Answer]:
        leader, train = self.systems[0], self.experiment.train_mics[0]
        if len({*self.experiment.lengths(leader)} - {UTTERANCE}) < 2:
            return
        rows = self.tables["seconds_needed"]
        rows = rows[(rows["system"] == leader) & (rows["train_mic"] == train)].set_index("test_mic")
        yield Answer(
            "How many seconds are enough?",
            [f"For {level:.0%}: {self._needed(rows, level)}" for level in NEEDED_LEVELS],
            f"For {leader}, trained on {train}, judged by the lower 95% confidence bound.",
        )

    def _needed(self, by_mic: pd.DataFrame, level: float) -> str:
        needed = pd.to_numeric(by_mic[f"seconds_for_{level * 100:.0f}"], errors="coerce")
        if found := ", ".join(f"{s:g} s on {mic}" for mic, s in needed.dropna().items()):
            return f"{found}; not established on the others." if needed.hasnans else f"{found}."
        fewest = ceil(log((1 - CONFIDENCE) / 2) / log(level))
        if (tested := self.tables["accuracy"]["speakers_tested"].max()) >= fewest:
            return "not established."
        return (
            f"not established. Even with no errors that takes {fewest} tested speakers, and there "
            f"are {tested}."
        )

    def phonemes(self) -> Iterator[Answer]:
        if "phonemes" not in self.tables:
            return
        rows = self.nearest("phonemes")
        rows = rows[rows["tokens_per_trial"] == rows["tokens_per_trial"].min()]
        rows = rows.sort_values("accuracy", ascending=False)
        whole = rows["phoneme"] == WHOLE_CLASS
        sentences = [
            f"{title}: {', '.join(own[column] + own['accuracy'].map(' {:.0%}'.format))}."
            for title, column, own in (
                ("By class", "class", rows[whole]),
                ("The best phonemes", "phoneme", rows[~whole].head(MOST_PHONEMES)),
            )
            if len(own)
        ]
        system, tested, enrolled = rows.iloc[0][["system", "speakers_tested", "speakers_enrolled"]]
        yield Answer(
            "Which phonemes tell speakers apart?",
            sentences,
            f"The accuracy of {system} from one token, for the {tested} speakers who say them all. "
            f"Chance is {small_percent(1 / enrolled)}%, and the figure has the intervals. {_setting(rows)}",
        )

    def control(self) -> Iterator[Answer]:
        if "control" not in self.tables:
            return
        row = (rows := self.nearest("control")).iloc[0]
        figure = (
            f"A control that hears only the pauses is right {row.accuracy:.1%} of the "
            f"time. Chance is {small_percent(row.chance)}%."
        )
        meaning = (
            "The room and the equipment alone give speakers away here, so expect less when those "
            "change. It does not show how much any system relies on them, and pauses also hold "
            "breath and echoes of speech."
            if row.ci_low > row.chance
            else "That is not clearly above chance. It does not clear the corpus: equipment that "
            "colours only the speech leaves no mark on the pauses."
        )
        yield Answer("Is it the voice or the recording?", [figure, meaning], _setting(rows))
