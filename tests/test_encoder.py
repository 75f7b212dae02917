"""Encoders: the front end against kaldi-native-fbank, and models built here or pretrained."""

import hashlib
import subprocess
import sys
from dataclasses import replace

import kaldi_native_fbank
import numpy as np
import onnx
import pytest
from helpers import demo_audio, demo_rows
from onnx import TensorProto, helper, numpy_helper

from idiophone.extractors import encoder as encoder_module
from idiophone.extractors import hub, onnx_files
from idiophone.extractors.embedding import FunctionEmbedding
from idiophone.extractors.encoder import Encoder
from idiophone.extractors.front_ends import FRONT_ENDS
from idiophone.signal.audio import read_audio, resample
from idiophone.signal.filter_banks import filter_banks
from idiophone.speech import Clip
from idiophone.support.errors import InputError
from idiophone.support.plugins import from_recipe, recipe_of

node = helper.make_node
WEIGHTS = np.random.default_rng(0).standard_normal((80, 16)).astype(np.float32)
SHERPA = {"framework": "3d-speaker", "sample_rate": "16000", "normalize_samples": "1"}
SHERPA |= {"feature_normalize_type": "global-mean", "output_dim": "16", "language": "none"}
POOLING = [
    node("MatMul", ["x", "w"], ["projected"]),
    node("Relu", ["projected"], ["active"]),
    node("ReduceMean", ["active"], ["embs"], axes=[1], keepdims=0),
]


def floats(name, shape=None):
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)


def save_model(path, metadata=SHERPA, nodes=POOLING, shape=("B", "T", 80), **parts):
    """By default the mean over frames of relu(x @ WEIGHTS), which `by_hand` repeats."""
    weights = parts.get("weights", {"w": WEIGHTS})
    graph = helper.make_graph(
        nodes,
        "test",
        parts.get("inputs", [floats("x", shape)]),
        [floats(name) for name in parts.get("outputs", ["embs"])],
        [*(numpy_helper.from_array(v, k) for k, v in weights.items()), *parts.get("tensors", [])],
        sparse_initializer=parts.get("sparse"),
    )
    opsets = [helper.make_opsetid(*o) for o in (("", 17), ("own", 1), ("com.microsoft", 1))]
    model = helper.make_model(
        graph, opset_imports=opsets, ir_version=9, functions=parts.get("functions", [])
    )
    helper.set_model_props(model, metadata)
    path.write_bytes(model.SerializeToString())
    return str(path)


def kaldi_banks(samples, window, rate=16000):
    options = kaldi_native_fbank.FbankOptions()
    options.mel_opts.num_bins = 80
    options.frame_opts.dither, options.frame_opts.window_type = 0, window
    options.frame_opts.samp_freq = rate
    banks = kaldi_native_fbank.OnlineFbank(options)
    banks.accept_waveform(rate, samples)
    banks.input_finished()
    return np.array([banks.get_frame(i) for i in range(banks.num_frames_ready)])


def unit(vector):
    return vector / np.linalg.norm(vector)


def by_hand(samples, window="povey", scale=1, rate=16000):
    frames = kaldi_banks(samples * scale, window, rate)
    return unit(np.maximum((frames - frames.mean(0)) @ WEIGHTS, 0).mean(0))


def embed(encoder, samples):
    return encoder.extract(Clip.from_samples(samples))


@pytest.fixture(scope="module")
def speech():
    """Three seconds without digital silence, quiet enough to reach the filter banks' floor."""
    samples = 0.02 * Clip.from_samples(demo_audio(demo_rows()[0]["path"])).samples()
    samples = np.resize(samples, 48_000)
    return samples + 1e-5 * np.random.default_rng(0).standard_normal(48_000, np.float32)


@pytest.fixture
def model(tmp_path):
    return save_model(tmp_path / "model.onnx")


