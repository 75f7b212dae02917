"""What is stored in fewer bits."""

import numpy as np
import pytest
from helpers import demo_audio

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


def test_speech_takes_a_quarter_of_the_bytes_and_loses_under_a_thousandth_of_its_variance():
    exact = static_frames(demo_audio(VOICE))
    assert len(pack(exact)) < exact.nbytes / 4
    assert ((rounded(exact) - exact).var(0) < 1e-3 * exact.var(0)).all()
