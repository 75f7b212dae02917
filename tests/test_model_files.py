"""Enrolling with any system, and the files that keep the result."""

import json
import shutil

import numpy as np
import pytest
import soundfile
import yaml
from helpers import demo_audio, snakemake
from voices import STORED, new_speech, rows_of, table, toy_encoder

from idiophone import Identifier, InputError
from idiophone.cli import main
from idiophone.evaluation.scores import Scores
from idiophone.identify import recipes
from idiophone.signal.audio import read_audio
from idiophone.speech import Clip
from idiophone.support.storage import load_arrays, save_arrays
from idiophone.systems import robust

TRIAL = demo_audio("audio/voice01/day3/1.opus")[:48000]
SYSTEMS = [
    {"name": "toy", "type": "encoder", "model": "toy.onnx"},
    {"name": "plain", "type": "encoder", "model": "toy.onnx", "backend": "cosine", "copies": 0},
    {"name": "small", "type": "robust", "components": 4, "factors": 8, "copies": 1},
    {"name": "gmm", "components": 4, "train_seconds": 25},
    {"name": "plm-pp", "recognisers": ["de", "ja"]},
    {"name": "swept", "type": "gmm", "sweep": {"components": [1, 8]}},
    {"name": "learnt", "type": "fusion", "of": ["toy", "swept"]},
    {"name": "given", "type": "fusion", "of": ["plain", "gmm"], "weights": [1, 2]},
]


def scores_of(identifier, audio=TRIAL):
    return dict(sorted(identifier.identify(audio).ranking))


def enrol(*arguments):
    return main(["enrol", *map(str, arguments)])


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    toy_encoder(folder / "toy.onnx")
    table(folder / "corpus.tsv", range(1, 5), ("day1", "day2", "day3"))
    config = {"corpus": "corpus.tsv", "systems": SYSTEMS, "test_seconds": [3, 1]}
    snakemake(folder, config, "results/accuracy.tsv")
    return folder


@pytest.fixture
def toy(tmp_path):
    system = f"{{type: encoder, model: {toy_encoder(tmp_path / 'toy.onnx')}}}"
    corpus = table(tmp_path / "corpus.tsv", [1, 2], ["day1"])
    assert enrol(corpus, "--output", tmp_path / "model", "--system", system) == 0
    return tmp_path / "model"


@pytest.mark.parametrize("name", [entry["name"] for entry in SYSTEMS])
def test_any_system_gives_the_workflows_scores_and_takes_and_loses_speakers(study, name, tmp_path):
    model, options = tmp_path / "model", ["--system", name, "--configfile", study / "study.yaml"]
    assert enrol(study / "corpus.tsv", "--output", model, *options) == 0
    stored = Scores.load(study / f"results/conditions/{name}/dis0/dis0/scores.npz").total[0]
    before = scores_of(Identifier.load(model))
    np.testing.assert_allclose(list(before.values()), stored, atol=0.01 * stored.std())

    more = table(tmp_path / "more.tsv", [8])
    assert enrol(more, "--output", model, "--add", "--remove", "voice03") == 0
    changed = Identifier.load(model)
    assert changed.speakers == ["voice01", "voice02", "voice04", "voice08"]
    if name != "plm-pp":  # which needs minutes of speech
        assert changed.identify(new_speech(8), closed_set=True).speaker == "voice08"
    if name not in ("learnt", "given"):  # a fusion's scores are relative to those enrolled
        assert scores_of(changed)["voice02"] == pytest.approx(before["voice02"], rel=1e-4)


@pytest.mark.parametrize(
    "system",
    [
        "phone-hmm",
        "{type: plm-score, recognisers: [de]}",
        "{type: plm-adapted, recognisers: [de], copies: 1}",
        "{type: Fusion, of: [GMM, {type: plm-pp, recognisers: de}]}",
        "[{name: g, type: gmm, components: 2}, {type: fusion, of: [g, gmm]}]",
    ],
)
def test_a_saved_model_gives_the_same_answers(system, tmp_path):
    fresh = Identifier.enrol(table(tmp_path / "corpus.tsv", [1, 2], ["day1"]), system=system)
    fresh.save(tmp_path / "model")
    opened = Identifier.load(tmp_path / "model")
    assert scores_of(opened) == scores_of(fresh)
    assert opened.verify("voice01", TRIAL) == fresh.verify("voice01", TRIAL)


