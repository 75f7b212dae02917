"""A recording in about 700 bytes a second, by which its sound is known again.

A print has two parts. *Marks* are hashes of three spectral peaks, and find candidates in an
index. The *wave* is the sign of the waveform from 312 to 1,312 Hz, weighted by loudness, and
decides: a copy or a second microphone keeps the phase of speech, and no speaker can repeat it.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import scipy.fft
import soxr
from numpy.lib.stride_tricks import sliding_window_view

from idiophone.signal.activity import running
from idiophone.support.jit import kernel

RATE, WINDOW, HOP = 8000, 512, 128
FRAME_SECONDS = HOP / RATE
TAPER = np.hanning(WINDOW + 1)[:-1].astype(np.float32)
LOWEST_BIN, BINS = 20, 176  # 312 to 3,062 Hz, which telephones keep
WAVE_BINS = 64
WAVE_HOP = 32  # samples of the wave in a frame
BLOCK = 1024  # frames that share an estimate of the steady background
TONE = 51  # frames, 0.8 s: what holds its pitch and level for so long is not speech
MARGIN = 16  # frames on either side in which peaks compete
REACH = 4  # a peak is the highest point within so many frames and bins
MOST_PEAKS = 9  # within that margin, which bounds the size of a print
PARTNERS = 4


class Print(NamedTuple):
    """The parts of the array that `sound_print` returns."""

    signs: np.ndarray  # frames by 4 bytes
    loudness: np.ndarray  # of each frame, from 0 to 255
    counts: np.ndarray  # of the marks that start in each frame
    marks: np.ndarray
    whole_energy: float

    @classmethod
    def of(cls, packed: np.ndarray) -> "Print":
        packed = np.asarray(packed)
        n = int(packed[:4].view("<u4")[0])
        body = packed[8:]
        return cls(
            body[: 4 * n].reshape(n, 4),
            body[4 * n : 5 * n],
            body[5 * n : 6 * n],
            body[6 * n :].view("<u4"),
            float(packed[4:8].view("<f4")[0]),
        )

    @property
    def frames(self) -> int:
        return len(self.loudness)

    def weights(self, start: int, end: int) -> np.ndarray:
        """From 0 in pauses to 1 in loud speech. Frames outside the recording are pauses."""
        return _padded(self.loudness, start, end) / np.float32(255)

    def energy(self, start: int, end: int) -> float:
        """How many frames of loud speech a stretch amounts to."""
        return float(np.square(self.weights(start, end)).sum())

    def wave(self, start: int, end: int) -> np.ndarray:
        """Frames by `WAVE_HOP` samples, each 1 or -1."""
        bits = np.unpackbits(_padded(self.signs, start, end).ravel()).reshape(-1, WAVE_HOP)
        return bits * np.float32(2) - 1

    def words(self, start: int, end: int) -> np.ndarray:
        """The same signs in 32 bits a frame, the first one highest."""
        return _padded(self.signs, start, end).view(">u4")[:, 0].astype(np.uint32)


def _padded(rows: np.ndarray, start: int, end: int) -> np.ndarray:
    if 0 <= start <= end <= len(rows):
        return rows[start:end]
    padded = np.zeros((end - start, *rows.shape[1:]), rows.dtype)
    inside = rows[max(start, 0) : max(end, 0)]
    padded[max(-start, 0) :][: len(inside)] = inside
    return padded


def sound_print(samples: np.ndarray, rate: int) -> np.ndarray:
    """The print of mono samples, as a flat array of bytes. `Print.of` reads it."""
    narrow = soxr.resample(np.asarray(samples, np.float32), rate, RATE, "LQ")
    frames = max(1, -(-len(narrow) // HOP))
    narrow = np.pad(narrow, ((WINDOW - HOP) // 2, WINDOW))
    narrow /= max(narrow.max(), -narrow.min(), 1e-20)
    windows = sliding_window_view(narrow, WINDOW)[::HOP][:frames]
    edges = np.linspace(0, frames, -(-frames // BLOCK) + 1).astype(int)
    blocks = [_analyse(windows, start, end) for start, end in pairwise(edges)]
    signs, levels, floors, peaks = (np.concatenate(part) for part in zip(*blocks, strict=True))
    marks, starts = _marks(peaks)
    loudness = _loudness(levels, floors)
    parts = (
        np.array([frames], "<u4"),
        np.array([np.square(loudness / 255).sum()], "<f4"),
        signs,
        loudness,
        np.bincount(starts, minlength=frames).astype(np.uint8),
        marks.astype("<u4"),
    )
    return np.concatenate([part.view(np.uint8) for part in parts])


def _analyse(windows: np.ndarray, start: int, end: int) -> tuple[np.ndarray, ...]:
    """For a block of frames: packed signs, amplitudes, the background's amplitude, and peaks."""
    first = max(start - TONE, 0)
    own = slice(start - first, end - first)
    spectra = scipy.fft.rfft(windows[first : end + TONE] * TAPER)[:, LOWEST_BIN:][:, :BINS]
    size = np.abs(spectra) + np.float32(1e-6)
    # Hum and steady noise are in the quietest tenth of the frames too, and a tone never dips.
    thinned = size[::3]
    noise = 1.6 * np.sort(thinned.T)[:, len(thinned) // 10]
    tones = running(np.minimum, thinned, TONE // 6)
    tones[: TONE // 6] = tones[-(TONE // 6) :] = 0
    tones = running(np.maximum, tones, TONE // 6 + 1)
    above = (2 * np.maximum(noise, tones)).repeat(3, 0)[: len(size)]
    np.maximum(np.subtract(size, above, out=above), 0, out=above)
    peaks = _peaks(above, running(np.maximum, above.max(1), MARGIN - 1), own.start, own.stop)
    peaks[:, 0] += first
    low = slice(WAVE_BINS)
    signs = np.packbits(_wave(spectra[:, low], size[:, low], above[:, low])[own] > 0)
    floors = np.median(noise[low]) * np.sqrt(WAVE_BINS) + 0.05 * tones[:, low].max(1).repeat(3)[own]
    return signs, np.linalg.norm(above[own, low], axis=1), floors, peaks


def _wave(spectra: np.ndarray, size: np.ndarray, above: np.ndarray) -> np.ndarray:
    """The band, moved down to 0 Hz. Its harmonics are levelled, so that no single one decides."""
    kept = above + 0.05 * size
    kept /= kept + 0.1 * kept.max(1, keepdims=True)
    pieces = scipy.fft.irfft(spectra * (kept / size), 2 * WAVE_BINS) * TAPER[:: HOP // WAVE_HOP]
    added = np.zeros((len(size) + 4, WAVE_HOP), np.float32)
    for k in range(4):
        added[k:][: len(size)] += pieces[:, k * WAVE_HOP : (k + 1) * WAVE_HOP]
    return added[1:-2].ravel()[WAVE_HOP // 2 : -WAVE_HOP // 2].reshape(-1, WAVE_HOP)


def _loudness(levels: np.ndarray, floors: np.ndarray) -> np.ndarray:
    """Amplitude, up to a third of the loudest syllable within 8 s. Clicks are no syllables."""
    levels = np.maximum(levels - floors, 0)
    loudest = running(np.maximum, running(np.minimum, levels, 2), 500)
    full = np.maximum(np.maximum(loudest, 0.03 * loudest.max()) / 3, 3 * floors)
    return np.round(255 * np.minimum(levels / full, 1)).astype(np.uint8)


@kernel
def _peaks(size: np.ndarray, highest: np.ndarray, start: int, end: int) -> np.ndarray:
    """Rows of frame, bin and height: the few highest local maxima of each half second."""
    found = np.empty((size.size // REACH, 3))
    count, tops = 0, np.zeros(BINS, np.bool_)
    for t in range(1, len(size) - 1):
        earlier, row, later = size[t - 1], size[t], size[t + 1]
        least = max(0.08 * max(highest[t - 1], highest[t]), 1e-3)
        for f in range(1, BINS - 1):  # has no branches, so that it vectorises
            below = max(max(least, row[f - 1]), earlier[f])
            tops[f] = (row[f] > below) & (row[f] >= max(row[f + 1], later[f]))
        for f in range(1, BINS - 1):
            if tops[f] and _is_highest(size, t, f):
                h = row[f]
                before, after = size[t - 1, f - 1 : f + 2].max(), size[t + 1, f - 1 : f + 2].max()
                found[count, 0] = t + _vertex(before, h, after)
                found[count, 1] = f + _vertex(size[t, f - 1], h, size[t, f + 1])
                found[count, 2] = h
                count += 1
    found = found[:count][np.argsort(found[:count, 0])]
    times, heights = found[:, 0].copy(), found[:, 2].copy()
    firsts, lasts = np.searchsorted(times, times - MARGIN), np.searchsorted(times, times + MARGIN)
    kept = (times >= start) & (times < end)
    for i in range(count):
        kept[i] &= (heights[firsts[i] : lasts[i]] >= heights[i]).sum() <= MOST_PEAKS
    return found[kept]


@kernel
def _is_highest(size: np.ndarray, t: int, f: int) -> bool:
    for u in range(max(t - REACH, 0), min(t + REACH + 1, len(size))):
        for g in range(max(f - REACH, 0), min(f + REACH + 1, BINS)):
            if size[u, g] > size[t, f]:
                return False
    return True


@kernel
def _vertex(before: float, at: float, after: float) -> float:
    """Where the parabola through three heights peaks, from the middle one."""
    return 0.5 * (after - before) / max(2 * at - before - after, 1e-9)


@kernel
def _marks(peaks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Hashes of each peak with every two of the highest peaks soon after it, and their frames."""
    times = peaks[:, 0].copy()
    firsts, lasts = np.searchsorted(times, times + 1.5), np.searchsorted(times, times + 31)
    marks = np.empty(len(peaks) * PARTNERS * (PARTNERS - 1) // 2, np.int64)
    starts = np.empty_like(marks)
    count = 0
    for i in range(len(peaks)):
        chosen = firsts[i] + np.argsort(-peaks[firsts[i] : lasts[i], 2])[:PARTNERS]
        chosen = chosen[np.argsort(peaks[chosen, 1])]
        for k in range(len(chosen)):
            for j in range(k):
                marks[count] = _hash(peaks, i, chosen[j], chosen[k])
                starts[count] = int(times[i])
                count += 1
    return marks[:count], starts[:count]


@kernel
def _hash(peaks: np.ndarray, a: int, b: int, c: int) -> int:
    """Three frequencies and two delays in 32 bits, coarse ones first: like marks sort together."""
    bins = int(peaks[a, 1]), int(peaks[b, 1]), int(peaks[c, 1])
    delays = int(peaks[b, 0] - peaks[a, 0]), int(peaks[c, 0] - peaks[a, 0])
    mark = 0
    for bit in range(7, -1, -1):
        for i in range(3):
            mark = mark << 1 | bins[i] >> bit & 1
        if 2 <= bit <= 5:
            for i in range(2):
                mark = mark << 1 | delays[i] >> (bit - 1) & 1
    return mark
