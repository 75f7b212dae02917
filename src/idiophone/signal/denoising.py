"""Cepstra with steady noise subtracted."""

from functools import cache
from typing import NamedTuple

import numpy as np
import scipy.fft

from idiophone.signal.layout import BANDS, CEPSTRA, MFCC


class Denoiser(NamedTuple):
    points: int = 48  # of the spectrum that the cepstra stand for
    noise_share: float = 0.2  # a point's noise is the power that this share of frames stays below
    oversubtraction: float = 2.0
    floor_db: float = 15  # under each point's mean power

    def denoised(self, cepstra: np.ndarray, band: str) -> np.ndarray:
        """Spectral subtraction, from (clips by) frames by `CEPSTRA` to the same. The level is lost.

        The floor also hides the quiet frames of clean speech, so near and far speech grow alike.
        """
        if not cepstra.size:
            return cepstra
        synthesis, analysis = _transforms(band, self.points)
        power = synthesis @ cepstra.mT
        power -= power.max((-2, -1), keepdims=True)
        np.exp(np.maximum(power, -60, out=power), out=power)
        place = int(self.noise_share * power.shape[-1])
        noise = np.partition(power, place)[..., place, None]
        floor = power.mean(-1, keepdims=True) * 10 ** (-self.floor_db / 10)
        power -= self.oversubtraction * noise - floor
        return np.log(np.maximum(power, floor, out=power), out=power).mT @ analysis


@cache
def _transforms(band: str, points: int) -> tuple[np.ndarray, np.ndarray]:
    """To log-powers and back. The first cepstra come from fewer mel bands than the rest."""
    count = BANDS[band].mel_bands
    scale = np.sqrt(points / np.where(np.arange(CEPSTRA) < MFCC.stop, count, 2 * count + 1))
    cosines = scipy.fft.dct(np.eye(points), norm="ortho")[:, :CEPSTRA]
    return (cosines * scale).astype(np.float32), (cosines / scale).astype(np.float32)