@pytest.mark.parametrize("rate", [8000, 16000, 22050, 48000])
@pytest.mark.parametrize(("window", "scale"), [("hamming", 32768), ("povey", 1)])
def test_filter_banks_equal_kaldi_native_fbank(speech, window, scale, rate):
    rng = np.random.default_rng(1)
    noise = 0.3 + 0.1 * rng.standard_normal(30_000, np.float32)
    lengths = [rate // 40, rate // 40 + rate // 100, *rng.integers(1200, 30_000, 5)]
    for samples in (speech, np.zeros(2000, np.float32), *(noise[:n] for n in lengths)):
        ours, theirs = (
            filter_banks(samples * scale, rate, window),
            kaldi_banks(samples * scale, window, rate),
        )
        assert ours.shape == theirs.shape and ours.dtype == np.float32
        # Its FFT is in single precision, which shows in a band far below the frame's loudest.
        assert np.abs(ours - theirs).max() < 1e-2 and np.abs(ours - theirs).mean() < 1e-4


@pytest.mark.parametrize(
    ("metadata", "asked", "recipe"),
    [
        (SHERPA, None, ("povey", 1)),
        (SHERPA, "3d-speaker", ("povey", 1)),
        (SHERPA | {"normalize_samples": "0"}, None, ("povey", 32768)),
        ({"framework": "wespeaker", "normalize_samples": "0"}, None, ("hamming", 32768)),
        ({}, "wespeaker", ("hamming", 32768)),
        ({"framework": "pytorch"}, "3d-speaker", ("povey", 1)),
    ],
)
def test_each_family_follows_its_makers_recipe(tmp_path, speech, metadata, asked, recipe):
    encoder = Encoder(model=save_model(tmp_path / "m.onnx", metadata), front_end=asked)
    vector = embed(from_recipe(recipe_of(encoder)), speech)
    assert vector.dtype == np.float32
    np.testing.assert_allclose(vector, by_hand(speech, *recipe), atol=2e-5)
    for other in {("povey", 1), ("povey", 32768), ("hamming", 32768)} - {recipe}:
        assert np.abs(vector - by_hand(speech, *other)).max() > 1e-3


def test_a_model_gets_its_own_sample_rate(tmp_path, speech):
    encoder = Encoder(model=save_model(tmp_path / "m.onnx", SHERPA | {"sample_rate": "8000"}))
    expected = by_hand(resample(speech, 16000, 8000), rate=8000)
    np.testing.assert_allclose(embed(encoder, speech), expected, atol=2e-5)


def test_a_waveform_model_gets_the_samples(tmp_path, speech):
    nodes = [
        node("ReduceMax", ["x"], ["top"], axes=[1]),
        node("ReduceL1", ["x"], ["sum"], axes=[1]),
        node("Cos", ["sum"], ["logits"]),
        node("Concat", ["top", "logits"], ["embedding"], axis=1),
    ]
    path = save_model(tmp_path / "m.onnx", {}, nodes, ("B", "N"), outputs=["logits", "embedding"])
    expected = unit(np.array([speech.max(), np.cos(np.abs(speech).sum(dtype=float))]))
    np.testing.assert_allclose(
        embed(Encoder(model=path, front_end="waveform"), speech), expected, atol=1e-4
    )


def sherpa_pair(path, samples):
    """sherpa-onnx's embedding, and ours with its options: padded edges, and bands to 7,600 Hz."""
    network = encoder_module.Network(path, None, gpu=False)  # first: it turns telemetry off
    import sherpa_onnx

    peer = sherpa_onnx.SpeakerEmbeddingExtractor(sherpa_onnx.SpeakerEmbeddingExtractorConfig(path))
    stream = peer.create_stream()
    stream.accept_waveform(16000, samples)
    stream.input_finished()
    network.front_end = replace(network.front_end, high_hz=7600)
    return unit(np.array(peer.compute(stream))), network.embed([np.pad(samples, 120, "symmetric")])[
        0
    ]


@pytest.mark.parametrize("normalised", ["0", "1"])
def test_equal_to_sherpa_onnx_under_its_options(tmp_path, speech, normalised):
    path = save_model(tmp_path / "m.onnx", SHERPA | {"normalize_samples": normalised})
    np.testing.assert_allclose(*sherpa_pair(path, speech), atol=2e-5)


def test_campplus_equals_its_makers_recipe_and_sherpa_onnx(data):
    path = str(data / "encoders/campplus.onnx")
    clip = Clip.from_samples(read_audio(min((data / "aligned").rglob("*.flac")))).shortened(300)
    frames = kaldi_banks(clip.samples(), "povey")
    session = onnx_files.open_session(path, onnx_files.read_model(path), gpu=False)
    makers = session.run(None, {"feats": (frames - frames.mean(0))[None]})[0][0]
    encoder = Encoder(model=path)
    np.testing.assert_allclose(encoder.extract(clip), unit(makers), atol=5e-5)
    np.testing.assert_allclose(*sherpa_pair(path, clip.samples()), atol=5e-5)
    for vector in encoder.extract_all([clip.shortened(n) for n in (1, 2, 3, 4, 5, 10)]):
        assert np.linalg.norm(vector) == pytest.approx(1)


def test_digital_silence_is_left_out(model, speech):
    encoder, silence = Encoder(model=model), np.zeros(16_000, np.float32)
    assert embed(encoder, silence).shape == embed(encoder, speech[:100]).shape == (0,)
    assert embed(encoder, silence).dtype == np.float32
    padded = embed(encoder, np.concatenate([speech, silence]))
    np.testing.assert_allclose(padded, by_hand(speech[:-160]), atol=2e-5)


@pytest.mark.parametrize("fault", ["an error", "not a number"])
def test_a_clip_too_short_for_the_model_is_repeated(tmp_path, speech, fault):
    """Both models need 15 frames, and a tenth of a second has 8."""
    weights = {"w": WEIGHTS, "at": np.array(14), "zero": np.float32(0)}
    needs = [node("Gather", ["x", "at"], ["part"], axis=1), node("ReduceMean", ["part"], ["any"])]
    if fault == "not a number":
        needs = [
            node("Shape", ["x"], ["frames"], start=1, end=2),
            node("Sub", ["frames", "at"], ["spare"]),
            node("Cast", ["spare"], ["real"], to=TensorProto.FLOAT),
            node("Log", ["real"], ["any"]),
        ]
    nodes = [
        *POOLING,
        *needs,
        node("Mul", ["any", "zero"], ["nil"]),
        node("Add", ["embs", "nil"], ["y"]),
    ]
    encoder = Encoder(
        model=save_model(tmp_path / "m.onnx", nodes=nodes, weights=weights, outputs=["y"])
    )
    short, enough = speech[8000:9600], speech[8000:11_200]
    np.testing.assert_allclose(embed(encoder, short), by_hand(np.tile(short, 2)), atol=2e-5)
    np.testing.assert_allclose(embed(encoder, enough), by_hand(enough), atol=2e-5)
    assert np.linalg.norm(embed(encoder, short[:160])) == pytest.approx(1)


def test_a_model_that_fails_on_long_audio_says_so(tmp_path, speech):
    nodes = [
        *POOLING,
        node("Shape", ["x"], ["frames"], start=1, end=2),
        node("Gather", ["table", "frames"], ["gain"]),
        node("Mul", ["embs", "gain"], ["y"]),
    ]
    weights = {"w": WEIGHTS, "table": np.ones(280, np.float32)}
    path = save_model(tmp_path / "m.onnx", nodes=nodes, weights=weights, outputs=["y"])
    with pytest.raises(InputError, match="fails on 3 s of audio"):
        embed(Encoder(model=path), speech)


def test_a_long_clip_is_the_mean_of_its_pieces(model, speech, monkeypatch):
    monkeypatch.setitem(
        FRONT_ENDS, "3d-speaker", replace(FRONT_ENDS["3d-speaker"], longest_seconds=2)
    )
    expected = unit(by_hand(speech[:24_000]) + by_hand(speech[24_000:]))
    np.testing.assert_allclose(embed(Encoder(model=model), speech), expected, atol=2e-5)
    np.testing.assert_allclose(
        embed(Encoder(model=model), speech[:32_000]), by_hand(speech[:32_000]), atol=2e-5
    )


@pytest.mark.parametrize("batch_axis", ["B", 1])
def test_batches_give_what_single_clips_give(tmp_path, speech, monkeypatch, batch_axis):
    encoder = Encoder(model=save_model(tmp_path / "m.onnx", shape=(batch_axis, "T", 80)))
    spans = [(0, 100), (50, 100), (10, 30), (0, 0), (200, 100), (90, 30), (7, 200), (3, 100)]
    clips = [Clip.from_samples(speech[160 * a : 160 * (a + n)]) for a, n in spans]
    network, sizes = encoder._network(gpu=True), []
    monkeypatch.setattr(network, "batch_seconds", 0)
    run = network._run
    monkeypatch.setattr(network, "_run", lambda pieces: sizes.append(len(pieces)) or run(pieces))
    singly = encoder.extract_all(clips)
    assert sizes == [1] * 7
    network.batch_seconds = 4
    for ours, expected in zip(encoder.extract_all(clips), singly, strict=True):
        np.testing.assert_allclose(ours, expected, atol=1e-6)
    assert max(sizes) == 3


def test_a_model_that_mixes_the_clips_of_a_batch_is_found_out(tmp_path, model):
    nodes = [
        node("DynamicQuantizeLinear", ["feats"], ["bytes", "scale", "zero"]),
        node("DequantizeLinear", ["bytes", "scale", "zero"], ["x"]),
        *POOLING,
    ]
    quantised = save_model(tmp_path / "q.onnx", nodes=nodes, inputs=[floats("feats")])
    assert encoder_module.Network(model, None, gpu=False).keeps_clips_apart()
    assert not encoder_module.Network(quantised, None, gpu=False).keeps_clips_apart()


def test_other_extractors_take_clips_one_by_one(tmp_path, speech):
    (tmp_path / "f.py").write_text("def f(samples, rate):\n    return [len(samples), 640]\n")
    clips = [Clip.from_samples(speech[:n]) for n in (480, 640)]
    vectors = FunctionEmbedding(function=f"{tmp_path}/f.py:f").extract_all(clips)
    np.testing.assert_allclose(vectors, [[0.6, 0.8], [0.5**0.5] * 2], rtol=1e-6)


def test_replaced_weights_change_the_key_and_the_answer(tmp_path, model, speech):
    encoder = Encoder(model=model)
    key, vector = encoder.key(), embed(encoder, speech)
    save_model(tmp_path / "model.onnx", weights={"w": WEIGHTS[:, ::-1]})
    assert encoder.key() != key
    np.testing.assert_allclose(embed(encoder, speech), vector[::-1], atol=1e-6)


def test_description(tmp_path, model, monkeypatch):
    assert Encoder(model=model).describe() == {
        "name": "model.onnx",
        "sha256": hashlib.sha256((tmp_path / "model.onnx").read_bytes()).hexdigest(),
        "licence": "not stated",
        "front_end": "3d-speaker: samples in ±1 at 16,000 Hz, 80 Kaldi filter banks, Povey window, "
        "mean removed",
    }
    licensed = save_model(tmp_path / "a.onnx", SHERPA | {"license": "MIT"})
    assert Encoder(model=licensed).describe()["licence"] == "MIT"
    bare = save_model(tmp_path / "b.onnx", {})
    sha256 = hashlib.sha256((tmp_path / "b.onnx").read_bytes()).hexdigest()
    monkeypatch.setitem(hub.KNOWN_MODELS, sha256, *hub.KNOWN_MODELS.values())
    known = Encoder(model=bare).describe()
    assert (known["name"], known["licence"]) == (
        "Wespeaker/wespeaker-voxceleb-resnet34-LM",
        "CC BY 4.0",
    )
    assert known["front_end"].startswith("wespeaker: samples in ±32,768")


IDS = helper.make_tensor_value_info("ids", TensorProto.INT64, ["B", "T"])
POOLED_BY_BAND = [node("ReduceMax", ["x"], ["embs"], axes=[2], keepdims=0)]


@pytest.mark.parametrize(
    ("model_parts", "asked", "message"),
    [
        ({"metadata": {}}, None, "Set `front_end`.*wespeaker, 3d-speaker, waveform"),
        ({"metadata": {"framework": "other"}}, None, "comes from 'other'.*Set `front_end`"),
        ({"metadata": {}}, "wespeeker", "Did you mean 'wespeaker'"),
        ({}, "wespeaker", "is a '3d-speaker' model, not 'wespeaker'"),
        ({"metadata": {"framework": "nemo"}}, "wespeaker", "'nemo' model.*type: vectors"),
        ({"metadata": {"framework": "nemo"}, "inputs": [floats("x"), IDS]}, None, "'nemo' model"),
        ({"metadata": SHERPA | {"feature_normalize_type": "per_feature"}}, None, "'per_feature'"),
        ({"metadata": SHERPA | {"sample_rate": "16k"}}, None, "sample_rate '16k'"),
        ({"metadata": SHERPA | {"normalize_samples": "yes"}}, None, "normalize_samples 'yes'"),
        ({"metadata": {}, "inputs": [floats("x"), IDS]}, None, r"not a speaker.*tensor\(int64\)"),
        ({"metadata": {}}, "waveform", "it takes B × T × 80.*batch × samples"),
        ({"shape": ("B", 200, 80)}, None, "it takes B × 200 × 80.*of any length"),
        ({"shape": ("B", 80, "T"), "nodes": POOLED_BY_BAND}, None, "it takes B × 80 × T"),
        ({"outputs": ["active"]}, None, "one vector of a fixed size"),
        ({"nodes": POOLED_BY_BAND}, None, "one vector of a fixed size"),
        ({"weights": {"w": WEIGHTS[:, :1]}}, None, "one vector of a fixed size"),
        ({"outputs": ["active", "projected"]}, None, "several outputs"),
        ({"weights": {"w": WEIGHTS * 0}}, None, "constant or not a number"),
        ({"weights": {"w": WEIGHTS * np.inf}}, None, "constant or not a number"),
        ({"shape": ("B", "T", "F"), "weights": {"w": WEIGHTS[:40]}}, None, "fails on a test sound"),
        ({"nodes": [node("Unheard", ["x"], ["embs"])]}, None, "onnxruntime can load.*Unheard"),
    ],
)
def test_unusable_models_are_refused(tmp_path, capfd, model_parts, asked, message):
    with pytest.raises(InputError, match=f"(?s){message}"):
        Encoder(model=save_model(tmp_path / "m.onnx", **model_parts), front_end=asked).check()
    assert capfd.readouterr().out == ""


def test_damaged_files_are_refused(tmp_path, model):
    whole, rng = (tmp_path / "model.onnx").read_bytes(), np.random.default_rng(0)
    contents = [b"", b"version https://git-lfs.github.com/spec/v1\n", b"PK\3\4" + whole, b"<html>"]
    contents += [whole[:n] for n in rng.integers(1, 5000, 20)] + [rng.bytes(99) for _ in range(20)]
    for index, content in enumerate(contents):
        (path := tmp_path / f"{index}.onnx").write_bytes(content)
        with pytest.raises(InputError, match="is damaged or is not"):
            Encoder(model=str(path)).check()
    for path in (tmp_path / "absent.onnx", tmp_path):
        with pytest.raises(InputError, match="There is no model file"):
            Encoder(model=str(path)).check()


def outside(name="w"):
    tensor = TensorProto(name=name, data_type=TensorProto.FLOAT, dims=WEIGHTS.shape)
    tensor.data_location = TensorProto.EXTERNAL
    tensor.external_data.add(key="location", value="weights.bin")
    return tensor


def function(nodes, domain="own", name="Weights"):
    return helper.make_function(domain, name, [], ["w"], nodes, [helper.make_opsetid("", 17)])


CONSTANT = node("Constant", [], ["w"], value=outside())
BRANCH = helper.make_graph([CONSTANT], "branch", [], [floats("w")])
SPARSE = helper.make_sparse_tensor(outside(), numpy_helper.from_array(np.arange(1280)), [80, 16])
OWN = node("Weights", [], ["w"], domain="own")


@pytest.mark.parametrize(
    ("first", "model_parts"),
    [
        ([], {"tensors": [outside()]}),
        ([], {"sparse": [SPARSE]}),
        ([CONSTANT], {}),
        ([node("Constant", [], ["w"], sparse_value=SPARSE)], {}),
        ([node("If", ["x"], ["w"], then_branch=BRANCH, else_branch=BRANCH)], {}),
        ([OWN], {"functions": [function([CONSTANT])]}),
    ],
)
def test_a_model_cannot_name_other_files(tmp_path, monkeypatch, first, model_parts):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "weights.bin").write_bytes(WEIGHTS.tobytes())
    path = save_model(tmp_path / "m.onnx", nodes=first + POOLING, weights={}, **model_parts)
    with pytest.raises(InputError, match="keeps weights in other files"):
        Encoder(model=path).check()


