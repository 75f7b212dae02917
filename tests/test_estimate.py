"""What `idiophone check` says that a run will need."""

from collections import Counter

import pytest
from helpers import planned, small_corpus

from idiophone.planning import checking, rates, timing
from idiophone.planning.checking import check_corpus
from idiophone.planning.estimate import Run
from idiophone.planning.planner import make_plan
from idiophone.protocol.description import as_text
from idiophone.protocol.trials import Utterance

HOUR = 360_000  # frames
SLOW = """
import time

def embed(samples, rate):
    start = time.process_time()
    while time.process_time() < start + len(samples) / rate / 100:
        pass
    return [1.0, samples.std()]
"""


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    small_corpus(folder := tmp_path_factory.mktemp("corpus"), sessions=3, utterances=1)
    return str(folder / "corpus.tsv")


def works(corpus, **settings):
    """For four speakers with three hours of training speech and one of test speech each."""
    plan = make_plan({"corpus": corpus} | settings, ["."]).plan
    sides = (("train", 3 * HOUR), ("test", HOUR))
    utterances = [Utterance("", s, "", n, ["near"], side) for s in "abcd" for side, n in sides]
    return Run(plan, utterances, slowness=1, reading=0).works()


def seconds(corpus, step, **settings):
    return sum(own.seconds for own in works(corpus, **settings) if own.step == step)


def test_it_counts_the_enrolments_and_extractions_that_snakemake_plans(corpus, tmp_path):
    config = {
        "systems": [
            "plm-pp",
            {"name": "swept", "type": "gmm", "sweep": {"components": [1, 2, 4]}},
            {"name": "both", "type": "fusion", "of": ["plm-pp", "swept"]},
        ],
        "simulate": [{"name": "far", "snr_db": 5}, {"name": "phone", "telephone": True}],
        "training_curve_seconds": [5],
        "shards": 2,
    }
    counted, real = Counter(), planned(tmp_path, config | {"corpus": corpus})
    for own in works(corpus, **config):
        counted[own.step] += own.jobs
    assert (counted["enrol"], counted["extract"]) == (real["enrol"], real["decode"])
    assert (counted["survey"], counted["search"]) == (real["survey"], real["search"])


def test_each_length_is_decoded_anew_but_gmm_scores_a_frame_once(corpus):
    lengths = {"test_seconds": [10, 3, 1]}
    rate = rates.EXTRACTION_SECONDS["built-in@default"]
    assert seconds(corpus, "extract", systems=["plm-pp"], **lengths) == pytest.approx(
        (12 + 3 * 4) * rate
    )
    assert seconds(corpus, "score", systems=["gmm"], **lengths) == seconds(
        corpus, "score", systems=["gmm"], test_seconds=[3]
    )


def test_a_users_function_is_timed_and_one_that_fails_is_guessed(corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(timing, "CLIP_SECONDS", 1)
    (tmp_path / "slow.py").write_text(SLOW)
    (tmp_path / "bad.py").write_text("def embed(samples, rate):\n    raise ValueError\n")

    def each_hour(file):
        system = {"type": "embedding", "function": f"{tmp_path / file}:embed"}
        return seconds(corpus, "extract", systems=[system], test_seconds=[3]) / 16

    assert each_hour("slow.py") >= 36
    assert each_hour("slow.py") != rates.UNTIMED_SECONDS
    assert each_hour("bad.py") == pytest.approx(rates.UNTIMED_SECONDS)


def test_the_check_ends_with_the_estimate_and_processes_change_nothing_else(corpus, monkeypatch):
    alone = check_corpus({"corpus": corpus, "shards": 4})
    monkeypatch.setattr(checking, "LEAST_SHARED_SECONDS", 0)
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    needs = {"cpu_seconds": 9000, "cores": 16, "seconds": 741, "job_mb": 1440, "disk_mb": 62.4}
    assert check_corpus({"corpus": corpus, "shards": 4}) | {"estimate": needs} == (
        alone := alone | {"estimate": needs}
    )
    assert as_text(alone).splitlines()[-3:] == [
        "  time    2.5 hours on one core of this machine, or 12 min on all 16",
        "  memory  1.4 GB for the largest job",
        "  disk    62 MB",
    ]
