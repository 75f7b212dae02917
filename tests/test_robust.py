"""The robust system, its factor model and its augmentation, on synthetic voices."""

from dataclasses import replace

import librosa
import numpy as np
import pytest
import scipy.signal
from scipy.stats import multivariate_normal, zscore

from idiophone.models.factor_analysis import PRIOR, TILE_CLIPS, TILE_SPEAKERS, FactorModel
from idiophone.models.factor_training import fit_gaussians, fit_loadings, principal_axes
from idiophone.protocol.augmenting import augmented_pieces, copy_counts, derived_voices
from idiophone.signal.augmentation import augmented_samples
from idiophone.signal.denoising import Denoiser
from idiophone.signal.layout import BANDS
from idiophone.speech import Clip
from idiophone.support.errors import InputError
from idiophone.systems.augmented import fair_sample
from idiophone.systems.robust import Robust
from idiophone.systems.robust_views import Constants, Design, View

SYSTEM = Robust(copies=2, components=4, factors=5)


def voice(speaker, seed, seconds=3, band="wideband"):
    """Pulses at the speaker's pitch, through the speaker's resonances in a random order."""
    rng = np.random.default_rng([speaker, seed])
    syllables = []
    for formant in rng.choice([500, 900, 1500], 5 * seconds):
        source = (np.arange(3200) % (160 - 35 * speaker) == 0) + rng.normal(0, 0.01, 3200)
        resonance = scipy.signal.iirpeak(formant * (1 + 0.3 * speaker), 5, fs=16000)
        syllables.append(scipy.signal.lfilter(*resonance, source) * np.hamming(3200))
    return Clip.from_samples(np.concatenate(syllables), band)


def corpus(band="wideband"):
    return {name: [voice(i, seed, band=band) for seed in (0, 1)] for i, name in enumerate("abc")}


@pytest.fixture(scope="module")
def trained():
    return SYSTEM.train(corpus())


def test_score_matches_the_joint_gaussian_of_all_frames():
    rng = np.random.default_rng(0)
    loadings, shifts = rng.normal(size=(2, 3, 2)), rng.normal(size=(4, 2, 3))
    owners, y = np.array([0, 1, 1, 0, 1]), rng.normal(size=(5, 3))
    whiteners = np.array([np.eye(3)] * 2)
    means, variances = np.array([[0.0], [20.0]]), np.ones((2, 1))
    model = FactorModel(np.full(2, 0.5), means, variances, np.zeros((2, 3)), whiteners, loadings)
    scores = model.scorer(shifts)(model.gather(means[None, owners], y[None]))[0]

    stacked = loadings[owners].reshape(15, 2)
    density = multivariate_normal(cov=np.eye(15) + stacked @ stacked.T / PRIOR).logpdf
    sizes = np.linspace(-3, 3, 6001)
    for score, shift in zip(scores, shifts, strict=True):
        ratios = density(y.ravel() - np.outer(sizes, shift[owners])) - density(y.ravel())
        expected = np.sign(sizes[ratios.argmax()]) * np.sqrt(2 * ratios.max() / 5)
        assert score == pytest.approx(expected, abs=1e-3)


def test_many_speakers_and_clips_score_as_the_equations_say():
    """There are more of each than one tile holds."""
    rng, unused = np.random.default_rng(0), [np.ones((3, 1))] * 2
    loadings, shifts = rng.normal(size=(3, 4, 5)), rng.normal(size=(TILE_SPEAKERS + 7, 3, 4))
    model = FactorModel(np.ones(3), *unused, np.zeros((3, 4)), np.array([np.eye(4)] * 3), loadings)
    gathered = rng.uniform(0.5, 9, (TILE_CLIPS + 3, 3, 5)).astype(np.float32)
    u, m = loadings.reshape(12, 5), shifts.reshape(-1, 12)
    for scores, own in zip(model.scorer(shifts)(gathered), gathered, strict=True):
        n, f = own[:, 0].repeat(4), own[:, 1:].ravel()
        precision = np.linalg.inv(np.diag(1 / n) + u @ u.T / PRIOR)  # of the clip's means
        expected = m @ precision @ (f / n) / np.sqrt((m @ precision * m).sum(1) * own[:, 0].sum())
        np.testing.assert_allclose(scores, expected, atol=1e-4)


