"""One run with everything switched on, then what does and does not run again."""

import html.parser
import os
import re
import shutil
import subprocess

import numpy as np
import pytest
import soundfile
from helpers import REPOSITORY, planned, read_rows, small_corpus, snakemake, write_rows

from idiophone.corpus.reader import read_corpus
from idiophone.evaluation.scores import Scores
from idiophone.transcripts.label_files import LabelFiles

NAMES = {"voice01": "=1+1", "voice02": "<script>alert(1)</script>", "voice03": "../x", "voice04": "007",
         "voice05": "José $a$", "voice06": "josé $a$"}  # fmt: skip
DESK = "desk/2 ft"
PLUGIN = """
import numpy as np

def spectrum(samples, rate):
    power = np.abs(np.fft.rfft(samples[: len(samples) // 64 * 64].reshape(-1, 64))).mean(0)
    return np.log(power) - np.log(power).mean()

def loud(samples, rate):
    level = samples[: len(samples) // 800 * 800].reshape(-1, 800).std(1)
    return [("hi" if v > level.mean() else "lo", i / 20, (i + 1) / 20) for i, v in enumerate(level)]
"""


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    base = tmp_path_factory.mktemp("a study")
    rows = [
        row | {"speaker": NAMES[row["speaker"]], "channel": 0}
        for row in small_corpus(base / "my corpus", speakers=6)
    ]
    for row in rows:  # the second channel is a parallel microphone
        samples = soundfile.read(path := base / "my corpus" / row["path"])[0]
        soundfile.write(path, np.c_[samples, np.convolve(samples, [0.5, 0, 0.2], "same")], 16000)
    write_rows(
        base / "my corpus/corpus.tsv", rows + [row | {"mic": DESK, "channel": 1} for row in rows]
    )
    (base / "mine.py").write_text(PLUGIN)
    config = {
        "corpus": "../my corpus/corpus.tsv",
        "systems": [
            "plm-pp", "gmm", "phone-hmm",
            {"name": "plm-score", "recognisers": ["de"]},
            {"name": "own", "type": "embedding", "function": "../mine.py:spectrum"},
        ],
        "recognisers": ["de", "es", {"name": "loud", "function": "../mine.py:loud", "phones": ["hi", "lo"]}],
        "test_seconds": [600, 3, 1],
        "distances_m": {"near": 0.05, DESK: 0.6},
        "mic_groups": {"both": ["near", DESK]},
        "recogniser_groups": {"pair": ["de", "es"], "ones": {"choose": 1, "of": ["de", "es"]}},
        "shards": 1,
    }  # fmt: skip
    output = snakemake(base / "run", config)
    return base / "run", config, output


def table(study, name):
    return read_rows(study[0] / "results" / f"{name}.tsv")


def scores(study, *condition):
    return Scores.load(
        next((study[0] / "results/conditions").glob("/".join([*condition, "scores.npz"])))
    )


def test_every_condition_has_the_same_trials_and_beats_chance(study):
    rows = table(study, "accuracy")
    assert len(rows) == 5 * (2 * 3 + 3 * 2) * 2
    assert (
        len({(r["seconds"], r["trials"], r["speakers_enrolled"], r["protocol"]) for r in rows}) == 2
    )
    for row in rows:
        assert float(row["ci_low"]) <= float(row["accuracy"]) <= float(row["ci_high"])
        if (row["train_mic"], row["test_mic"], row["seconds"]) == ("near", "near", "3"):
            assert float(row["accuracy"]) > 0.35
    assert "Accuracy (%), cross-session" in study[2]
    assert "No session has 600 s" in study[2]


def test_combined_conditions_are_arithmetic_on_stored_scores(study):
    near, desk = (scores(study, "plm-pp", mic, "near").total for mic in ("near", "desk*"))
    np.testing.assert_array_equal(
        scores(study, "plm-pp", "any", "near").total, np.maximum(near, desk)
    )
    np.testing.assert_array_equal(scores(study, "plm-pp", "others", "near").total, desk)
    np.testing.assert_array_equal(
        scores(study, "plm-pp", "near", "both").total,
        near + scores(study, "plm-pp", "near", "desk*").total,
    )


def test_tables_agree_with_each_other(study):
    def matched(name, **where):
        where |= {"system": "plm-pp", "train_mic": "near", "test_mic": "near", "seconds": "1"}
        (row,) = (row for row in table(study, name) if where.items() <= row.items())
        return row

    accuracy = matched("accuracy")["accuracy"]
    assert matched("tables/recognisers", recogniser="all")["accuracy"] == accuracy
    assert matched("tables/subsets", recognisers="3")["mean"] == accuracy
    singles = [
        float(matched("tables/recognisers", recogniser=name)["accuracy"]) for name in ("de", "es")
    ]
    assert float(matched("tables/recogniser_groups", group="ones")["mean"]) == pytest.approx(
        np.mean(singles), abs=1e-5
    )
    assert (
        len({row["trials"] for row in table(study, "conditions/phone-hmm/near/near/voting")}) == 1
    )


def test_ids_stay_text_and_every_link_leads_somewhere(study):
    results, tags = study[0] / "results", []
    parser = html.parser.HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed((results / "report.html").read_text(encoding="utf-8"))
    assert "script" not in {tag for tag, _ in tags}
    assert all(own["src"].startswith("data:") for tag, own in tags if tag == "img")
    assert all(
        (results / own["href"]).exists()
        for tag, own in tags
        if tag == "a" and own["href"][0] != "#"
    )
    assert {row["speaker"] for row in table(study, "tables/speakers")} == {
        *NAMES.values(),
        "'=1+1",
    } - {"=1+1"}


