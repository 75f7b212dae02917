"""Which training clips get degraded copies and derived voices, and those as clips."""

from collections.abc import Iterator, Sequence

import numpy as np

from idiophone.signal.audio import resample
from idiophone.signal.augmentation import degraded_pieces, piece_bounds
from idiophone.signal.layout import FRAME_RATE
from idiophone.speech import Clip, first_seconds, join_and_cut

COPY_SECONDS = 240  # with more speech than this, a speaker gets no more copies in all
LEAST_COPIES = 3  # of a clip that gets any, so that reading its audio pays
FALSE_RATES = (13_000, 19_600, 14_400, 17_800)  # speech played at one of these has another voice
VOICE_SECONDS = 25


def pieces(clip: Clip) -> list[Clip]:
    """The clip itself, in nearly equal stretches of at most `PIECE_FRAMES`."""
    lengths = np.diff(piece_bounds(clip.length)).tolist()
    return [Clip(parts, clip.band, clip.session) for parts in join_and_cut(clip.parts, lengths)]


def copy_counts(clips: Sequence[Clip], copies: int) -> list[int]:
    """How many copies each of a speaker's clips gets: fewer, where there is much speech."""
    rate = copies * min(1, COPY_SECONDS * FRAME_RATE / max(sum(c.length for c in clips), 1))
    least = min(copies, LEAST_COPIES)
    batch = 1 if rate >= least else least
    return (batch * np.diff(np.ceil(np.arange(len(clips) + 1) * rate / batch))).astype(int).tolist()


def augmented_pieces(clip: Clip, copies: int) -> Iterator[list[Clip]]:
    """For each piece of the clip, its degraded versions. More `copies` only add to them."""
    for versions in degraded_pieces(clip.samples(), copies) if copies else ():
        yield [Clip.from_samples(samples, clip.band) for samples in versions]


def sounding_versions(clip: Clip, copies: int) -> list[list[Clip]]:
    """The clip's pieces, then each copy of them, less any that are all digital silence."""
    each = [pieces(clip), *zip(*augmented_pieces(clip, copies), strict=True)]
    return [[piece for piece in own if len(piece.live())] for own in each]


def derived_voices(speakers: Sequence[Sequence[Clip]], count: int) -> Iterator[list[Clip]]:
    """Up to `count` more speakers, with longer or shorter vocal tracts than the real ones."""
    for number in range(min(count, len(FALSE_RATES) * len(speakers))):
        turn, place = divmod(number, len(speakers))
        clips, rate = speakers[place], FALSE_RATES[(turn + place) % len(FALSE_RATES)]
        first = turn * len(clips) // len(FALSE_RATES)
        yield [
            Clip.from_samples(resample(clip.samples(), rate), clip.band)
            for clip in first_seconds([*clips[first:], *clips[:first]], VOICE_SECONDS)
            if len(clip.live()) > 1
        ]
