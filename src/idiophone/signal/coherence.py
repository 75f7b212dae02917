"""Whether two prints hold the same speech: how well their waves agree where it is loud."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np
import scipy.fft

from idiophone.signal.soundprint import FRAME_SECONDS, WAVE_HOP, Print
from idiophone.support.jit import kernel

SPAN = 184  # frames, about 3 s, for which two recorders' clocks stay in step
SLACK = 4  # frames by which a lag may be wrong
TAPS = 2 * WAVE_HOP  # on each side of the Hilbert filter, which holds 99.4% of its energy in them
LONGEST_BLOCK = 1024  # frames in one transform
PIECE = 8  # frames
CHANCE = 0.1  # about the best that unrelated speech reaches in a span
GAP = 40  # frames of unrelated loud speech that end a shared stretch
BRIEF_SECONDS = 0.8  # of evidence; a longer tone is not in the print
LONG_SECONDS = 4.5  # a synthetic voice can repeat a phrase for nearly so long
GOOD = 0.4  # an agreement that a shared background does not keep up under speech
CLEAR, CLEAR_SECONDS = 0.56, 2.0  # nor a repeated phrase, for so long


class Match(NamedTuple):
    """A stretch in which two waves agree. benchmarks/copies.py measures what the limits give."""

    start: int  # in frames of the first print
    end: int
    lag: int
    similarity: float  # the correlation of the waves: 1 at best, about 2/π after resampling
    evidence: float  # seconds in which both are loud
    credible: bool  # whether it is speech throughout, and more than a phrase said twice

    @property
    def certain(self) -> bool:
        """Enough by itself. Two single vowels can agree by chance, so short ones need more."""
        return self.credible and self.similarity >= min(0.14 + 0.11 / self.evidence, 0.58)

    @property
    def likely(self) -> bool:
        """Enough where many files show the same."""
        return self.credible and self.similarity >= min(0.11 + 0.05 / self.evidence, 0.58)


def match(a: Print, b: Print, lag: int, at: int) -> Match | None:
    """The speech shared around frame `at` of `a`, whose frame t is near frame t + lag of `b`."""
    first, last = max(0, -lag), min(a.frames, b.frames - lag)
    if last - first < PIECE:
        return None
    spans = -(-(last - first) // SPAN)
    edges = [first + (last - first) * n // spans for n in range(spans + 1)]
    at = min(max(at, first), last - 1)
    i = bisect_right(edges, at) - 1
    home, lag = _span(a, b, edges[i], edges[i + 1], lag)
    if _similarity(home) < 1.2 * CHANCE:
        return None
    earlier = (frames[:, ::-1] for frames in _follow(a, b, edges[i::-1], lag))
    before = _extend(chain([home[:, : at - edges[i]][:, ::-1]], earlier))
    after = _extend(chain([home[:, at - edges[i] :]], _follow(a, b, edges[i + 1 :], lag)))
    start, end = at - before.shape[1], at + after.shape[1]
    if end - start < PIECE:
        return None
    frames = np.hstack([before[:, ::-1], after])
    _, wa, wb = frames
    similarity, evidence = _similarity(frames), float(wa @ wb) * FRAME_SECONDS
    if not (found := Match(start, end, lag, similarity, evidence, True)).likely:
        return found  # too faint, however credible
    usual, even = _evenness(frames)
    # A copy goes on until one of the two recordings ends. A part in the middle must be long.
    sides = [(w @ w, p, shift) for w, p, shift in ((wa, a, 0), (wb, b, lag))]
    to_the_ends = any(own >= 0.85 * p.energy(first + s, last + s) for own, p, s in sides)
    long = (end - start) * FRAME_SECONDS >= (CLEAR_SECONDS if usual >= CLEAR else LONG_SECONDS)
    if evidence >= BRIEF_SECONDS:
        enough = to_the_ends or long
    else:  # a word, unless it is a small part of both, as a beep would be
        enough = to_the_ends and evidence >= (0.05 if similarity >= 0.9 else 0.15)
        enough = enough and any(own >= 0.6 * p.whole_energy for own, p, _ in sides)
    return found._replace(credible=bool(enough and (even or usual >= CLEAR)))


def _evenness(frames: np.ndarray) -> tuple[float, bool]:
    """The agreement that three quarters of the speech reach, and whether that is near the best.

    Recordings that share only their background agree in places, and most where they are quiet.
    """
    agreement, wa, wb = frames
    energy = wa**2 + wb**2 + 1e-6
    cuts = np.arange(0, len(wa) - PIECE + 1, PIECE)
    weights = np.add.reduceat(energy, cuts)
    pieces = np.add.reduceat(agreement * energy, cuts) / weights
    usual, best = np.quantile(pieces, [0.25, 0.9], weights=weights, method="inverted_cdf")
    if usual < GOOD:
        quiet, _, loud = np.array_split(agreement[np.argsort(np.maximum(wa, wb))], 3)
        if loud.mean() < quiet.mean() - 0.07:
            return usual, False
        best = np.quantile(pieces, 0.9)  # pauses count too
    return usual, usual >= max(0.8 * best - 0.2, 0.8 * CHANCE)


def best_lags(probes: Sequence[tuple[Print, int]], others: Iterable[Print]) -> Iterator[np.ndarray]:
    """For each of `others`, the best correlation and its lag, as two rows, with each probe.

    A probe is the span of a print that starts at a frame. Every lag is tried.
    """
    spans = np.array([_weighted(p, start, start + SPAN) for p, start in probes])
    starts = np.array([start for _, start in probes])
    wanted = cache(lambda block: scipy.fft.rfft(spans, block * WAVE_HOP)[:, :-1].conj())
    for other in others:
        best = np.zeros((2, len(probes)))
        # A short recording fits one block, whose leading silence also serves as its trailing one.
        block = step = -(-(other.frames + SPAN) // 128) * 128
        if block > LONGEST_BLOCK:
            block, step = LONGEST_BLOCK, LONGEST_BLOCK - SPAN
        for first in range(-SPAN, other.frames, step):
            spectrum = scipy.fft.rfft(_weighted(other, first, first + block))[:-1]
            products = scipy.fft.ifft(wanted(block) * spectrum, overwrite_x=True)
            sizes = np.abs(products[:, : step * WAVE_HOP // 2])
            energy = np.cumsum(other.weights(first, first + step + SPAN) ** 2)
            sizes /= np.repeat(np.sqrt(energy[SPAN:] - energy[:step] + 2 * PIECE), WAVE_HOP // 2)
            found = np.array([sizes.max(1), first + sizes.argmax(1) // (WAVE_HOP // 2) - starts])
            best = np.where(found[0] > best[0], found, best)
        yield best


def _weighted(p: Print, start: int, end: int) -> np.ndarray:
    return (p.wave(start, end) * p.weights(start, end)[:, None]).ravel()


def _follow(a: Print, b: Print, edges: Sequence[int], lag: int) -> Iterator[np.ndarray]:
    """One span after another, with a lag that follows the drift of the clocks."""
    for ends in pairwise(edges):
        frames, found = _span(a, b, min(ends), max(ends), lag)
        lag = found if _similarity(frames) > 2 * CHANCE else lag
        yield frames


def _extend(spans: Iterable[np.ndarray]) -> np.ndarray:
    """The frames up to where the sum of agreement beyond chance peaks, before it falls by a gap."""
    read, done, kept, total = [], 0, 0, 0.0  # the total is counted from its peak
    for frames in spans:
        read.append(frames)
        peak, total, fallen = _climb(np.ascontiguousarray(frames), total)
        kept, done = done + peak if peak else kept, done + frames.shape[1]
        if fallen:
            break
    return np.hstack(read)[:, :kept]


@kernel
def _climb(frames: np.ndarray, total: float) -> tuple[int, float, bool]:
    """The frames up to any new peak, the total from that peak, and whether it fell by a gap."""
    peak = 0
    for t in range(frames.shape[1]):
        agreement, wa, wb = frames[0, t], frames[1, t], frames[2, t]
        total += agreement * wa * wb - CHANCE * (wa * wa + wb * wb) / 2
        if total > 0:
            peak, total = t + 1, 0.0
        elif total < -GAP * CHANCE:
            return peak, total, True
    return peak, total, False


def _span(a: Print, b: Print, start: int, end: int, lag: int) -> tuple[np.ndarray, int]:
    """Rows of each frame's agreement and two weights, at the best delay and phase; and that lag."""
    reach = SLACK + TAPS // WAVE_HOP
    around = (start + lag - reach, end + lag + reach + 1)
    frames, shift = _aligned(
        a.words(start, end), a.weights(start, end), b.words(*around), b.weights(*around)
    )
    return frames, lag + shift - reach


