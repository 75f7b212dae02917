"""Processors round differently, and `gmm` must not magnify that. A change of gain stands for it."""

import numpy as np
import scipy.signal
from helpers import demo_audio

from idiophone.signal.frontend import static_frames
from idiophone.signal.layout import LPCC
from idiophone.speech import Clip
from idiophone.systems.gmm import Gmm


def muffled(path):
    """With so little treble, the equations of linear prediction are nearly singular."""
    return scipy.signal.sosfilt(scipy.signal.butter(8, 0.3, output="sos"), demo_audio(path))


def test_lpc_cepstra_do_not_depend_on_rounding():
    samples = muffled("audio/voice01/day1/1.opus")
    first, second = (static_frames(samples * gain)[:, LPCC] for gain in (1, 0.7))
    np.testing.assert_allclose(first, second, atol=1e-3)


def test_gmm_scores_mismatched_speech_alike_whatever_the_rounding():
    def scores(gain):
        speakers = {
            voice: [
                Clip.from_samples(gain * muffled(f"audio/{voice}/day1/{n}.opus")) for n in (1, 2, 3)
            ]
            for voice in ("voice01", "voice02", "voice03")
        }
        trial = Clip.from_samples(demo_audio("audio/voice01/day3/1.opus"))
        return Gmm().score(*Gmm().train(speakers), [trial])

    np.testing.assert_allclose(scores(1), scores(0.7), rtol=0.01)
