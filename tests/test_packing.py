"""What is stored in fewer bits."""

import numpy as np
import pytest
from helpers import demo_audio

from idiophone.evaluation import subsets
from idiophone.evaluation.scores import Scores, best_of, coarse, decide, sum_of
from idiophone.protocol.trials import Utterance, cut_trials
from idiophone.signal.frontend import static_frames
from idiophone.signal.layout import BANDS, is_live
from idiophone.signal.packing import LEVELS, STEPS, pack, rounded, unpack
from idiophone.speech import Clip

VOICE = "audio/voice01/day1/1.opus"


def hard_sounds():
    time = np.arange(8000) / 16000
    yield np.zeros(0)
    yield np.r_[np.zeros(4000), demo_audio(VOICE)[:16000], np.zeros(4000)]
    for gain in (1e-12, 1e10):
        yield gain * demo_audio(VOICE)[:16000]
    for hertz in (1, 70, 3000, 7999):
        yield np.sin(2 * np.pi * hertz * time)
    yield np.arange(8000) % 400 == 0


@pytest.mark.parametrize("band", BANDS)
def test_the_cache_holds_the_very_frames_of_a_clip_in_memory(band):
    for samples in hard_sounds():
        exact = static_frames(samples.astype(np.float32), band)
        stored = unpack(pack(exact))
        assert stored.dtype == np.float32
        np.testing.assert_array_equal(
            stored[is_live(stored)], Clip.from_samples(samples, band).frames()
        )
        np.testing.assert_array_equal(stored, rounded(stored))
        np.testing.assert_array_equal(stored[:, LEVELS], exact[:, LEVELS])
        assert (np.abs(stored - exact) <= STEPS / 2).all()


def test_speech_takes_under_a_third_of_the_bytes_and_keeps_its_variance():
    exact = static_frames(demo_audio(VOICE))
    assert len(pack(exact)) < exact.nbytes / 3
    assert ((rounded(exact) - exact).var(0) < 1e-3 * exact.var(0)).all()


def made_scores(speakers, seed=0, trials=200):
    streams = np.random.default_rng(seed).normal(-40, 8, (3, trials, speakers))
    streams[:, :, 0] += 10
    table = cut_trials([Utterance("u", "0", "", 100 * trials, ["m"], "test")], [1])
    return Scores.of(table, [*map(str, range(speakers))], "abc", streams, {"band": "wideband"})


@pytest.mark.parametrize(("level", "spread"), [(0, 1), (-1e5, 3), (1e-38, 1e-39), (0, 5e37)])
def test_coarse_scores_keep_every_decision(level, spread):
    scores = np.random.default_rng(0).normal(level, spread, (300, 400)).astype(np.float32)
    scores[0], scores[1, :2] = level, scores[1].max()
    stored = coarse(scores, 5)
    np.testing.assert_array_equal(decide(stored), decide(scores))
    exact = scores.astype(float)
    assert (np.abs(stored - exact) <= (exact.max(1, keepdims=True) - exact) / 64).all()


def test_few_speakers_scores_are_exact_and_many_speakers_take_half_the_bytes(tmp_path):
    few, many = made_scores(50), made_scores(300)
    few.save(tmp_path / "few.npz")
    many.save(tmp_path / "many.npz")
    with np.load(tmp_path / "few.npz") as stored:
        np.testing.assert_array_equal(stored["streams"], few.streams)
        np.testing.assert_array_equal(stored["total"], few.total)
    assert (tmp_path / "many.npz").stat().st_size < (many.streams.nbytes + many.total.nbytes) / 2
    with np.load(tmp_path / "many.npz") as stored:
        assert stored["streams"].dtype == stored["total"].dtype == np.float32
        np.testing.assert_allclose(stored["streams"], many.streams, atol=1)
        np.testing.assert_allclose(stored["total"], many.total, atol=0.25)
        streams = Scores.load(tmp_path / "many.npz").streams
        for index in (2, 0, 1, -1):
            np.testing.assert_array_equal(streams[index], stored["streams"][index])


def test_streams_on_disk_combine_as_arrays_do(tmp_path, monkeypatch):
    both = [made_scores(20, seed) for seed in (0, 1)]
    for name, own in zip("ab", both, strict=True):
        own.save(tmp_path / name)
    stored, kept = [Scores.load(tmp_path / name) for name in "ab"], np.arange(200) % 3 > 0
    a, b = (own.streams for own in both)
    np.testing.assert_array_equal([*best_of(stored).where(kept).streams], np.fmax(a, b)[:, kept])
    np.testing.assert_array_equal([*sum_of(stored).streams], a + b)
    monkeypatch.setattr(subsets, "HELD_SCORES", 7000)
    right = subsets.subsets_right([own.streams for own in stored], both[0].truth, [[0, 2], [1]])
    by_hand = np.fmax([a[0] + a[2], a[1]], [b[0] + b[2], b[1]]).argmax(-1) == 0
    np.testing.assert_array_equal(right, by_hand)
