"""The figures of a run."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from idiophone.protocol.experiment import ANY, Experiment
from idiophone.protocol.trials import length_name
from idiophone.reporting import dot_plots
from idiophone.reporting.canvas import Canvas, line_style, percent_axis
from idiophone.reporting.paper import paper_table
from idiophone.reporting.plots import INTERVALS, Plots, count_axis, curve
from idiophone.reporting.study_figures import StudyFigures
from idiophone.support.tables import Row
from idiophone.support.text import natural

MOST_CONFUSED = 30  # speakers in a confusion matrix


def draw_figures(
    experiment: Experiment, tables: Mapping[str, pd.DataFrame], folder: Path
) -> list[Row]:
    """Draw what the tables allow, and return the list of figures."""
    canvas = Canvas(folder, experiment.synthetic)
    figures, studies = (
        _Figures(experiment, tables, canvas),
        StudyFigures(experiment, tables, canvas),
    )
    for table, draw in (
        ("accuracy", figures.overview),
        ("accuracy", figures.length),
        ("accuracy", figures.microphones),
        ("breakdown", figures.breakdown),
        ("sweep", figures.sweep),
        ("phonemes", figures.phonemes),
        ("speakers", figures.spread),
        ("speakers", figures.confusions),
        ("trial_list_det", figures.list_det),
        ("det", figures.det),
        ("cmc", figures.cmc),
        ("subsets", studies.subsets),
        ("recogniser_error_rates", studies.error_rates),
        ("training_curve", studies.training_curve),
        ("traits", studies.traits),
        ("voting", studies.voting),
        ("voting_least_phonemes", studies.least_phonemes),
    ):
        if table in tables:
            draw(tables[table])
    return canvas.index


def most_confused(speakers: list[str], wrong: pd.DataFrame) -> list[str]:
    """All of a few speakers. Of many, the two sides of the commonest confusions, side by side."""
    if len(speakers) <= MOST_CONFUSED:
        return sorted(speakers, key=natural)
    pairs = wrong[wrong["taken_for"].isin(speakers)]
    pairs = pairs.sort_values("trials", ascending=False, kind="stable")
    named = pairs[["speaker", "taken_for"]].to_numpy().ravel()
    return list(dict.fromkeys([*named, *speakers]))[:MOST_CONFUSED]


class _Figures(Plots):
    def chance(self, draw_line: Any, rows: pd.DataFrame) -> None:
        draw_line(
            1 / rows["speakers_enrolled"].iloc[0],
            color="grey",
            linestyle=":",
            linewidth=0.8,
            label="chance",
        )

    def overview(self, table: pd.DataFrame) -> None:
        """The conditions of the paper's table."""
        control, train = self.tables.get("control"), table["train_mic"].iloc[0]
        shown = list(paper_table(self.experiment, table, control).columns)
        rows = pd.concat([table, control]).query("train_mic == @train")
        rows = rows.merge(
            pd.DataFrame(shown, columns=["test_mic", "seconds"]).reset_index(names="line")
        )
        labels = [f"{self.mic(mic, '*')}, {length_name(seconds)}" for mic, seconds in shown]
        title = f"Trained on {self.mic(train)}" + "; * simulated" * any(
            "*" in label for label in labels
        )
        height = dot_plots.values_height(rows.assign(value=rows["line"]))
        with self.canvas.figure(
            ["overview"], title, "Lines are 95% intervals with the speaker as the unit.", height
        ) as axes:
            dot_plots.draw_dots(
                axes, dict(list(rows.groupby("system", sort=False))), labels, 0.7, self.number
            )
            self.chance(axes.axvline, rows)

    def length(self, table: pd.DataFrame) -> None:
        experiment = self.experiment
        tested = [*experiment.test_mics, *experiment.mic_groups]
        shown = [(train, mic) for train in (experiment.train_mics[0], ANY) for mic in tested]
        for place, title, rows in self.pairs(
            pd.concat([table, self.tables.get("control")]), only=shown + experiment.matched_pairs()
        ):
            with self.canvas.figure(["length", *place], title, INTERVALS) as axes:
                self.by_length(axes, rows)
                self.chance(axes.axhline, rows)

    def microphones(self, table: pd.DataFrame) -> None:
        if len(self.experiment.mics) < 2:
            return
        for system, rows in table[table["seconds"] == self.focus].groupby("system", sort=False):
            grid = rows.pivot(index="train_mic", columns="test_mic", values="accuracy")
            grid = grid.reindex(index=rows["train_mic"].unique(), columns=rows["test_mic"].unique())
            title = f"{system}: accuracy (%) at {length_name(self.focus)}"
            if any(mic.simulated for mic in self.experiment.mics.values()):
                title += "; * simulated"
            caption, height = "Rows train and columns are tested.", 1.3 + 0.25 * len(grid)
            with self.canvas.figure(["microphones", str(system)], title, caption, height) as axes:
                axes.imshow(grid, cmap="cividis", vmin=0, vmax=1, aspect="auto")
                for (y, x), value in np.ndenumerate(grid.to_numpy()):
                    if not np.isnan(value):
                        colour = "black" if value > 0.55 else "white"
                        axes.text(
                            x, y, f"{100 * value:.0f}", ha="center", va="center", color=colour
                        )
                turned: dict[str, Any] = (
                    {"rotation": 45, "ha": "right"} if sum(map(len, grid.columns)) > 24 else {}
                )
                axes.set_xticks(
                    range(grid.shape[1]), [self.mic(m, "*") for m in grid.columns], **turned
                )
                axes.set_yticks(range(len(grid)), [self.mic(m, "*") for m in grid.index])
                axes.set(xlabel="Tested on", ylabel="Trained on")

    def breakdown(self, table: pd.DataFrame) -> None:
        caption = (
            "No trial joins two values, so the parts add up to the whole. Lines are 95% intervals."
        )
        for column, own in table.groupby("column", sort=False):
            for place, title, rows in self._from_nearest(own[own["seconds"] == self.focus]):
                place, height = (
                    ["breakdown", self.experiment.folders[column], *place],
                    dot_plots.values_height(rows),
                )
                with self.canvas.figure(place, f"By {column}. {title}", caption, height) as axes:
                    dot_plots.draw_values(axes, rows, self.number)
                    self.chance(axes.axvline, rows)

    def sweep(self, table: pd.DataFrame) -> None:
        caption = f"The star marks the choice. {INTERVALS}"
        for system, rows in table.groupby("system", sort=False):
            rows = rows.assign(accuracy=rows["dev_accuracy"], place=range(len(rows)))
            with self.canvas.figure(
                ["sweep", str(system)], f"{system} on held-out speech", caption, 3
            ) as axes:
                curve(axes, rows, "place", "", self.number(system))
                axes.plot(*rows[rows["chosen"]][["place", "accuracy"]].iloc[0], "k*", markersize=9)
                named = rows[rows["chosen"] | (rows["place"] % -(-len(rows) // 12) == 0)]
                labels = [text[:40] for text in named["settings"]]
                axes.set_xticks(named["place"], labels, rotation=40, ha="right", size=7)
                percent_axis(axes)

    def phonemes(self, table: pd.DataFrame) -> None:
        caption = (
            "Every row has the same speakers and the same number of tokens a trial. Lines "
            "are 95% intervals."
        )
        for place, title, rows in self.pairs(table, "system", only=self.experiment.matched_pairs()):
            with self.canvas.figure(
                ["phonemes", *place], title, caption, dot_plots.phonemes_height(rows)
            ) as axes:
                dot_plots.draw_phonemes(axes, rows)

    def spread(self, table: pd.DataFrame) -> None:
        """Of more speakers than a matrix holds."""
        if table["speaker"].nunique() <= MOST_CONFUSED:
            return
        title = f"Each speaker's own accuracy; {length_name(self.focus)}"
        caption = "Over all pairs of microphones. Each system's speakers are in its own order."
        with self.canvas.figure(["speakers"], title, caption) as axes:
            for system, rows in table.groupby("system", sort=False):
                rows = rows.assign(place=range(1, len(rows) + 1))
                curve(axes, rows, "place", str(system), self.number(system), markers=False)
            percent_axis(axes)
            count_axis(axes, "Speakers, the hardest first")

    def confusions(self, table: pd.DataFrame) -> None:
        wrong = self.tables.get(
            "confusions",
            pd.DataFrame(columns=["system", "speaker", "taken_for", "trials", "share"]),
        )
        caption = (
            "Each row is the share of a speaker's trials, over all pairs of microphones; at "
            f"most the {MOST_CONFUSED} speakers who are most often confused."
        )
        for system, rows in table.groupby("system", sort=False):
            own = wrong[wrong["system"] == system]
            names = most_confused(rows["speaker"].tolist(), own)
            own, rows = (frame[frame["speaker"].isin(names)] for frame in (own, rows))
            shares = {(r.speaker, r.taken_for): r.share for r in own.itertuples()}
            shares |= {(r.speaker, r.speaker): r.accuracy for r in rows.itertuples()}
            grid = np.array([[shares.get((a, b), 0) for b in names] for a in names], float)
            grid, labels = np.c_[grid, 1 - grid.sum(1)], [dot_plots.shortened(n, 12) for n in names]
            title = f"{system}: who is taken for whom, at {length_name(self.focus)}"
            with self.canvas.figure(["confusions", str(system)], title, caption, 3.2) as axes:
                image = axes.imshow(100 * grid, cmap="Blues", vmin=0, vmax=100, aspect="auto")
                axes.figure.colorbar(image, label="Trials (%)", fraction=0.05)
                axes.set_xticks(range(len(names) + 1), [*labels, "other"], rotation=90, size=5)
                axes.set_yticks(range(len(names)), labels, size=5)
                axes.set(xlabel="Taken for", ylabel="Speaker")

    def _from_nearest(self, table: pd.DataFrame) -> Iterator[tuple[list[str], str, pd.DataFrame]]:
        """The nearest training microphone with the nearest and the farthest test microphone."""
        ends = [(self.experiment.train_mics[0], self.experiment.test_mics[end]) for end in (0, -1)]
        for place, title, rows in self.pairs(table, only=ends):
            yield place, f"{title}; {length_name(self.focus)}", rows

    def det(self, table: pd.DataFrame) -> None:
        for place, title, rows in self._from_nearest(table):
            self._det(["det", *place], title, rows)

    def list_det(self, table: pd.DataFrame) -> None:
        for name, rows in table.groupby("list", sort=False):
            self._det(["trial_lists", str(name)], f"The list {name}", rows)

    def _det(self, place: list[str], title: str, rows: pd.DataFrame) -> None:
        probit, ticks = np.vectorize(NormalDist().inv_cdf), np.array([0.1, 1, 5, 20, 50, 80])
        with self.canvas.figure(place, title, "Detection error trade-off.", 3.0) as axes:
            for system, own in rows.groupby("system", sort=False):
                x, y = (
                    probit(own[c].clip(1e-5, 1 - 1e-5)) for c in ("false_accept_rate", "miss_rate")
                )
                axes.plot(x, y, label=system, **line_style(self.number(system), False))
            for axis in (axes.xaxis, axes.yaxis):
                axis.set_ticks(probit(ticks / 100), [f"{tick:g}" for tick in ticks])
            limits = tuple(probit([5e-4, 0.9]))
            axes.set(xlim=limits, ylim=limits, xlabel="False accepts (%)", ylabel="Misses (%)")
            axes.grid()

    def cmc(self, table: pd.DataFrame) -> None:
        caption = "How often the right speaker is within the first ranks."
        for place, title, rows in self._from_nearest(table):
            with self.canvas.figure(["cmc", *place], title, caption) as axes:
                self.by_system(axes, rows, "rank")
                count_axis(axes, "Rank")
