"""The tutorial's commands, run as they are printed."""

import re
import shutil

import pytest
from helpers import REPOSITORY, read_rows
from pages import shell

TEXT = (REPOSITORY / "docs" / "tutorial.md").read_text(encoding="utf-8")
*STEPS, TYPESET = re.findall(r"```sh\n(.*?)```", TEXT, re.DOTALL)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    clone = tmp_path_factory.mktemp("clone")
    (clone / "examples").symlink_to(REPOSITORY / "examples")
    return clone / "study", shell("".join(STEPS), clone)


def test_the_commands_print_what_the_tutorial_shows(study):
    (shown,) = re.findall(r"```text\n(.*?)```", TEXT, re.DOTALL)
    assert shown in study[1]


def test_the_files_that_it_names_exist(study):
    named = re.findall(r"results/[\w/.]*\w", TEXT)
    assert named and all((study[0] / name).exists() for name in named)


def test_the_experiment_answers_its_question(study):
    rows = read_rows(study[0] / "results/accuracy.tsv")
    at = {(r["system"], r["test_mic"]): float(r["accuracy"]) for r in rows if r["seconds"] == "3"}
    assert at["gmm", "far"] < min(at["gmm", "close"], at["robust", "far"])
    page = (study[0] / "results/report.html").read_text(encoding="utf-8")
    assert "How much does distance cost?" in page and "Does accuracy depend on gender?" in page


def test_the_loop_gives_each_voice_its_gender(study):
    demo = read_rows(REPOSITORY / "examples/demo/corpus.tsv")
    lines = [line.split(",") for line in (study[0] / "corpus.csv").read_text().split()[1:]]
    assert {(c[1], c[3][0]) for c in lines} == {(r["speaker"], r["gender"]) for r in demo}


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="no pdflatex")
def test_the_paper_compiles_and_nothing_juts_out_of_its_column(study):
    log = shell(TYPESET, study[0])
    assert (study[0] / "paper.pdf").is_file() and "Overfull" not in log
