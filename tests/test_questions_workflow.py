"""Breakdowns, sweeps, strangers, phonemes and trial lists, through the workflow."""

import html
from collections import Counter
from itertools import product

import numpy as np
import pytest
import soundfile
import yaml
from helpers import planned, read_rows, small_corpus, snakemake, write_rows

from idiophone.evaluation.scores import Scores

MOODS = {"1": "спокойно", "2": "$a_b$ & <c>", "3": "спокойно"}  # by utterance
STRANGERS = ["voice05", "voice06"]


def table(run, name):
    return read_rows(run / "results" / "tables" / f"{name}.tsv")


def page(run):
    return html.unescape((run / "results/report.html").read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    base = tmp_path_factory.mktemp("questions")
    rows = small_corpus(base / "corpus", speakers=6, utterances=3)
    write_rows(base / "corpus/corpus.tsv", [r | {"mood": MOODS[r["utterance"][-1]]} for r in rows])
    config = {
        "corpus": str(base / "corpus"),
        "systems": [
            {"name": "g", "type": "gmm", "sweep": {"components": [1, 4]}},
            {"name": "phone-hmm", "iterations": 1},
        ],
        "test_session": "day2",
        "test_seconds": [2, 0.5],
        "breakdown": ["mood"],
        "strangers": STRANGERS,
        "shards": 1,
    }
    snakemake(base / "run", config)
    return base / "run", config


@pytest.fixture
def run(study):
    return study[0]


def test_the_parts_of_a_breakdown_add_up_to_the_whole(run):
    parts = table(run, "breakdown")
    assert {r["value"] for r in parts if r["column"] == "mood"} == {*MOODS.values()}
    assert {r["column"] for r in parts} == {"mood", "gender"}  # the second comes unasked
    for whole, column, count in product(
        table(run, "accuracy"), ("mood", "gender"), ("trials", "correct")
    ):
        place = (whole["system"], whole["seconds"], column)
        own = [int(r[count]) for r in parts if (r["system"], r["seconds"], r["column"]) == place]
        assert sum(own) == int(whole[count])


def test_a_contrast_is_the_difference_of_its_parts_and_paired_within_speakers(run):
    parts = {
        (r["system"], r["seconds"], r["value"]): float(r["accuracy"])
        for r in table(run, "breakdown")
    }
    rows = table(run, "contrasts")
    assert {(r["column"], r["paired"]) for r in rows} == {("mood", "true"), ("gender", "false")}
    for row in rows:
        a, b = (parts[row["system"], row["seconds"], row[side]] for side in ("value", "other"))
        assert float(row["difference"]) == pytest.approx(a - b, abs=1e-5)


def test_strangers_are_tested_and_change_no_closed_set_figure(run):
    scores = Scores.load(run / "results/conditions/g/near/near/scores.npz")
    who = scores.trials["speaker"]
    assert {*who} - {*scores.speakers} == {*STRANGERS}
    own, strange = (
        (scores.trials["seconds"] == 0.5) & (np.isin(who, STRANGERS) == s) for s in (False, True)
    )
    right = scores.speakers[scores.total.argmax(1)] == who
    closed, opened = (
        [r for r in table(run, name) if (r["system"], r["seconds"]) == ("g", "0.5")]
        for name in ("accuracy", "open_set")
    )
    assert (int(closed[0]["trials"]), int(closed[0]["correct"])) == (own.sum(), right[own].sum())
    assert {int(r["stranger_trials"]) for r in opened} == {strange.sum()}
    rates = [float(r["accuracy"]) for r in [*opened, *closed]]
    assert rates == sorted(rates)


def test_the_control_has_the_systems_trials(run):
    control = table(run, "control")
    assert {(r["seconds"], r["trials"]) for r in control} == {
        (r["seconds"], r["trials"]) for r in table(run, "accuracy")
    }
    assert {r["chance"] for r in control} == {"0.25"}


def test_each_phoneme_has_a_row_or_is_named_as_too_rare(run):
    rows = table(run, "phonemes")
    assert {"vowels", "nasals", "fricatives", "stops"} <= {
        r["class"] for r in rows if r["phoneme"] == "(all)"
    }
    assert len({r["speakers_tested"] for r in rows if r["tokens_per_trial"] == "1"}) == 1
    (note,) = (r["note"] for r in table(run, "notes") if r["note"].startswith("Too rare"))
    rare = note.removesuffix(".").split(": ")[1].split(", ")
    labels = Scores.load(run / "results/conditions/phone-hmm/near/near/scores.npz").details[
        "phoneme/labels"
    ]
    assert sorted([*rare, *{r["phoneme"] for r in rows} - {"(all)"}]) == sorted({*labels})


def test_the_report_answers_what_was_varied(run):
    text = page(run)
    for words in (
        "depend on mood?",
        "setting suits g?",
        "strangers be turned away?",
        "Which phonemes tell",
    ):
        assert words in text
    assert "distance cost" not in text and MOODS["2"] in text
    assert "<c>" not in (run / "results/report.html").read_text(encoding="utf-8")
    assert all(float(r["net_speech_seconds"]) > 0 for r in table(run, "trials"))


def test_a_sweep_chooses_without_hearing_test_speech(study, tmp_path):
    """In a second corpus, each test file holds the next speaker's voice."""
    run, config = study
    points = table(run, "sweep")
    (chosen,) = (r for r in points if r["chosen"] == "true")
    assert float(chosen["dev_accuracy"]) == max(float(r["dev_accuracy"]) for r in points)
    source, rows = run.parent / "corpus", read_rows(run.parent / "corpus/corpus.tsv")
    for row in rows:
        speaker, rest = row["path"].split("-", 1)
        moved = row["session"] == "day2" and row["speaker"] not in STRANGERS
        name = f"{int(speaker) % 4 + 1}-{rest}" if moved else row["path"]
        soundfile.write(tmp_path / row["path"], *soundfile.read(source / name, dtype="int16"))
    changed = {
        "corpus": str(write_rows(tmp_path / "corpus.tsv", rows)),
        "systems": config["systems"][:1],
    }
    file = "results/sweeps/g.json"
    snakemake(tmp_path / "run", config | changed, file)
    assert (tmp_path / "run" / file).read_text() == (run / file).read_text()


@pytest.fixture(scope="module")
def listed(tmp_path_factory):
    """Three speakers are in the list, and three supply the cohort."""
    base = tmp_path_factory.mktemp("lists")
    rows, rng = small_corpus(base / "corpus", speakers=6), np.random.default_rng(0)
    voices = {name: rng.normal(size=8) for name in sorted({r["speaker"] for r in rows})}
    vectors = {r["utterance"]: voices[r["speaker"]] + 1.5 * rng.normal(size=8) for r in rows}
    np.savez(base / "vectors.npz", **vectors)
    inside = [r for r in rows if r["speaker"] <= "voice03"]
    pairs = [(a, b) for a, b in product(inside, inside) if a["session"] < b["session"]]
    pairs = [pairs[i] for i in rng.permutation(len(pairs))[:30]]
    lines = (f"{int(a['speaker'] == b['speaker'])} {a['path']} {b['path']}\n" for a, b in pairs)
    (base / "list.txt").write_text("".join(lines))
    config = {
        "corpus": str(base / "corpus"),
        "systems": [
            {
                "name": "theirs",
                "type": "vectors",
                "file": str(base / "vectors.npz"),
                "backend": "cosine",
            },
            {"name": "gmm", "components": 2},
            {"name": "swept", "type": "gmm", "sweep": {"components": [1, 2]}},
        ],
        "test_seconds": [],
        "trial_lists": {"mine": str(base / "list.txt")},
        "shards": 1,
    }
    snakemake(base / "run", config)
    return base / "run", pairs, vectors


def list_lines(run, system):
    return [line.split() for line in (run / f"results/trial_lists/mine/{system}/scores.txt").open()]


@pytest.mark.parametrize("system", ["theirs", "gmm"])
def test_exactly_the_listed_pairs_are_scored(listed, system):
    run, pairs, _ = listed
    assert [line[:2] for line in list_lines(run, system)] == [
        [a["path"], b["path"]] for a, b in pairs
    ]
    (row,) = (r for r in table(run, "trial_lists") if r["system"] == system)
    kinds = Counter(a["speaker"] == b["speaker"] for a, b in pairs)
    assert (int(row["targets"]), int(row["nontargets"])) == (kinds[True], kinds[False])


def test_stored_vectors_give_their_cosines_and_those_the_min_dcf(listed):
    run, pairs, vectors = listed
    unit = {name: vector / np.linalg.norm(vector) for name, vector in vectors.items()}
    cosines = np.array([unit[a["utterance"]] @ unit[b["utterance"]] for a, b in pairs])
    assert [float(line[2]) for line in list_lines(run, "theirs")] == pytest.approx(
        cosines, abs=1e-5
    )
    true = np.array([a["speaker"] == b["speaker"] for a, b in pairs])
    costs = [np.mean(cosines[true] <= t) + 99 * np.mean(cosines[~true] > t) for t in cosines]
    (row,) = (r for r in table(run, "trial_lists") if r["system"] == "theirs")
    assert float(row["min_dcf"]) == pytest.approx(min(costs), abs=1e-5)


def test_lists_check_the_audio_that_they_hear_and_stored_vectors_hear_none(listed, tmp_path):
    config = yaml.safe_load((listed[0] / "study.yaml").read_text())
    assert "check_corpus" in planned(tmp_path, config, "trial_lists")
    config["systems"] = config["systems"][:1]
    assert planned(tmp_path, config, "trial_lists").keys() == {
        "read_list",
        "score_list",
        "trial_lists",
    }


def test_a_run_of_lists_alone_reports_them_and_names_the_system_that_it_leaves_out(listed):
    text = page(listed[0])
    assert (
        "How well is the list mine verified?" in text
        and "no part in the trial lists: swept" in text
    )
    assert "Chance is" not in text and "held out for testing" not in text
