"""Small runs of `gmm`: targets, edited corpora, faults, folds, and other ways to launch."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
import soundfile
from helpers import REPOSITORY, planned, read_rows, small_corpus, snakemake, write_rows

TABLE = "results/accuracy.tsv"


@pytest.fixture
def corpus(tmp_path):
    rows = small_corpus(tmp_path / "corpus")
    config = {
        "corpus": str(tmp_path / "corpus/corpus.tsv"),
        "systems": ["gmm"],
        "test_seconds": [3, 1],
        "shards": 2,
    }
    return rows, config


def test_one_condition_builds_only_what_it_needs(tmp_path, corpus):
    config = corpus[1] | {
        "simulate": [{"preset": "studies"}],
        "systems": ["gmm", "plm-pp"],
        "shards": 1,
    }
    jobs = planned(tmp_path / "run", config, "results/conditions/plm-pp/near/dis6/accuracy.tsv")
    assert jobs == {
        "survey": 1,
        "split": 1,
        "search": 1,
        "check_corpus": 1,
        "microphone": 1,
        "features": 2,
        "decode": 2,
        "enrol": 1,
        "score": 1,
    }


def test_shards_row_order_and_a_cluster_change_nothing(tmp_path, corpus):
    rows, config = corpus
    config |= {
        "simulate": [{"name": "phone", "telephone": True, "snr_db": 5}],
        "train_mics": ["near"],
    }
    snakemake(tmp_path / "a", config | {"shards": 1}, TABLE)
    write_rows(tmp_path / "corpus/corpus.tsv", rows[::-1])
    assert planned(tmp_path / "a", config | {"shards": 1}, TABLE).keys() == {"describe", "accuracy"}
    pytest.importorskip("snakemake_executor_plugin_cluster_generic")
    cluster = [
        "--profile",
        REPOSITORY / "workflow/profiles/generic",
        "--cluster-generic-submit-cmd",
        "sh -c 'sh $0 >&2; echo 1'",
    ]
    if shutil.which("sbatch") or shutil.which("qsub"):  # that scheduler knows nothing of these jobs
        cluster.append("--cluster-generic-status-cmd=echo success; :")
    snakemake(
        tmp_path / "b",
        config | {"shards": 3},
        TABLE,
        *cluster,
        "--seconds-between-status-checks",
        "1",
    )
    for name in (TABLE, "results/conditions/gmm/near/phone/scores.npz"):
        assert (tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes()
    labels = {
        (row["test_mic"], row["band"], row["simulated"])
        for row in read_rows(tmp_path / "a" / TABLE)
    }
    assert labels == {("near", "wideband", "none"), ("phone", "narrowband", "phone")}


def test_edited_audio_redoes_one_shard_and_a_fault_leaves_no_stale_figure(tmp_path, corpus):
    (rows, config), run = corpus, tmp_path / "run"
    snakemake(run, config, TABLE)
    before, path = (run / TABLE).read_text(), tmp_path / "corpus" / rows[0]["path"]
    samples = soundfile.read(path)[0]
    path.write_bytes(b"broken")
    assert [planned(run, config, TABLE)[rule] for rule in ("survey", "features")] == [1, 1]
    output = snakemake(run, config, TABLE, fails=True)
    assert "corpus.tsv, row 2" in "".join(output.splitlines()[-12:])
    assert "Traceback" not in output
    assert not list(run.rglob("accuracy.tsv"))
    soundfile.write(path, samples, 16000)
    assert planned(run, config, TABLE)["features"] == 1
    snakemake(run, config, TABLE)
    assert (run / TABLE).read_text() == before


def test_folds_traits_training_curves_and_a_corpus_without_text(tmp_path, corpus):
    rows, config = corpus
    write_rows(tmp_path / "corpus/corpus.tsv", [row | {"text": ""} for row in rows])
    config |= {
        "systems": ["gmm", "phone-hmm"],
        "folds": 2,
        "traits": ["gender"],
        "training_curve_seconds": [2],
        "shards": 1,
    }
    snakemake(tmp_path / "run", config, "results/tables")

    def column(table, name):
        return [row[name] for row in read_rows(tmp_path / "run/results" / f"{table}.tsv")]

    folds = [map(int, column(f"folds/{fold}/accuracy", "correct")) for fold in (1, 2)]
    assert [*map(int, column("tables/cross_validation", "correct"))] == [
        a + b for a, b in zip(*folds, strict=True)
    ]
    assert column("accuracy", "segments") == ["", "", "recogniser", "recogniser"]
    assert column("tables/traits", "speakers_tested") == ["4", "4"]
    assert column("tables/training_curve", "train_seconds") == ["2"] * 4
    assert column("tables/training_curve", "correct") != column("accuracy", "correct")


def test_another_snakefile_uses_the_workflow_as_a_module(tmp_path, corpus):
    (tmp_path / "Snakefile").write_text(
        "from idiophone.planning.bundle import SNAKEFILE\n"
        "module speakers:\n    snakefile: str(SNAKEFILE)\n    config: config['idiophone']\n"
        "use rule * from speakers as speakers_*\n"
    )
    arguments = (tmp_path / "run", {"idiophone": corpus[1]}, TABLE)
    snakemake(*arguments, snakefile=tmp_path / "Snakefile")
    assert len(read_rows(tmp_path / "run" / TABLE)) == 2
    assert planned(*arguments, snakefile=tmp_path / "Snakefile") == {}


def test_relative_paths_start_where_the_command_is_launched(tmp_path, corpus):
    command = [
        sys.executable,
        "-m",
        "idiophone",
        "run",
        "check",
        "-d",
        "runs/a",
        "--config",
        "corpus=corpus/corpus.tsv",
    ]
    done = subprocess.run(
        command, cwd=tmp_path, capture_output=True, text=True, env=os.environ | {"PWD": "/"}
    )
    assert "4 speakers, 8 sessions, protocol: cross-session" in done.stderr


def test_an_overridden_input_changes_what_a_job_reads(tmp_path, corpus):
    config = corpus[1] | {"simulate": [{"name": "far", "snr_db": 0}], "shards": 1}
    (tmp_path / "Snakefile").write_text(
        "from idiophone.planning.bundle import SNAKEFILE\n"
        "module speakers:\n    snakefile: str(SNAKEFILE)\n    config: config\n"
        "use rule * from speakers\n"
        "use rule score from speakers with:\n    input:\n"
        "        split='results/corpus/split/1of1.json',\n"
        "        frames='results/features/wideband/{test_mic}/1of1.npz',\n"
        "        model='results/models/gmm/wideband/near.npz',\n"
    )
    targets = [f"results/conditions/gmm/{mic}/far/scores.npz" for mic in ("near", "far")]
    snakemake(tmp_path / "run", config, *targets, snakefile=tmp_path / "Snakefile")
    near, far = (np.load(tmp_path / "run" / target)["total"] for target in targets)
    np.testing.assert_array_equal(near, far)
    assert not (tmp_path / "run/results/models/gmm/wideband/far.npz").exists()
    assert "Nothing to be done" in snakemake(
        tmp_path / "run", config, *targets, snakefile=tmp_path / "Snakefile"
    )


def test_a_failure_in_a_users_function_shows_its_traceback_once(tmp_path, corpus):
    (tmp_path / "f.py").write_text("def f(samples, rate):\n    print('chatter')\n    return 1 / 0")
    systems = [{"name": "f", "type": "embedding", "function": f"{tmp_path}/f.py:f"}]
    output = snakemake(tmp_path / "run", corpus[1] | {"systems": systems}, "-k", fails=True)
    assert (output.count("ZeroDivisionError"), output.count("Traceback")) == (1, 1)
    assert "chatter" not in output
    assert len(output.splitlines()) < 40


def test_a_session_that_looks_like_a_number_can_be_named_on_the_command_line(tmp_path, corpus):
    rows, config = corpus
    names = {"day1": "01_02", "day2": "102"}
    write_rows(tmp_path / "corpus/corpus.tsv", [r | {"session": names[r["session"]]} for r in rows])
    arguments = ["check", "--logger-idiophone-full", "--config", "test_session=01_02"]
    assert "rule survey:" in snakemake(tmp_path / "run", config, *arguments)
    utterances = read_rows(tmp_path / "run/results/corpus/utterances.tsv")
    assert {row["session"] for row in utterances if row["side"] == "test"} == {"01_02"}