@pytest.mark.parametrize(
    ("system", "message"),
    [
        ("robsut", "Did you mean 'robust'"),
        ("{type: gmm, component: 3}", "Did you mean 'components'"),
        ("{type:gmm}", "space after each colon"),
        ("type: encoder, model: x.onnx", "is not YAML"),
        ("{type: encoder, model: absent.onnx}", "nothing at"),
        ("{type: vectors, file: x.scp}", "cannot be had for a new recording"),
        ("{type: fusion, of: [gmm, gmm]}", "each member once"),
        ("{type: fusion, of: [gmm, campp]}", "no system 'campp'"),
        ("{type: fusion, of: [gmm, robust], weights: [1]}", "give 2 `weights`"),
        ("3", "Config"),
    ],
)
def test_a_bad_system_is_refused_before_any_audio_is_read(system, message, tmp_path, capsys):
    assert enrol(tmp_path / "absent.tsv", "--output", tmp_path / "model", "--system", system) == 1
    assert message in capsys.readouterr().err


def test_only_the_default_system_says_what_an_encoder_would_add(tmp_path, capsys, toy):
    assert "--system encoder" not in capsys.readouterr().err
    assert enrol(tmp_path / "corpus.tsv", "--output", tmp_path / "default") == 0
    assert "--system encoder" in capsys.readouterr().err
    assert enrol(tmp_path / "corpus.tsv", "--output", toy, "--add", "--system", "gmm") == 1


def test_other_weights_are_refused_even_by_a_model_in_use(toy, capsys):
    in_use, weights = Identifier.load(toy), toy.with_name("toy.onnx")
    (system,) = load_arrays(toy)[1]["systems"]
    assert (system["kind"], len(system["digests"][str(weights)])) == ("encoder", 64)
    expected, kept = scores_of(in_use), weights.rename(toy.with_name("kept.onnx"))
    with pytest.raises(InputError, match="not there"):
        Identifier.load(toy)
    toy_encoder(weights, seed=1)
    with pytest.raises(InputError, match="holds other weights"):
        Identifier.load(toy)
    with pytest.raises(InputError, match="no longer holds"):
        in_use.identify(TRIAL)
    assert scores_of(Identifier.load(toy, weights=[kept])) == expected
    assert rows_of(capsys, "verify", toy, "voice01", new_speech(1), "--weights", kept)


def test_a_model_and_its_encoder_can_move_together(toy):
    expected = scores_of(Identifier.load(toy))
    (elsewhere := toy.with_name("elsewhere")).mkdir()
    for path in (toy, toy.with_name("toy.onnx")):
        shutil.move(path, elsewhere)
    assert scores_of(Identifier.load(elsewhere / "model")) == expected


def test_a_model_from_the_hub_is_known_by_its_name_and_digest(tmp_path, monkeypatch):
    name, cache = "hf:owner/name/toy.onnx", tmp_path / "blob"
    toy_encoder(cache)
    monkeypatch.setattr(recipes, "cached", {name: cache}.get)
    corpus = table(tmp_path / "corpus.tsv", [1, 2], ["day1"])
    Identifier.enrol(corpus, system={"type": "encoder", "model": name}).save(tmp_path / "model")
    assert str(cache) not in json.dumps(load_arrays(tmp_path / "model")[1])
    assert Identifier.load(tmp_path / "model").identify(TRIAL, closed_set=True).speaker == "voice01"
    toy_encoder(cache, seed=1)
    with pytest.raises(InputError, match="holds other weights"):
        Identifier.load(tmp_path / "model")