def test_the_search_covers_every_place_that_onnx_allows():
    def leads_there(message, seen=()):
        inner = [f.message_type for f in message.fields if f.message_type not in (None, *seen)]
        return message.name == "TensorProto" or any(leads_there(m, (*seen, m)) for m in inner)

    for name, fields in onnx_files.NESTING.items():
        assert fields == {
            f.number: f.message_type.name.removesuffix("Proto")
            for f in getattr(onnx, f"{name}Proto").DESCRIPTOR.fields
            if f.message_type and leads_there(f.message_type)
        }


def test_only_standard_operators_and_the_models_own_functions_run(tmp_path, speech):
    constant = node("Constant", [], ["w"], value=numpy_helper.from_array(WEIGHTS))
    parts = {"nodes": [OWN, *POOLING], "weights": {}, "functions": [function([constant])]}
    encoder = Encoder(model=save_model(tmp_path / "own.onnx", **parts))
    np.testing.assert_allclose(embed(encoder, speech), by_hand(speech), atol=2e-5)
    parts["nodes"][0] = node("EPContext", [], ["w"], domain="com.microsoft")
    for functions in ([], [function([constant], "com.microsoft", "EPContext")]):
        with pytest.raises(InputError, match=r"operators from 'com\.microsoft'"):
            Encoder(
                model=save_model(tmp_path / "m.onnx", **parts | {"functions": functions})
            ).check()


@pytest.mark.parametrize(("setting", "threads"), [("1", 1), ("2", 2), ("0", 1), ("64", 4)])
def test_a_lone_clip_gets_the_cores_and_the_same_vector(
    model, speech, monkeypatch, setting, threads
):
    monkeypatch.setenv("OMP_NUM_THREADS", setting)
    network = encoder_module.Network(model, None, gpu=False)
    np.testing.assert_allclose(network.embed([speech])[0], by_hand(speech), atol=2e-5)
    assert network.session.get_session_options().intra_op_num_threads == 1
    assert network.spread_session.get_session_options().intra_op_num_threads == threads


def test_importing_is_light():
    code = "import sys, idiophone.extractors.encoder; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"onnxruntime", "onnx", "huggingface_hub", "librosa", "scipy"} & {*loaded}
