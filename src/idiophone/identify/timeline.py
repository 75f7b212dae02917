"""Who spoke when: each section's voices are told apart first, and then named on all that they say."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from idiophone.identify.confidence import Confidence
from idiophone.identify.gallery import Gallery
from idiophone.identify.sections import Recording, Section
from idiophone.identify.voices import cluster, cut_pieces, place_changes, spectra_of
from idiophone.models.scatter import unit
from idiophone.signal.activity import runs_of
from idiophone.signal.layout import FRAME_RATE, SAMPLE_RATE
from idiophone.speech import Clip
from idiophone.support.errors import InputError

UNKNOWN = "unknown"
TURN_PAUSE_SECONDS = 1.5  # a longer pause ends a turn
SURE_SECONDS = 5  # so much speech counts, however much music or noise surrounds it
HEARD_FRAMES = np.arange(40, 101, 10)  # of a piece's middle; equal lengths share a batch


class Turn(NamedTuple):
    start: float  # seconds
    end: float
    speaker: str  # `unknown` for a stranger


class Timeline(list[Turn]):
    """The turns in order of time, and the `seconds` of the whole recording."""

    def __init__(self, turns: Iterable[Turn] = (), seconds: float = 0) -> None:
        super().__init__(turns)
        self.seconds = seconds


def find_turns(
    recording: Recording, gallery: Gallery, law: Confidence, false_accept_rate: float | None
) -> Timeline:
    """With no rate, every voice gets the best speaker's name."""
    turns = Timeline()
    if UNKNOWN in gallery.speakers:
        raise InputError(
            f"A timeline calls strangers '{UNKNOWN}'. Enrol that speaker by another name."
        )
    for section in recording.sections():
        turns.seconds = section.first / FRAME_RATE + len(section.samples) / SAMPLE_RATE
        if section.speech.sum() < SURE_SECONDS * FRAME_RATE and not section.holds_speech():
            continue
        if section.is_narrowband():
            raise InputError(
                f"{recording.name} holds narrowband audio. Use a model enrolled with --band narrowband."
            )
        suited = law.suited_to(section.clarity())
        for turn in _section_turns(section, gallery, suited, false_accept_rate):
            if turns and _goes_on(turns[-1], turn):
                turn = turn._replace(start=turns.pop().start)
            turns.append(turn)
    return turns


def _goes_on(last: Turn, turn: Turn) -> bool:
    return last.speaker == turn.speaker and turn.start - last.end <= TURN_PAUSE_SECONDS


def _section_turns(
    section: Section, gallery: Gallery, law: Confidence, rate: float | None
) -> list[Turn]:
    if not len(pieces := cut_pieces(section.speech)):
        return []
    clips = (
        _middles(section, pieces) if gallery.embedders else [*map(section.part, pieces[:, None])]
    )
    voices = cluster(_vectors(gallery, law, clips), pieces, spectra := spectra_of(section.samples))
    each = (np.flatnonzero(voices.of_pieces == voice) for voice in range(voices.fits.shape[1]))
    names = _names(gallery, law, [[clips[i] for i in own] for own in each], voices.apart, rate)
    owners = np.array(names)[place_changes(spectra, section.speech, pieces, voices)]
    turns = []
    for name in set(names):
        seconds = (section.first + runs_of(section.speech & (owners == name))) / FRAME_RATE
        turns += [Turn(start, end, name) for start, end in seconds.tolist()]
    return sorted(turns)


def _middles(section: Section, pieces: np.ndarray) -> list[Clip]:
    """An encoder need not hear all of a piece, and its ends may be another speaker's."""
    lengths = HEARD_FRAMES[HEARD_FRAMES.searchsorted(pieces[:, 1] - pieces[:, 0], "right") - 1]
    firsts = (pieces.sum(1) - lengths) // 2
    return [*map(section.part, np.column_stack([firsts, firsts + lengths])[:, None])]


def _vectors(gallery: Gallery, law: Confidence, clips: list[Clip]) -> np.ndarray:
    """The encoders' vectors or, without any, each piece's evidence for all enrolled speakers."""
    order = np.argsort([clip.length for clip in clips], kind="stable")
    evidence = gallery.score([clips[i] for i in order]).evidence[np.argsort(order)]
    if not gallery.embedders:
        if evidence.shape[1] > 2:
            return evidence - evidence.mean()
        # So few numbers hardly have a direction. Beside a constant, their size counts too.
        return np.c_[evidence - law.means[0, 0], np.full(len(clips), 2 * law.deviation(1))]
    parts = []
    for embedder in gallery.embedders:
        vectors = [clip.extract(embedder) for clip in clips]
        blank = np.zeros(max(1, *map(len, vectors)))
        parts.append(unit(np.array([own if len(own) else blank for own in vectors])))
    return np.hstack(parts)


def _names(
    gallery: Gallery,
    law: Confidence,
    said: list[list[Clip]],
    apart: np.ndarray,
    rate: float | None,
) -> list[str]:
    """A voice that is too short or faint for a name may still pass for one who is plainly there.

    Of two people who pass for the same speaker, only the likelier keeps the name.
    """
    evidence = np.vstack([gallery.score_together(clips).evidence for clips in said])
    best, names = evidence.argmax(1), np.array([*gallery.speakers, UNKNOWN])
    if rate is None:
        return names[best].tolist()
    seconds = [sum(clip.length for clip in clips) / FRAME_RATE for clips in said]

    def passes(own: np.ndarray, among: int) -> np.ndarray:
        return own >= [law.threshold(rate, length, among) for length in seconds]

    highest, enrolled = evidence.max(1), evidence.shape[1]
    if (plain := passes(highest, enrolled)).any():
        highest = law.undimmed(highest, highest[plain].max())
    present = np.unique(best[passes(highest, enrolled)])
    named = np.isin(best, present) & passes(highest, max(len(present), 1))
    named &= ~(apart & (best[:, None] == best) & (highest[:, None] < highest)).any(1)
    return names[np.where(named, best, -1)].tolist()
