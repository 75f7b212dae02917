"""The report: one self-contained page."""

import base64
import platform
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import pandas as pd
import yaml

from idiophone.protocol.experiment import CONTROL, Experiment
from idiophone.reporting.answers import answers
from idiophone.reporting.dataframes import as_text, read_frame, small_percent, without_constants
from idiophone.reporting.direction import left_to_right
from idiophone.reporting.methods import methods_text
from idiophone.reporting.paper import breakdown_table, by_value, cells, heads, paper_table

MOST_ROWS = 120  # of a table on the page; its file has all
CURVES = ("voting", "det", "cmc", "trial_list_det")  # are only offered as files
OPEN_ROWS = 14  # longer tables start folded
OPEN_FIGURES = 6
FIGURE_BYTES = 2_700_000  # of PNG files in the page, which is then under 5 MB
LIBRARIES = (
    *("idiophone", "snakemake", "numpy", "scipy", "numba", "librosa", "av", "hmmlearn"),
    *("nltk", "pandas", "matplotlib", "pyroomacoustics", "onnxruntime"),
)


class Section(NamedTuple):
    title: str
    figures: tuple[str, ...]
    tables: dict[str, str]  # name and caption


SECTIONS = (
    Section("Breakdown", ("breakdown",), {
        "breakdown": "Accuracy by column. No trial joins two values, so the parts add up to the whole",
        "contrasts": "Differences between values, paired where the same speakers have both",
    }),
    Section("Trial lists", ("trial_lists",), {
        "trial_lists": "Equal error rate, minDCF and Cllr, with 95% intervals by speaker",
        "trial_list_det": "Points of the DET curves",
    }),
    Section("Strangers", (), {
        "open_set": "Trials that are accepted and rightly named, at each false-accept rate",
    }),
    Section("Sweeps", ("sweep",), {"sweep": "Each setting's accuracy on held-out speech"}),
    Section("Phonemes", ("phonemes",), {
        "phonemes": "Accuracy from single phonemes and classes, at equal numbers of tokens",
    }),
    Section("Corpus and protocol", (), {
        "microphones": "Microphones, with the measured reverberation time of simulated ones",
        "trials": "Trials. A trial's length counts pauses; net speech does not",
        "columns": "What became of each column and each level of folders",
        "sessions": "Sessions, with their measured bandwidth",
        "copies": "Utterances that sound like copies, and their twins",
        "passed_over": "Files that were passed over",
    }),
    Section("Accuracy by test length", ("length",), {
        "accuracy": "Accuracy: the mean of the speakers' own accuracies, with 95% intervals",
        "control": "The control, which hears only the pauses, and chance",
        "seconds_needed": "Seconds from which the lower bound stays at 90% and 95%",
        "cross_validation": "Accuracy with the held-out session rotated",
    }),
    Section("Accuracy by microphone", ("microphones",), {}),
    Section("Systems compared", (), {
        "overall": "Mean accuracy over the pairs of microphones and the lengths that the systems share",
        "comparisons": "Paired differences in accuracy, with the speaker as the unit",
    }),
    Section("Pretrained models", (), {
        "encoders": "A model may have been trained on this corpus's speakers, and then does too well",
    }),
    Section("Recognisers", ("subsets", "error_rates"), {
        "recognisers": "Each recogniser alone, and all together",
        "subsets": "Accuracy by number of recognisers",
        "recogniser_groups": "Named groups of recognisers",
        "recogniser_error_rates": "Phone error rates. Built-in recognisers know synthetic speech only",
    }),
    Section("Voting", ("voting",), {
        "voting_least_phonemes": "The least K, and its seconds, from which accuracy stays at each level",
        "voting": "Accuracy against K for each rule",
    }),
    Section("Amount of training speech", ("training",), {
        "training_curve": "Accuracy against the cap on each speaker's training speech",
    }),
    Section("Traits of unseen speakers", ("traits",), {
        "traits": "Accuracy with classes weighted equally, by cross-validation over speakers",
    }),
    Section("Verification and ranks", ("det", "cmc"), {
        "verification": "Equal error rate, minDCF and Cllr",
        "det": "Points of the DET curves",
        "cmc": "Points of the CMC curves",
    }),
    Section("Speakers", ("speakers", "confusions"), {
        "speakers": "The hardest speakers first, over all pairs of microphones",
        "confusions": "Who is taken for whom, as a share of the speaker's trials",
        "markers": "The phone trigrams that most mark each speaker's training speech",
    }),
    Section("Gaps in the transcripts", (), {
        "words_without_pronunciation": "Words without a pronunciation, which are not scored",
        "utterances_without_phonemes": "Utterances that gave no phonemes",
    }),
)  # fmt: skip