def test_principal_axes_match_the_covariance():
    rng = np.random.default_rng(0)
    rows = (rng.normal(size=(200, 3)) @ rng.normal(size=(3, 20))).astype(np.float32)
    axes = principal_axes(rows, 5, rng)
    np.testing.assert_allclose(axes @ axes.T, rows.T @ rows / 200, atol=1e-2)


def test_loadings_find_what_varies_within_speakers_not_between_them():
    rng = np.random.default_rng(0)
    speakers = [
        [rng.normal([rng.normal(), place, 0], 1, (200, 3)).astype(np.float32) for _ in range(40)]
        for place in (-2, 2)
    ]
    frames = np.reshape(speakers, (-1, 3))
    model = fit_gaussians(frames, frames, 1, rng)
    model = fit_loadings(model, [model.gather(y, y) for y in map(np.array, speakers)], 1, rng)
    direction = model.loadings[0, :, 0] @ np.linalg.inv(model.whiteners[0])
    assert abs(direction[0]) > 0.99 * np.linalg.norm(direction)


def test_copies_are_repeatable_and_the_same_as_audio_and_as_pieces():
    audio = augmented_samples(voice(0, 0), 2)
    assert audio.shape == (2, 48000)
    assert not np.allclose(audio[0], audio[1])
    parts = [[piece.samples() for piece in own] for own in augmented_pieces(voice(0, 0), 3)]
    np.testing.assert_array_equal(audio, np.hstack(parts)[:2])


@pytest.mark.parametrize(("clips", "each"), [(24, {5}), (32, {3, 4}), (480, {0, 3})])
def test_much_speech_gets_no_more_copies_in_all(clips, each):
    counts = copy_counts([Clip.from_samples(np.zeros(160_000))] * clips, 5)
    assert (sum(counts), set(counts)) == (120, each)


def test_a_derived_voice_has_another_pitch():
    tone = Clip.from_samples(np.sin(np.arange(32000) * 2 * np.pi * 1000 / 16000))
    sounds = [clip.samples() for (clip,) in derived_voices([[tone]], 9)]
    pitches = [np.abs(np.fft.rfft(sound, 16000)).argmax() for sound in sounds]
    assert pitches == pytest.approx([812.5, 1225, 900, 1112.5], abs=1)


@pytest.mark.parametrize("band", ["wideband", "narrowband"])
def test_denoising_by_hand_on_flat_spectra(band):
    """Powers 1, 1, 1, 1 and 96 have noise 1 and mean 20. Subtracting twice the noise leaves 94."""
    root = np.sqrt(BANDS[band].mel_bands)
    cepstra = np.zeros((5, 41), np.float32)
    cepstra[:, 0] = root * np.log([1, 1, 1, 1, 96])
    found = Denoiser().denoised(cepstra, band)
    expected = (np.array([0, 0, 0, 0, 94]) + 20 * 10**-1.5) / 96
    np.testing.assert_allclose(np.exp(found[:, 0] / root), expected, rtol=1e-4)
    np.testing.assert_allclose(found[:, 1:], 0, atol=1e-4)


def test_a_view_holds_cepstra_slopes_and_context():
    steps = np.random.default_rng(0).integers(-999, 999, (2, 30, 41), np.int16)
    (guide,), (features,) = Design().observe("denoised", steps[:, None])
    x, times = steps[1] / 256, np.arange(30)
    slopes = librosa.feature.delta(x, width=5, axis=0, mode="nearest")
    around = [x[np.clip(times + step, 0, 29), :10] for step in (-6, 6)]
    np.testing.assert_allclose(features, np.hstack([x, slopes[:, :20], *around]), atol=1e-5)
    np.testing.assert_allclose(guide, zscore(np.hstack([x[:, :20], slopes[:, :4]])), atol=1e-4)


def test_the_background_sample_is_shared_evenly():
    many, few = [voice(0, seed, 1) for seed in range(8)], [voice(1, 0, 1)]
    assert sorted(fair_sample([many, few], 3), key=len) == [few, [many[2], many[6]]]


def test_the_background_takes_several_clips_each_from_some_of_very_many_speakers(monkeypatch):
    monkeypatch.setattr("idiophone.systems.augmented.MOST_VOICES", 2)
    speakers = [[voice(i % 3, i, 1)] * 4 for i in range(6)]
    assert [*map(len, fair_sample(speakers, 6))] == [3, 3]


