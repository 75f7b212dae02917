"""The report's words, its lettering and the paper's table, from tables written by hand."""

import re
import shutil
import subprocess
from itertools import product

import pandas as pd
import pytest

from idiophone.protocol.experiment import CONTROL, Experiment, Method, Mic
from idiophone.reporting import lettering
from idiophone.reporting.answers import answers
from idiophone.reporting.canvas import COLUMN_INCHES, Canvas
from idiophone.reporting.dataframes import as_latex, small_percent
from idiophone.reporting.figures import MOST_CONFUSED, most_confused
from idiophone.reporting.page import FIGURE_BYTES, with_pictures
from idiophone.reporting.paper import (
    breakdown_latex,
    breakdown_table,
    by_value,
    cells,
    paper_latex,
    paper_table,
)

needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="no pdflatex")
MARKS = r"$a_b$ & <c> 5% #1 {x} ~^\|"


def experiment(distances, systems=("a",), seconds=(3,), **more):
    mics = {name: Mic(name, name, "wideband", metres) for name, metres in distances.items()}
    methods = {name: Method("gmm", {}) for name in systems}
    return Experiment(
        mics, [*mics][:1], [*mics], [], {}, methods, [*seconds], [], {}, False, **more
    )


def accuracy(own, values):
    """The values are by system, then test microphone, then length."""
    places = product(own.systems, own.train_mics, own.test_mics, own.seconds)
    frame = pd.DataFrame(places, columns=["system", "train_mic", "test_mic", "seconds"])
    return frame.assign(accuracy=values)


def answered(own, values, **tables):
    table = accuracy(own, values)
    overall = table.groupby("system", as_index=False)["accuracy"].mean()
    found = answers(own, {"accuracy": table, "overall": overall, **tables})
    return {answer.question: " ".join(answer.sentences) for answer in found}


def test_only_farther_microphones_are_called_distance():
    far = answered(experiment({"headset": 0.05, "desk": 1, "wall": 3}), [0.9, 0.6, 0.7])
    assert (
        far["How much does distance cost?"]
        == "a goes from 90.0% on headset to 60.0% on desk: -30.0 points."
    )
    for distances in ({"calm": None, "angry": None}, {"wall": 3, "headset": 0.05}):
        found = answered(experiment(distances), [0.6, 0.9])
        assert "+30.0 points" in found["Does the test condition matter?"]
        assert not any("distance" in question for question in found)


def test_a_breakdown_comes_first_and_says_which_value_is_above_which():
    own = experiment({"close": None}, breakdown=["mood"])
    place = {
        "system": "a",
        "train_mic": "close",
        "test_mic": "close",
        "seconds": 3,
        "column": "mood",
    }
    parts = pd.DataFrame(place | {"value": ["angry", "calm", "sad"], "accuracy": [0.4, 0.9, 0.8]})
    contrasts = pd.DataFrame(
        place
        | {"value": ["angry", "calm"], "other": ["calm", "sad"], "difference": [-0.5, 0.1]}
        | {"better": ["calm", "not established"]}
    )
    assert next(iter(answered(own, [0.7], breakdown=parts, contrasts=contrasts).items())) == (
        "Does accuracy depend on mood?",
        "a has 40.0% for angry, 90.0% for calm, 80.0% for sad. "
        "A test over speakers puts calm above angry.",
    )
    for other in ({"system": "b"}, {"column": "age"}, {"test_mic": "far"}):
        found = answered(own, [0.7], breakdown=parts, contrasts=contrasts.assign(**other))
        assert found["Does accuracy depend on mood?"].endswith("No difference is established.")


@pytest.mark.parametrize(
    ("better", "opening"), [("b", "b. A paired"), ("not established", "Not established: b")]
)
def test_a_lead_is_called_best_only_if_the_test_says_so(better, opening):
    pairs = pd.DataFrame([{"seconds": "(all)", "system": "a", "other": "b", "better": better}])
    found = answered(experiment({"close": None}, "ab"), [0.5, 0.9], comparisons=pairs)
    assert found["Which system is best on this corpus?"].startswith(opening)


def test_the_best_as_printed_is_bold_and_never_the_control():
    own = experiment({"near": None, "far": None}, "ab")
    control = accuracy(experiment({"near": None, "far": None}, [CONTROL]), [1.0, 0.1])
    assert cells(paper_table(own, accuracy(own, [0.9001, 0.5, 0.9, 0.6]), control)) == [
        ("a", [("90.0", True), ("50.0", False)]),
        ("b", [("90.0", True), ("60.0", True)]),
        (CONTROL, [("100.0", False), ("10.0", False)]),
    ]


