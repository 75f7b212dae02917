"""Thresholds and likelihood ratios, against normal scores whose truth is known, and `verify`."""

from dataclasses import replace

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import norm
from voices import STORED, new_speech, rows_of

from idiophone import Identifier, InputError
from idiophone.evaluation.verification import cllr
from idiophone.identify.learning import (
    LONG_MARGIN,
    UNSEEN,
    USUAL,
    Strangers,
    fusion_shares,
    learn_confidence,
)
from idiophone.identify.rehearsal import Rehearsal
from idiophone.signal.clarity import clarity


def rehearsal(speakers=40, gap=4.0, across=True, seed=0):
    """Strangers' evidence is standard normal, and the right speaker's is `gap` higher."""
    grid = np.meshgrid(range(speakers), [False, True], [3.0, 10.0], [False, True], range(10))
    speaker, far, seconds, stranger, _ = (column.ravel() for column in grid)
    evidence, rows = np.random.default_rng(seed).normal(size=(len(far), speakers)), range(len(far))
    evidence[rows, speaker] += np.where(stranger, np.nan, gap)
    return Rehearsal(
        evidence, speaker, np.full(len(far), across), far, seconds, np.where(far, 1.5, 2.5)
    )


@pytest.mark.parametrize(("rate", "enrolled"), [(0.01, 1), (0.01, 40), (0.05, 200)])
def test_the_threshold_gives_the_asked_rate_for_any_number_of_speakers(rate, enrolled):
    law, exact = learn_confidence(rehearsal()), norm.ppf((1 - rate) ** (1 / enrolled))
    assert law.threshold(rate, 3, enrolled) == pytest.approx(exact, rel=0.03)
    assert law.threshold(rate, 600, enrolled) == pytest.approx(LONG_MARGIN * exact, rel=0.03)


def test_a_law_of_the_best_of_ten_as_in_format_1_gives_the_asked_rate():
    means, deviations = np.array([[0.1], [0.0]]), np.full((2, 1), 0.05)
    old = Identifier.load(STORED / "model-1.npz").confidence
    law = replace(
        old, seconds=np.array([3.0]), gallery=np.array(10), means=means, deviations=deviations
    )
    best = np.random.default_rng(0).normal(0.1, 0.05, (100_000, 3)).max(1)  # three galleries of ten
    assert np.mean(best > law.threshold(0.02, 3, 30)) == pytest.approx(0.02, rel=0.1)


def test_closed_set_confidence_shares_out_the_likelihood():
    law = replace(learn_confidence(rehearsal(2)), slopes=np.log([2, 1]))
    assert law.shares(np.array([3.0, 1, 2]), 1)[0] == pytest.approx(8 / 14)


@settings(max_examples=10)
@given(st.floats(1e-3, 1e4), st.floats(-1e3, 1e3), st.integers(3, 12))
def test_no_scale_is_assumed(scale, shift, speakers):
    trials = rehearsal(speakers, across=speakers % 2 == 0)
    plain = learn_confidence(trials)
    moved = learn_confidence(trials._replace(evidence=(trials.evidence + shift) * scale))
    assert moved.threshold(0.01, 5, 9) / scale - shift == pytest.approx(plain.threshold(0.01, 5, 9))
    evidence = np.array([2.5, 1, 0])
    assert moved.log_likelihood_ratio((2.5 + shift) * scale, 5) == pytest.approx(
        plain.log_likelihood_ratio(2.5, 5), abs=0.05
    )
    assert moved.probability((evidence + shift) * scale, 5) == pytest.approx(
        plain.probability(evidence, 5), abs=0.02
    )


def test_two_speakers_whose_strangers_show_nothing_get_the_usual_law():
    strangers = Strangers(median=0, deviation=0, trial_variance=0, gap=10)
    usual = 10 * USUAL.voice_share
    assert strangers.law(1, USUAL) == pytest.approx((UNSEEN * usual / 3, usual), rel=1e-3)


def test_a_law_that_is_wider_than_usual_stays_as_it_is():
    strangers = Strangers(median=0, deviation=4, trial_variance=0, gap=10)
    assert strangers.law(2, USUAL) == pytest.approx((UNSEEN, 4))


def test_one_pair_of_twins_does_not_keep_everyone_out():
    trials = rehearsal(speakers=5, gap=20)
    trials.evidence[trials.speaker == 0, 1] += 14
    trials.evidence[trials.speaker == 1, 0] += 14
    law = learn_confidence(trials)
    assert np.nanmax(trials.evidence[trials.stranger]) < law.threshold(0.01, 3, 5) < 21
    assert law.threshold(0.001, 3, 5) > law.threshold(0.01, 3, 5) > law.threshold(0.9, 3, 5)


