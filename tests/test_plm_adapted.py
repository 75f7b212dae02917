"""Phone events and the linear classifier on them."""

from dataclasses import dataclass

import numpy as np
import pytest

from idiophone.models.phone_events import BIGRAM_WEIGHT, DURATION_WEIGHT, count_events
from idiophone.signal.layout import LPCC
from idiophone.speech import Clip
from idiophone.systems.augmented import Pieces
from idiophone.systems.plm_adapted import BLENDS, HALVED_AT, PlmAdapted


@dataclass(frozen=True)
class Quantiser:
    """A recogniser that names every fourth frame after one of its cepstra."""

    name: str
    column: int
    phones = tuple(map(str, range(250)))

    def recognise(self, clip):
        values = clip.frames()[:-3:4, LPCC][:, self.column]
        starts = 4 * np.arange(len(values))
        return np.column_stack([np.floor(4 * values).astype(int) % 250, starts, starts + 4])


def system_with(recognisers, copies=1):
    listeners = [Quantiser(str(i), i % 13) for i in range(recognisers)]
    return PlmAdapted(recognisers=listeners, copies=copies, factors=3)


def hiss(speaker, seed):
    noise = np.random.default_rng([speaker, seed]).normal(size=48000)
    return Clip.from_samples(noise + (speaker - 1) * 0.9 * np.roll(noise, 1))


def test_counts_of_a_worked_case():
    # At frames 0, 2, 4 and 6 the two hear (1, 7), (1, 7), (2, 7), and (2, nothing).
    _, counts = count_events([np.array([[1, 0, 4], [2, 4, 8]]), np.array([[7, 0, 6]])])
    assert sorted(counts) == sorted([2, 1, BIGRAM_WEIGHT, *[DURATION_WEIGHT] * 3])


def test_directions_match_a_dense_inverse_covariance():
    rng, system = np.random.default_rng(0), PlmAdapted(factors=4)
    counts = rng.uniform(1, 9, (3, 20, 4)).astype(np.float32)
    events = [[(np.arange(4), row) for row in speaker] for speaker in counts]
    heard = [Pieces(speaker[:5], speaker[5:]) for speaker in events]
    background = system.learn_background({}, heard)
    directions = system.learn_speaker(background, heard[:1])["directions"]

    vectors = np.sqrt(counts, dtype=float) * background["weights"][:4]
    vectors /= np.linalg.norm(vectors, axis=2, keepdims=True)
    within = np.cov((vectors - vectors.mean(1, keepdims=True)).reshape(-1, 4).T, bias=True)
    inverse = np.linalg.inv(np.eye(4) + within / (HALVED_AT * np.linalg.eigvalsh(within)[-1]))
    means = np.array([vectors[:, :5].mean(1), vectors[:, 5:].mean(1)])
    for direction, d in zip(directions, BLENDS @ (means[:, 0] - means.mean(1)), strict=True):
        np.testing.assert_allclose(direction[:4], inverse @ d / np.sqrt(d @ inverse @ d), atol=1e-3)


@pytest.mark.parametrize(("recognisers", "copies"), [(1, 0), (2, 1), (15, 1)])
def test_identifies_new_clips_and_ties_on_silence(recognisers, copies):
    system = system_with(recognisers, copies)
    trained = system.train({str(i): [hiss(i, 0), hiss(i, 1)] for i in range(3)})
    clips = [*(hiss(i, 9) for i in range(3)), Clip.from_samples(np.zeros(16000))]
    scores = system.score(*trained, clips)
    assert scores.shape == (len(system.streams()), 4, 3)
    assert scores[0, :3].argmax(1).tolist() == [0, 1, 2]
    assert not scores[0, 3].any()


def test_a_speaker_can_be_added_and_scored_alone():
    system = system_with(3)
    background, speakers = system.train({str(i): [hiss(i, 0)] for i in range(2)})
    added, clips = system.enrol(background, [hiss(2, 0)]), [hiss(0, 9), hiss(2, 9)]
    scores = system.score(background, [*speakers, added], clips)[0]
    assert scores.argmax(1).tolist() == [0, 2]
    assert system.score(background, [added], clips[1:]).item() == pytest.approx(scores[1, 2], 1e-4)