@pytest.mark.parametrize("band", ["wideband", "narrowband"])
def test_identifies_new_clips(band):
    scores = SYSTEM.score(*SYSTEM.train(corpus(band)), [voice(i, 9, 2, band) for i in range(3)])
    assert scores[0].argmax(1).tolist() == [0, 1, 2]


def test_names_order_and_late_enrolment_change_nothing(trained):
    background = SYSTEM.background(dict(zip("xyz", reversed(corpus().values()), strict=True)))
    np.testing.assert_equal(background, trained[0])
    np.testing.assert_equal(SYSTEM.enrol(background, corpus()["b"]), trained[1][1])


@pytest.mark.parametrize("threads", ["1", "3"])
def test_threads_and_shards_change_no_bit_when_the_background_is_a_sample(monkeypatch, threads):
    """The background takes some of the clips, and fewer copies of them than their speakers do."""
    monkeypatch.setattr("idiophone.systems.augmented.BACKGROUND_PIECES", 30)
    monkeypatch.setattr("idiophone.systems.augmented.BLOCK_CLIPS", 2)
    system, clips = replace(SYSTEM, copies=5), [voice(i % 3, 9, 1 + i % 2) for i in range(5)]
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    together = system.train(corpus())
    scores = system.score(*together, clips)
    monkeypatch.setenv("OMP_NUM_THREADS", threads)
    background = system.background(corpus())
    apart = background, [system.enrol(background, own) for own in corpus().values()]
    np.testing.assert_equal(apart, together)
    np.testing.assert_array_equal(system.score(*apart, clips), scores)


def test_rounding_errors_in_the_audio_hardly_move_the_scores(trained):
    rng, clips = np.random.default_rng(0), [voice(i, 9) for i in range(3)]
    speakers = {
        name: [Clip.from_samples(c.samples() * rng.normal(1, 1e-6, 48000)) for c in own]
        for name, own in corpus().items()
    }
    again = SYSTEM.score(*SYSTEM.train(speakers), clips)
    np.testing.assert_allclose(again, SYSTEM.score(*trained, clips), atol=0.01)


@pytest.mark.parametrize(
    "view",
    [
        View(1, False, 13, 13, cepstra=99),
        View(1, False, 13, 30),
        View(1, False, 13, 13, context_frames=-9),
    ],
)
def test_a_view_beyond_the_frame_is_refused(view):
    with pytest.raises(ValueError, match="does not hold"):
        Design.from_arrays(Design({"a": view}).to_arrays())


def test_a_background_keeps_the_constants_that_it_was_made_with(trained, monkeypatch):
    clips = [voice(i, 9) for i in range(3)]
    before = SYSTEM.score(*trained, clips)
    views = {"new": View(1, True, 9, 2, 20, 5, 3, 2)}
    other = Design(views, Denoiser(60, 0.3, 1, 20), Constants(1 / 64, 4, 0.5, 0.5, 0))
    monkeypatch.setattr("idiophone.systems.robust.DESIGN", other)
    np.testing.assert_array_equal(SYSTEM.score(*trained, clips), before)
    np.testing.assert_equal(SYSTEM.enrol(trained[0], corpus()["b"]), trained[1][1])
    assert Design.from_arrays(SYSTEM.background(corpus())) == other


def test_a_score_depends_on_its_clip_and_speaker_alone(trained):
    background, speakers = trained
    clips = [voice(i, 9) for i in range(3)]
    alone = SYSTEM.score(background, speakers[2:], [Clip.from_samples(clips[1].samples() / 8)])
    assert alone.item() == pytest.approx(SYSTEM.score(*trained, clips)[0, 1, 2], abs=1e-3)


def test_digital_silence(trained):
    silence = Clip.from_samples(np.zeros(16000))
    assert not SYSTEM.score(*trained, [silence]).any()
    assert not SYSTEM.score(trained[0], [SYSTEM.enrol(trained[0], [silence])], [voice(0, 0)]).any()
    with pytest.raises(InputError, match="digital silence"):
        SYSTEM.train({"a": [silence]})


@pytest.mark.parametrize("copies", [0, 5])
def test_default_sizes_with_one_second_each(copies):
    system, clips = Robust(copies=copies), [voice(i, 0, 1) for i in range(2)]
    scores = system.score(*system.train({"a": clips[:1], "b": clips[1:]}), clips)[0]
    assert np.isfinite(scores).all()
    assert scores.argmax(1).tolist() == [0, 1]
