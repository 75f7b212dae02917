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
        """Spectral subtraction, from frames by `CEPSTRA` to the same. The level is lost.

        The floor also hides the quiet frames of clean speech, so near and far speech grow alike.
        """
        if not len(cepstra):
            return cepstra
        synthesis, analysis = _transforms(band, self.points)
        logs = synthesis @ cepstra.T
        power = np.exp(np.maximum(logs - logs.max(), -60))
        place = int(self.noise_share * len(cepstra))
        noise = np.partition(power, place)[:, place, None]
        floor = power.mean(1, keepdims=True) * 10 ** (-self.floor_db / 10)
        return np.log(np.maximum(power - self.oversubtraction * noise, 0) + floor).T @ analysis


@cache
def _transforms(band: str, points: int) -> tuple[np.ndarray, np.ndarray]:
    """To log-powers and back. The first cepstra come from fewer mel bands than the rest."""
    count = BANDS[band].mel_bands
    scale = np.sqrt(points / np.where(np.arange(CEPSTRA) < MFCC.stop, count, 2 * count + 1))
    cosines = scipy.fft.dct(np.eye(points), norm="ortho")[:, :CEPSTRA]
    return (cosines * scale).astype(np.float32), (cosines / scale).astype(np.float32)