def typeset_inches(latex, folder):
    (folder / "table.tex").write_text(latex, encoding="utf-8")
    (folder / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}\begin{document}"
        r"\sbox0{\input{table.tex}}\typeout{width=\the\wd0}\usebox0\end{document}"
    )
    command = ["pdflatex", "-interaction=nonstopmode", "-no-shell-escape", "paper.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    return float(re.search(r"width=([\d.]+)pt", done.stdout)[1]) / 72.27


@needs_latex
@pytest.mark.parametrize("count", [1, 3, 6, 9])
def test_the_papers_table_fits_a_column(count, tmp_path):
    mics = {f"{n} meeting room, middle of the table {MARKS}": None for n in range(count)}
    own = experiment(
        mics, ["resnet34-large-margin-whitened", "gmm_8"], [float("inf"), 60, 10, 3, 1, 0.5]
    )
    latex = paper_latex(paper_table(own, accuracy(own, 1.0), None))
    assert typeset_inches(latex, tmp_path) <= COLUMN_INCHES


@needs_latex
def test_marks_in_names_compile(tmp_path):
    frame = pd.DataFrame({MARKS: [MARKS, "[0, 12)", "*"], "accuracy": [0.5, None, 1]})
    assert typeset_inches(as_latex(frame), tmp_path) > 1


def test_a_character_without_a_font_is_shown_as_its_code_point():
    assert (
        lettering.legible("Иван محمد é $x$") == "Иван محمد é $x$"
    )  # matplotlib's own font has these
    assert lettering.legible("a\U0010fffd") == "a[10FFFD]"


@pytest.mark.filterwarnings("error")  # a missing glyph warns
@pytest.mark.parametrize("name", ["张伟", "Иван", "محمد", MARKS, "a_long_name_" * 8, "会议室" * 12])
def test_any_name_is_drawn_inside_the_figure(name, tmp_path):
    with Canvas(tmp_path, False).figure(["f"], f"Tested on {name}", "") as axes:
        axes.plot([0, 1], label=name[:8])
        axes.set_yticks([0.5], [name[:4]])
    figure = axes.figure
    (title,) = figure.texts
    box = title.get_window_extent()
    assert box.x0 >= 0 and box.x1 <= figure.bbox.x1 and box.y1 <= figure.bbox.y1
    assert "".join(lettering.legible(f"on {name}").split()) in "".join(title.get_text().split())


def test_a_number_stays_to_the_right_of_an_arabic_name():
    mark = "\N{LEFT-TO-RIGHT MARK}"
    for text in ("حزين, 3 s", f"{mark}حزين{mark}, 3 s"):
        assert lettering.legible(text) == f"{mark}حزين{mark}, 3 s"


def parts_of(own, values, accuracies):
    table = accuracy(own, 0).merge(pd.DataFrame({"column": "mood", "value": values}), how="cross")
    return table.assign(accuracy=accuracies)


def test_the_breakdown_for_a_paper_keeps_the_order_of_values_and_bolds_each_ones_best():
    own = experiment({"close": None}, "ba", [10, 3])
    table, condition = breakdown_table(
        parts_of(own, ["sad", "angry"], [1, 1, 0.9, 0.2, 1, 1, 0.8, 0.3])
    )
    assert (list(table.index), condition) == (["b", "a"], "trained on close, tested on close; 3 s")
    assert by_value(table) == {
        "mood": [
            ("sad", [("90.0", True), ("80.0", False)]),
            ("angry", [("20.0", False), ("30.0", True)]),
        ]
    }


@needs_latex
@pytest.mark.parametrize("count", [1, 8])
def test_the_breakdown_for_a_paper_fits_a_column(count, tmp_path):
    own = experiment({"close": None}, [f"resnet34-large-margin-whitened-{n}" for n in range(count)])
    latex = breakdown_latex(*breakdown_table(parts_of(own, ["[0, 12)", MARKS], 1.0)))
    assert typeset_inches(latex, tmp_path) <= COLUMN_INCHES


def test_a_sweep_whose_settings_tie_says_so():
    grid = {"system": "a", "settings": ["n: 1", "n: 2", "n: 3"], "chosen": [False, True, False]}
    for held_out, words in (([0.5, 1, 1], "first of 2 settings"), ([0.5, 1, 0.9], "has 50.0%")):
        sweep = pd.DataFrame(grid | {"dev_accuracy": held_out})
        text = answered(experiment({"close": None}), [0.7], sweep=sweep)["Which setting suits a?"]
        assert "“n: 2”" in text and words in text and text.endswith("it has 70.0%.")


def test_figures_that_do_not_fit_the_page_are_the_last_of_the_largest_kind(tmp_path):
    rows = [("voting", f"v{n}") for n in range(6)] + [("det", "d0"), ("det", "d1")]
    for _, name in rows:
        (tmp_path / f"{name}.png").write_bytes(bytes(FIGURE_BYTES // 5))
    index = pd.DataFrame(rows, columns=["section", "file"])
    index.to_csv(tmp_path / "index.tsv", sep="\t", index=False)
    found = with_pictures(tmp_path / "index.tsv")
    assert found["file"][found["png"] != ""].tolist() == ["v0", "v1", "v2", "d0", "d1"]


def test_a_matrix_of_many_speakers_shows_both_sides_of_the_commonest_confusions():
    speakers = [f"s{n}" for n in range(1000)]
    rows = [("s1", "s900", 1), ("s2", "", 9), ("s500", "s7", 5)]
    wrong = pd.DataFrame(rows, columns=["speaker", "taken_for", "trials"])
    assert most_confused(speakers, wrong)[:6] == ["s500", "s7", "s1", "s900", "s0", "s2"]
    assert len(most_confused(speakers, wrong)) == MOST_CONFUSED
    assert most_confused(["s10", "s2"], wrong) == ["s2", "s10"]


def test_chance_among_thousands_is_not_shown_as_zero():
    assert [small_percent(1 / n) for n in (20, 1251, 6000)] == ["5.0", "0.08", "0.017"]