@pytest.mark.skipif(not shutil.which("chromium"), reason="no chromium")
@pytest.mark.parametrize("width", [360, 1400])
def test_the_report_fits_a_browser_window(study, tmp_path, width):
    shutil.copy(study[0] / "results/report.html", tmp_path)
    (tmp_path / "frame.html").write_text(
        f"""<iframe src="report.html" width="{width}" onload="const page = this.contentDocument;
        page.querySelectorAll('details').forEach(d => d.open = true);
        document.title = [page.documentElement.scrollWidth, [...page.images].every(i => i.naturalWidth),
        page.querySelectorAll('.answer').length]"></iframe>"""
    )
    flags = (
        "headless disable-gpu disable-quic no-first-run disable-background-networking disable-sync"
    )
    flags += " disable-component-update allow-file-access-from-files dump-dom" + " no-sandbox" * (
        os.geteuid() == 0
    )
    command = [
        "chromium",
        *(f"--{flag}" for flag in flags.split()),
        f"--user-data-dir={tmp_path}/profile",
    ]
    page = subprocess.run(
        [*command, (tmp_path / "frame.html").as_uri()], capture_output=True, text=True, timeout=90
    ).stdout
    used, images, answers = re.search("<title>(.*)</title>", page)[1].split(",")
    assert (int(used) <= width, images, answers) == (True, "true", "5")


def test_exports_and_snakemakes_own_report(study):
    folder, config, _ = study
    targets = [
        "exports/phones/de/near.ctm",
        "exports/plms/plm-pp/near",
        "exports/textgrids/near",
        "conditions/gmm/any/near/scores.tsv",
    ]
    snakemake(folder, config, *(f"results/{target}" for target in targets))
    rows = [r for r in read_corpus(folder / config["corpus"]).recordings if r.mic == "near"]
    for target, least in ((targets[0], 0), (targets[2], 40)):
        files = LabelFiles(folder / "results" / target, rows)
        assert [len(files.labels(r)) > least for r in rows] == [True] * 24
    assert len(list((folder / "results" / targets[1]).glob("*/*.arpa"))) == 3 * 6
    exported = [float(row["score:007"]) for row in read_rows(folder / "results" / targets[3])]
    stored = scores(study, "gmm", "any", "near")
    first = read_rows(folder / "results" / targets[3])[0]
    assert (first["speaker"], first["gender"]) == ("../x", "m")
    assert first["utterances"] == stored.trials.utterances["id"][0] == "3-2-1"
    np.testing.assert_allclose(
        exported, stored.total[:, list(stored.speakers).index("007")], rtol=1e-5
    )
    snakemake(folder, config, "--report", folder / "own.html")
    page = (folder / "own.html").read_text(encoding="utf-8")
    assert "accuracy.tsv" in page
    assert "gmm.png" in page


SUMMARIES = {"accuracy", "tables", "figures", "page", "all"}
SCORING = {"score", "unknown_distance", "several_microphones"}


def test_a_second_run_does_nothing(study):
    assert planned(*study[:2]) == {}


def test_a_changed_setting_reruns_what_depends_on_it(study):
    folder, config, _ = study
    systems = [
        {"name": "gmm", "components": 4} if name == "gmm" else name for name in config["systems"]
    ]
    jobs = planned(folder, config | {"systems": systems})
    assert (jobs.keys() - SUMMARIES, jobs["enrol"]) == ({"enrol", *SCORING}, 3)
    jobs = planned(folder, config | {"test_seconds": [2]})
    assert (jobs.keys() - SUMMARIES, jobs["decode"]) == (
        {"describe", "control", "decode", "embed", "voting", *SCORING},
        4,  # the built-in family and the user's function, on two microphones
    )
    jobs = planned(folder, config | {"systems": ["gmm", "plm-pp"]})
    assert jobs.keys() == {"describe", *SUMMARIES}  # the transcripts are checked no more


def test_a_further_built_in_recogniser_decodes_no_other_again(study):
    folder, config, _ = study
    for name, jobs in (("fr", None), ("ko", 4)):
        longer = config | {"recognisers": [*config["recognisers"], name]}
        assert planned(folder, longer).get("decode") == jobs


@pytest.mark.parametrize(
    ("module", "added", "expected"),
    [("systems/gmm.py", "EDITED = 1", {"enrol", *SCORING, *SUMMARIES}),
     ("reporting/canvas.py", "EDITED = 1", {"figures", "page", "all"}),
     ("speech.py", "# edited", set()),
     ("planning/plan.py", "EDITED = 1", set()),
     ("systems/registry.py", "TYPES['new'] = 'mine:New'", set()),
     ("recognisers/data/xx.npz", "", set())],
)  # fmt: skip
def test_a_changed_module_reruns_what_depends_on_it(study, tmp_path, module, added, expected):
    shutil.copytree(REPOSITORY / "src", tmp_path / "src")
    with (tmp_path / "src/idiophone" / module).open("a") as file:
        file.write(f"{added}\n")
    assert (
        planned(*study[:2], env=os.environ | {"PYTHONPATH": str(tmp_path / "src")}).keys()
        == expected
    )


def test_results_are_safe_from_the_demo_and_unlocking_needs_no_config(study):
    folder, config, _ = study
    assert "No corpus is named" in snakemake(folder, {"seed": 0}, fails=True)
    assert "Unlocked" in snakemake(folder, {"seed": 0}, "--unlock")
    assert planned(folder, config) == {}


def test_the_terminal_is_calm_and_the_log_has_everything(study):
    assert len(study[2].splitlines()) < 50
    assert "jobs, " in study[2]
    assert "rule score:" in min((study[0] / ".snakemake/log").iterdir()).read_text()
