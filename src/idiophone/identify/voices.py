"""Telling the voices of one recording apart, before any has a name.

Speech is cut into pieces of about a second, and each piece is a vector. Pieces are clustered, and
a path through the clusters is found in which a voice seldom changes. A last path, in finer steps,
also hears the spectrum, and so places each change.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from idiophone.models.scatter import unit
from idiophone.signal.activity import bridged, running, runs_of
from idiophone.signal.filter_banks import MEL_BANDS, filter_banks
from idiophone.signal.layout import HOP, SAMPLE_RATE

PIECE_FRAMES = 90
PAUSE_FRAMES = 10  # a longer pause ends a piece
LEAST_PIECE_FRAMES = 40  # a shorter stretch goes by its spectrum and its neighbours
PIECES_EACH, MOST_CLUSTERS = 8, 24  # at the start
ROUNDS = 5
ALIKE = 0.85  # clusters are one voice if their pieces are this share as alike as each one's own
UNLIKE = 0.55  # on the same scale; one person's clusters are nearly always more alike
CHANGE, CHANGE_IN_PAUSE = 3.0, 1.5  # what a change of voice costs between pieces, in log odds

STEP = 5  # frames
FINE_CHANGE, FINE_CHANGE_IN_PAUSE = 6.0, 3.0
PIECE_WEIGHT, SPECTRUM_WEIGHT = 0.8, 0.12  # frames overlap, so each counts for little
WORST_FIT = -8.0  # of a piece or a frame, so that no bang decides a turn
CEPSTRA = 18
VOICE_BANDS = slice(4, 55)  # 100 to 3,300 Hz
PRIOR_FRAMES = 1000  # that all voices together count for in each one's Gaussian
CLEAR_DB, FLOOR_STEPS = 17, 16  # a frame counts fully this far above the quietest step so near


class Spectra(NamedTuple):
    """For each frame, and up to the end of the last step."""

    cepstra: np.ndarray
    clearness: np.ndarray  # how far it stands above the noise, from 0 to 1


class Voices(NamedTuple):
    of_pieces: np.ndarray
    fits: np.ndarray  # pieces by voices: log-likelihoods
    apart: np.ndarray  # voices by voices: whether they are plainly two people


def cut_pieces(speech: np.ndarray) -> np.ndarray:
    """Rows of (first frame, end frame)."""
    pieces: list[tuple[int, int]] = []
    for first, end in runs_of(bridged(speech, PAUSE_FRAMES)):
        if end - first >= LEAST_PIECE_FRAMES:
            count = max(round((end - first) / PIECE_FRAMES), 1)
            edges = np.linspace(first, end, count + 1).astype(int)
            pieces += pairwise(edges)
    return np.array(pieces, int).reshape(-1, 2)


def cluster(vectors: np.ndarray, pieces: np.ndarray, spectra: Spectra) -> Voices:
    """Faint pieces are alike through their noise, so that is taken out, and they count for less."""
    clear = np.array([spectra.clearness[first:end].mean() for first, end in pieces])
    changes, rises = np.diff(vectors := unit(vectors), axis=0), np.diff(clear)
    noise = rises @ changes / max(rises @ rises, 1e-9)  # neighbours are mostly of one voice
    vectors = unit(vectors - np.outer(clear - clear.mean(), noise))
    likeness = vectors @ vectors.T
    trust = np.minimum(clear / max(np.median(clear), 1e-9), 1)[:, None]
    costs = np.where(pieces[1:, 0] > pieces[:-1, 1], CHANGE_IN_PAUSE, CHANGE)
    voices = _agglomerate(likeness, min(-(-len(vectors) // PIECES_EACH), MOST_CLUSTERS))
    for _ in range(ROUNDS):
        voices = _renumbered(best_path(trust * _fits(likeness, voices), costs))
        while (kinship := _kinship(likeness, voices)).max() >= ALIKE:
            first, second = np.unravel_index(kinship.argmax(), kinship.shape)
            voices = _renumbered(np.where(voices == second, first, voices))
    ample = np.bincount(voices) >= PIECES_EACH
    apart = (kinship < UNLIKE) & np.outer(ample, ample) & ~np.eye(len(ample), dtype=bool)
    return Voices(voices, trust * _fits(likeness, voices), apart)


def place_changes(
    spectra: Spectra, speech: np.ndarray, pieces: np.ndarray, voices: Voices
) -> np.ndarray:
    """Each frame's voice, in pauses too."""
    if (count := voices.fits.shape[1]) == 1:
        return np.zeros(len(speech), int)
    steps = -(-len(speech) // STEP)
    spoken, (cepstra, clearness) = np.flatnonzero(speech), spectra
    frames, owners = np.zeros((steps * STEP, count)), np.full(len(speech), -1)
    for (first, end), voice, fit in zip(pieces, voices.of_pieces, voices.fits, strict=True):
        frames[first:end] = PIECE_WEIGHT * np.maximum(fit - fit.max(), WORST_FIT) / (end - first)
        owners[first:end] = voice
    weights = SPECTRUM_WEIGHT * clearness[spoken, None] / max(clearness[spoken].mean(), 0.1)
    frames[spoken] += weights * _spectral_fits(cepstra[spoken], owners[spoken], count)
    pause = 1 - np.pad(speech, (0, len(frames) - len(speech))).reshape(-1, STEP).mean(1)
    costs = np.interp(
        np.maximum(pause[1:], pause[:-1]), [0, 1], [FINE_CHANGE, FINE_CHANGE_IN_PAUSE]
    )
    return best_path(frames.reshape(steps, STEP, -1).sum(1), costs).repeat(STEP)[: len(speech)]


def best_path(fits: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """The column for each row that gives the greatest sum, less `costs` where the column changes."""
    totals = np.array(fits, np.float64)
    for row, before, cost in zip(totals[1:], totals, costs.tolist(), strict=False):
        row += np.maximum(before, before.max() - cost)
    bests, path = totals.argmax(1).tolist(), [int(totals[-1].argmax())]
    for step in range(len(costs) - 1, -1, -1):
        stays = totals[step, path[-1]] >= totals[step, bests[step]] - costs[step]
        path.append(path[-1] if stays else bests[step])
    return np.array(path[::-1])


def _agglomerate(likeness: np.ndarray, count: int) -> np.ndarray:
    """Ward's clusters. scipy's take longer to import than a minute of speech takes to embed."""
    costs, sizes, voices = 1 - likeness, np.ones(len(likeness)), np.arange(len(likeness))
    np.fill_diagonal(costs, np.inf)
    for _ in range(len(likeness) - count):
        a, b = divmod(int(costs.argmin()), len(costs))
        joined = (sizes[a] + sizes) * costs[a] + (sizes[b] + sizes) * costs[b] - sizes * costs[a, b]
        sizes[a] += sizes[b]
        costs[a] = costs[:, a] = joined / (sizes[a] + sizes)
        costs[b] = costs[:, b] = np.inf
        voices[voices == b] = a
    return _renumbered(voices)


def _renumbered(voices: np.ndarray) -> np.ndarray:
    return np.unique(voices, return_inverse=True)[1]


def _fits(likeness: np.ndarray, voices: np.ndarray) -> np.ndarray:
    """Log-likelihoods, from each piece's cosine to each voice's other pieces."""
    members = np.eye(voices.max() + 1)[voices]
    sums = likeness @ members
    squares = (sums * members).sum(0) - members * (2 * sums - 1)
    cosines = (sums - members) / np.sqrt(np.maximum(squares, 1e-9))
    own, other = cosines[members > 0], cosines[members == 0]
    scale = max(own.mean() - other.mean(), 0) / max(own.var(), 1e-4) if len(other) else 0
    return scale * cosines


def _kinship(likeness: np.ndarray, voices: np.ndarray) -> np.ndarray:
    """How alike two voices' pieces are, over how alike each one's own are."""
    members = np.eye(voices.max() + 1)[voices]
    sizes, sums = members.sum(0), members.T @ likeness @ members
    within = (sums.diagonal() - sizes) / np.maximum(sizes * (sizes - 1), 1)
    within = np.maximum(np.where(sizes > 1, within, within.max()), 1e-3)
    return (
        sums / np.outer(sizes, sizes) / np.sqrt(np.outer(within, within)) * (1 - np.eye(len(sizes)))
    )


def spectra_of(samples: np.ndarray) -> Spectra:
    steps = -(-(len(samples) // HOP) // STEP)
    padded = np.pad(samples / max(float(np.abs(samples).max()), 1e-20), (120, (STEP + 2) * HOP))
    banks = filter_banks(padded, SAMPLE_RATE, "hamming")[: steps * STEP]
    cosines = np.cos(np.pi / MEL_BANDS * np.outer(np.arange(MEL_BANDS) + 0.5, np.arange(CEPSTRA)))
    levels = 10 * np.log10(np.exp(banks[:, VOICE_BANDS]).sum(1))
    floor = running(np.minimum, levels.reshape(-1, STEP).mean(1), FLOOR_STEPS).repeat(STEP)
    return Spectra(banks @ cosines.astype(np.float32), np.clip((levels - floor) / CLEAR_DB, 0, 1))


def _spectral_fits(x: np.ndarray, owners: np.ndarray, count: int) -> np.ndarray:
    """Each frame's log-likelihood under one full Gaussian for each voice."""
    x, fits = x - x.mean(0), np.empty((len(x), count))
    common = x.T @ x / len(x) + 1e-3 * np.eye(x.shape[1])
    for voice in range(count):
        weight = len(own := x[owners == voice]) + PRIOR_FRAMES
        mean = own.sum(0) / weight
        root = np.linalg.cholesky(
            (own.T @ own + PRIOR_FRAMES * common) / weight - np.outer(mean, mean)
        )
        distances = np.square((x - mean) @ np.linalg.inv(root).T.astype(np.float32)).sum(1)
        fits[:, voice] = -distances / 2 - np.log(root.diagonal()).sum()
    return np.maximum(fits - fits.max(1, keepdims=True), WORST_FIT)