@kernel
def _aligned(
    x: np.ndarray, wx: np.ndarray, y: np.ndarray, wy: np.ndarray
) -> tuple[np.ndarray, int]:
    """`_span` for a word of signs a frame, where `y` is the longer. Gives the frames to skip in it.

    Two frames agree by 1 - 2 (unequal bits) / 32. A Hilbert filter along the delays gives the
    agreement with `y` turned by a right angle, and any other phase is a mix of the two.
    """
    count, delays = len(x), (len(y) - len(x) - 1) * WAVE_HOP + 1
    agreements, sums = np.empty((delays, count), np.float32), np.empty(delays, np.float32)
    for delay in range(delays):
        row, words, bits = agreements[delay], y[delay // WAVE_HOP :], np.uint64(delay % WAVE_HOP)
        later, weights = words[1:], wy[(delay + WAVE_HOP // 2) // WAVE_HOP :]
        total = np.float32(0)
        for t in range(count):
            both = np.uint64(words[t]) << np.uint64(32) | np.uint64(later[t])
            unequal = _ones((both << bits >> np.uint64(32)) ^ np.uint64(x[t]))
            row[t] = np.float32(1) - np.float32(unequal) * np.float32(2 / WAVE_HOP)
            total += row[t] * wx[t] * weights[t]
        sums[delay] = total
    plain, turned = sums[TAPS:-TAPS], np.zeros(delays - 2 * TAPS, np.float32)
    for n in range(1 - TAPS, TAPS, 2):
        tap, source = np.float32(2 / (np.pi * n)), sums[TAPS + n :]
        for i in range(len(turned)):
            turned[i] += tap * source[i]
    best = int(np.argmax(plain * plain + turned * turned))
    phase, delay = np.arctan2(turned[best], plain[best]), TAPS + best
    frames, shift = np.empty((3, count), np.float32), (delay + WAVE_HOP // 2) // WAVE_HOP
    for t in range(count):
        frames[0, t] = np.cos(phase) * agreements[delay, t]
        frames[1, t], frames[2, t] = wx[t], wy[shift + t]
    for n in range(1 - TAPS, TAPS, 2):
        tap = np.float32(np.sin(phase) * 2 / (np.pi * n))
        for t in range(count):
            frames[0, t] += tap * agreements[delay + n, t]
    return frames, shift


@kernel
def _ones(word: np.uint64) -> np.int32:
    """The bits that are set, in the form that compiles to one instruction."""
    u = np.uint64
    word -= word >> u(1) & u(0x5555555555555555)
    word = (word & u(0x3333333333333333)) + (word >> u(2) & u(0x3333333333333333))
    return np.int32(
        (word + (word >> u(4)) & u(0x0F0F0F0F0F0F0F0F)) * u(0x0101010101010101) >> u(56)
    )


def _similarity(frames: np.ndarray) -> float:
    agreement, wa, wb = frames
    return float(agreement @ (wa * wb) / np.sqrt((wa @ wa) * (wb @ wb) + 1e-9))