def test_code_never_runs_on_a_model_files_word(tmp_path):
    (tmp_path / "own.py").write_text(
        "import numpy as np\n"
        "def embed(x, rate): return np.log(abs(np.fft.rfft(np.resize(x, (len(x) // 64, 64)))).mean(0))\n"
    )
    (tmp_path / "trap.py").write_text(f"open({str(tmp_path / 'sprung')!r}, 'w')\ndef embed(): ...")
    function, model = f"{tmp_path}/own.py:embed", tmp_path / "model"
    corpus = table(tmp_path / "corpus.tsv", [1, 2], ["day1"])
    fresh = Identifier.enrol(corpus, system={"type": "embedding", "function": function})
    fresh.save(model)
    arrays, header = load_arrays(model)
    save_arrays(model, arrays, yaml.safe_load(json.dumps(header).replace("own.py", "trap.py")))
    with pytest.raises(InputError, match="name it with --function"):
        Identifier.load(model)
    assert scores_of(Identifier.load(model, functions=[function])) == scores_of(fresh)
    assert not (tmp_path / "sprung").exists()


def test_a_damaged_or_newer_model_is_refused(model, tmp_path):
    arrays, header = load_arrays(model)
    save_arrays(tmp_path / "newer", arrays, header | {"version": 3})
    for lost in ("speakers/3", "confidence/bounds", "shares", "design/constants"):
        kept = {name: own for name, own in arrays.items() if lost not in name}
        save_arrays(tmp_path / lost.replace("/", "-"), kept, header)
    save_arrays(tmp_path / "no system", arrays, header | {"systems": []})
    flipped = bytearray(model.read_bytes())
    flipped[len(flipped) // 2] ^= 1
    (tmp_path / "flipped").write_bytes(flipped)
    for path in tmp_path.iterdir():
        with pytest.raises(InputError, match="Upgrade" if path.name == "newer" else "damaged"):
            Identifier.load(path)


def test_a_model_of_format_1_gives_its_scores_whatever_robust_is_now(monkeypatch, tmp_path):
    """The file is never made again: it stands for the models that users have stored."""
    monkeypatch.setattr(robust, "DESIGN", None)
    old = Identifier.load(STORED / "model-1.npz")
    old.add(table(tmp_path / "more.tsv", [8]))
    old.remove("voice08")
    old.save(tmp_path / "again")
    scores = {"voice02": 1.386, "voice04": 0.571, "voice01": -0.273, "voice03": -0.49}
    for identifier in map(Identifier.load, (STORED / "model-1.npz", tmp_path / "again")):
        found = identifier.identify(new_speech(2), closed_set=True)
        assert (found.speaker, dict(found.ranking)) == ("voice02", pytest.approx(scores, abs=0.005))
        claim = identifier.verify("voice02", new_speech(2))
        assert claim.accepted
        assert np.isnan(claim.llr)


def test_a_model_of_format_2_gives_its_scores():
    """It is never made again either. It fuses a toy encoder, `robust`, `gmm` and `plm-pp`."""
    identifier = Identifier.load(STORED / "model-2.npz")
    fused = {"voice01": -0.349, "voice02": 0.708, "voice03": -0.359}
    assert scores_of(identifier, new_speech(2)) == pytest.approx(fused, abs=0.005)
    clip = Clip.from_samples(demo_audio("audio/voice02/day3/1.opus"))
    np.testing.assert_allclose(
        [member.score([clip]).scores[0] for member in identifier.gallery.members],
        [
            [-0.677, 0.925, -0.621],
            [-0.246, 1.487, -0.509],
            [-3617, 2029, -4677],
            [-51.4, -19.7, -45.9],
        ],
        rtol=0.02,
    )
    assert identifier.confidence.threshold(0.01, 3, 3) == pytest.approx(2.4399, abs=1e-3)
    assert [identifier.verify(n, new_speech(2)).accepted for n in fused] == [False, True, False]


def test_a_config_also_says_how_to_read_the_corpus(tmp_path):
    for voice in (1, 2):
        speech = read_audio(new_speech(voice))
        soundfile.write(tmp_path / f"take-v{voice}.wav", np.c_[speech * 0, speech], 16000)
    config = {"systems": ["gmm"], "pattern": "take-{speaker}.wav", "channel": 1, "band": "6khz"}
    (study := tmp_path / "study.yaml").write_text(yaml.safe_dump(config))
    identifier = Identifier.enrol(tmp_path, system="gmm", configfile=study)
    assert (identifier.speakers, identifier.band) == (["v1", "v2"], "6khz")