def test_few_pairs_take_the_caution_that_costs_no_names():
    few, many = (learn_confidence(rehearsal(speakers, gap=20)) for speakers in (4, 60))
    assert 16 < few.threshold(0.01, 3, 4) < 18
    assert many.threshold(0.01, 3, 4) < 4


def test_clear_audio_gets_the_near_law_and_far_audio_half_of_its_gain():
    trials = rehearsal(60)
    scale = np.where(trials.far, 0.8, 1)[:, None]
    law = learn_confidence(trials._replace(evidence=trials.evidence * scale))
    found = [
        law.suited_to(clarity).threshold(0.01, 3, 1) for clarity in (9, 2.5, 2, 1.5, 0, np.nan)
    ]
    assert found == pytest.approx(norm.ppf(0.99) * np.array([1, 1, 0.95, 0.9, 0.9, 1]), rel=0.025)


@pytest.mark.parametrize("decibels", [3, 12])
def test_clarity_is_the_fall_within_60_ms(decibels):
    time = np.arange(6400) / 16000
    sound = sum(np.sin(2 * np.pi * hz * time) for hz in range(350, 3400, 150))
    fading = sound * 10 ** (-decibels / 20 * time / 0.06)
    assert np.exp(clarity(fading, np.ones(40, bool))) == pytest.approx(decibels, rel=0.02)


def test_the_ratio_is_that_of_the_two_normal_densities():
    law = learn_confidence(rehearsal(gap=3))
    for evidence in (0, 1.5, 3):
        exact = norm.logpdf(evidence, 3) - norm.logpdf(evidence)
        assert law.log_likelihood_ratio(evidence, 3) == pytest.approx(exact, abs=0.3)
    shares = np.exp(3 * np.array([1, 0.5, 0]))
    assert law.shares(np.array([1, 0.5, 0]), 3) == pytest.approx(shares / shares.sum(), abs=0.03)


def test_the_ratio_claims_no_more_than_the_rehearsal_has_seen():
    law = learn_confidence(rehearsal(speakers=2))
    assert law.log_likelihood_ratio(1e6, 3) == pytest.approx(np.log(160 + 1))
    assert law.log_likelihood_ratio(-1e6, 3) == pytest.approx(-np.log(80 + 1))


def test_one_session_allows_for_the_loss_in_another():
    across, within = (learn_confidence(rehearsal(across=flag)) for flag in (True, False))
    assert within.log_likelihood_ratio(1, 3) > across.log_likelihood_ratio(1, 3) + 1


def test_a_fusion_leans_on_its_stronger_member_whatever_their_scales():
    strong, weak = rehearsal(gap=4), rehearsal(gap=2, seed=1)
    shares = fusion_shares([strong, weak._replace(evidence=100 * weak.evidence)])
    assert shares * [1, 100] == pytest.approx([0.8, 0.2], abs=0.02)


def test_verify_prints_a_decision_and_a_ratio_for_each_file(model, capsys, tmp_path):
    soundfile.write(silence := tmp_path / "silence.wav", np.zeros(48000), 16000)
    files = [new_speech(2), new_speech(3), tmp_path / "absent.wav", silence]
    rows = rows_of(capsys, "verify", model, "voice02", *files, status=1)
    assert list(rows[0])[:4] == ["path", "claimed", "decision", "llr"]
    assert [r["decision"] for r in rows] == ["accept", "reject", "unreadable", "too little speech"]
    assert float(rows[0]["llr"]) > 2 > -2 > float(rows[1]["llr"])
    assert rows[2]["llr"] == rows[3]["llr"] == ""
    assert rows_of(capsys, "verify", model, "Voice2", *files, status=1) == []


def test_a_claim_for_nobody_is_an_error(model):
    with pytest.raises(InputError, match="Did you mean 'voice02'"):
        Identifier.load(model).verify("voice02 x", new_speech(2))


def test_real_strangers_keep_to_the_rate_and_the_ratios_are_calibrated(readers):
    identifier, speech = readers
    claims = [
        (claimed == name, identifier.verify(claimed, samples[n * 48000 :][:48000]))
        for name, samples in speech.items()
        for n, claimed in enumerate(
            [name] * 4 if name in identifier.speakers else identifier.speakers
        )
    ]
    true, false = ([claim for own, claim in claims if own == kind] for kind in (True, False))
    assert np.mean([claim.accepted for claim in true]) > 0.9
    assert sum(claim.accepted for claim in false) <= 1  # of 64
    assert cllr(*(np.array([claim.llr for claim in own]) for own in (true, false))) < 0.15