def render(
    experiment: Experiment,
    settings: dict[str, Any],
    split_given: bool,
    check: Mapping[str, Any],
    tables: Mapping[str, pd.DataFrame],
    figure_index: Path,
) -> str:
    index, sections = with_pictures(figure_index), []

    def pictures_of(kinds: tuple[str, ...]) -> list[dict[str, Any]]:
        return index[index["section"].isin(kinds)].to_dict("records")

    paper: dict[str, Any] = {}
    if "accuracy" in tables:
        table = paper_table(experiment, tables["accuracy"], tables.get("control"))
        paper = {"heads": heads(table), "rows": cells(table), "figures": pictures_of(("overview",))}
        paper |= {
            "train_mic": tables["accuracy"]["train_mic"].iloc[0],
            "control": CONTROL in table.index,
        }
    for title, kinds, captions in SECTIONS:
        pictures = pictures_of(kinds)
        shown = [
            _table(name, text, tables[name]) for name, text in captions.items() if name in tables
        ]
        if pictures or shown:
            sections.append({"title": title, "figures": pictures, "tables": shown})
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters["ltr"] = left_to_right
    return environment.get_template("page.html.jinja").render(
        experiment=experiment,
        check=check,
        answers=answers(experiment, tables),
        paper=paper,
        breakdown=_breakdown(tables["breakdown"]) if "breakdown" in tables else None,
        notes=check["notes"] + (tables["notes"]["note"].tolist() if "notes" in tables else []),
        methods=methods_text(experiment, settings, check, split_given),
        sections=sections,
        open_figures=OPEN_FIGURES,
        most_rows=MOST_ROWS,
        chance=small_percent(1 / check["speakers"]),
        settings=settings,
        split_given=split_given,
        config=yaml.safe_dump(
            _reproducing(experiment, settings),
            sort_keys=False,
            allow_unicode=True,
            default_flow_style=None,
        ),
        versions={"Python": platform.python_version()}
        | {name: version(name) for name in LIBRARIES},
    )


def with_pictures(figure_index: Path) -> pd.DataFrame:
    """The figures, with a `png` for those that fit the page. Each kind's first ones come first."""
    index, room = read_frame(figure_index).assign(png=""), FIGURE_BYTES
    for row in index.groupby("section").cumcount().sort_values(kind="stable").index:
        picture = (figure_index.parent / f"{index.at[row, 'file']}.png").read_bytes()
        if (room := room - len(picture)) < 0:
            break
        index.at[row, "png"] = base64.b64encode(picture).decode()
    return index


def _breakdown(frame: pd.DataFrame) -> dict[str, Any] | None:
    table, condition = breakdown_table(frame)
    if table.shape[1] > MOST_ROWS:
        return None
    return {"systems": list(table.index), "columns": by_value(table), "condition": condition}


def _table(name: str, caption: str, frame: pd.DataFrame) -> dict[str, Any]:
    """A table too long for the page keeps the first rows of each system."""
    frame, shared = without_constants(frame)
    cut = frame.head(MOST_ROWS)
    if "system" in frame:
        cut = frame.groupby("system", sort=False).head(MOST_ROWS // frame["system"].nunique())
    cut = frame if len(frame) <= MOST_ROWS else cut
    return {
        "name": name,
        "caption": caption,
        "columns": [
            (column.replace("_", " "), frame[column].dtype.kind in "if") for column in frame
        ],
        "shared": shared,
        "rows": [] if name in CURVES else as_text(cut),
        "count": len(frame),
        "open": len(frame) <= OPEN_ROWS,
    }


def _reproducing(experiment: Experiment, settings: dict[str, Any]) -> dict[str, Any]:
    """The settings as a config file, with each system's defaults written out."""
    systems = [
        {"name": name, "type": own.type} | own.settings
        for name, own in experiment.systems.items()
        if own.reported
    ]
    return settings | {"systems": systems} | ({"corpus": "demo"} if experiment.synthetic else {})
