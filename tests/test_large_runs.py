"""A large run divides its steps among jobs, and gives what one job for each step would."""

from types import SimpleNamespace

import numpy as np
import pytest
from helpers import planned, small_corpus, snakemake

from idiophone.planning.sizes import Sizes, parts
from idiophone.protocol.trials import UTTERANCE
from idiophone.support.sampling import part_of

AS_IF_LARGE = """
import idiophone.planning.sizes as limits
from idiophone.planning.bundle import SNAKEFILE

limits.ENROLLED_HOURS, limits.SUMMARISED_CONDITIONS = 1e-6, 2
limits.Sizes.embedding_parts = ["1of2", "2of2"]
limits.Sizes.scoring_parts = lambda self, system: ["1of2", "2of2"]

include: str(SNAKEFILE)
"""
PLUGIN = """
import numpy as np

def spectrum(samples, rate):
    return np.log(np.abs(np.fft.rfft(samples[: len(samples) // 16 * 16].reshape(-1, 16))).mean(0))
"""


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    base = tmp_path_factory.mktemp("large")
    small_corpus(base / "corpus", speakers=5, utterances=1)
    (base / "Snakefile").write_text(AS_IF_LARGE)
    (base / "mine.py").write_text(PLUGIN)
    config = {
        "corpus": str(base / "corpus/corpus.tsv"),
        "systems": [
            {"name": "plm-pp", "recognisers": ["de", "es"]},
            {"name": "robust", "components": 2, "factors": 3, "copies": 1},
            {"type": "embedding", "function": f"{base}/mine.py:spectrum", "backend": "plda"},
        ],
        "recogniser_groups": {"pair": ["de", "es"]},
        "strangers": ["voice02"],
        "test_seconds": [3, 1],
        "shards": 2,
    }
    snakemake(base / "whole", config, "results/tables")
    snakemake(base / "divided", config, "results/tables", snakefile=base / "Snakefile")
    return base, config


def test_divided_steps_give_the_same_scores_and_tables(study):
    whole, divided = (study[0] / name / "results" for name in ("whole", "divided"))
    assert len(list(divided.glob("models/*/*/near/*.npz"))) == 3 * 2 + 2  # plm-pp has no background
    assert len(list(divided.glob("summaries/*"))) == 2
    assert not list(whole.glob("models/*/*/near/*")) + list(whole.glob("summaries/*"))
    files = sorted(file.relative_to(divided) for file in divided.glob("conditions/*/*/*/*.npz"))
    assert [file.name for file in files] == ["scores.npz"] * 3
    for file in files:
        with np.load(whole / file) as one, np.load(divided / file) as many:
            assert list(one) == list(many)
            for name in one:
                if one[name].dtype == np.float32:  # matrix products round by their shape
                    np.testing.assert_allclose(many[name], one[name], rtol=1e-5, atol=1e-5)
                else:
                    np.testing.assert_array_equal(many[name], one[name])
    tables = [{f.name: f.read_text() for f in own.glob("tables/*.tex")} for own in (whole, divided)]
    assert {"subsets.tex", "cmc.tex", "confusions.tex", "markers.tex"} < set(tables[0])
    assert tables[0] == tables[1]


def test_a_divided_run_redoes_just_what_a_change_touches(study):
    base, config = study
    run, large = base / "divided", {"snakefile": base / "Snakefile"}
    assert planned(run, config, "results/tables", **large) == {}
    target = "results/conditions/robust/near/near/accuracy.tsv"
    other = config | {"systems": [{"name": "robust", "components": 3}], "recogniser_groups": {}}
    jobs = {"background": 1, "enrol_part": 2, "score_part": 2, "join_scores": 1}
    assert planned(run, other, target, **large) == jobs
    scoring = {"score_part": 2, "join_scores": 1}
    assert planned(run, config | {"test_seconds": [2]}, target, **large) == scoring
    (run / target).unlink()
    assert planned(run, config, target, **large) == scoring


def test_parts_cover_every_item_once_and_are_even():
    rng = np.random.default_rng(0)
    for items, count in ((0, 3), (1, 4), (5, 1), (50, 4), (1000, 7)):
        sizes = rng.integers(0, 10, items)
        own = [part_of(sizes, name) for name in parts(count)]
        assert [i for part in own for i in range(items)[part]] == list(range(items))
        assert all(abs(sizes[part].sum() - sizes.sum() / count) <= 10 for part in own)


def test_no_job_of_voxcelebs_size_holds_more_scores_than_fit():
    plan = SimpleNamespace(
        sizes={"speakers": 1251, "seconds": 350 * 3600, "utterances": 150_000}
        | {"tested_seconds": 350 * 3600 // 8},
        experiment=SimpleNamespace(seconds=[UTTERANCE, 3]),
        shards=parts(128),
        systems={"a": {"enrols_apart": True, "scores_apart": True}},
    )
    sizes = Sizes(plan)
    assert sizes.cells == (18_750 + 52_500) * 1251
    assert len(sizes.scoring_parts("a")) == 8
    shards = sizes.enrolment_parts("a", 1)
    assert len(shards) == 19
    assert sorted(shard for own in shards.values() for shard in own) == sorted(plan.shards)
