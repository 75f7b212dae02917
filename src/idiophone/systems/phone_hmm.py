"""An HMM per speaker and phoneme, scored on the segments of one speaker-independent alignment."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Literal
from weakref import WeakKeyDictionary

import numpy as np
from annotated_types import Interval

from idiophone.extractors.phonemes import Phonemes
from idiophone.models.gaussians import Mixtures
from idiophone.models.mixture_training import variance_floor
from idiophone.models.phone_loop import STATES
from idiophone.models.tokens import PhonemeModel, TokenScorer, cut_tokens, pick
from idiophone.signal.dynamics import with_deltas
from idiophone.signal.layout import FRAME_RATE, POWER, is_live
from idiophone.speech import Clip, Part, Take, first_seconds, sum_within
from idiophone.support.errors import InputError
from idiophone.support.storage import Arrays, Ragged, nest
from idiophone.systems.base import Scorer, System

BACKGROUND_SECONDS = 2 * 3600  # shared equally among the speakers
FLOORS = {"adapted": 0.05, "maximum-likelihood": 1e-4}  # of the variance of all speech
BATCH_FRAMES = 100_000
PHONEMES = Phonemes()
# First frames, end frames, phonemes by speakers, and labels.
Scored = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Spoken:
    """The tokens of some speech, in order of time."""

    names: np.ndarray
    tokens: Ragged
    times: list[np.ndarray]  # each part's rows of (first frame, end frame)

    @classmethod
    def of(cls, parts: Sequence[Part], band: str) -> "Spoken":
        """Energy and 12 MFCC, with two derivatives, for each phoneme wholly inside a part.

        Nothing is normalised over an utterance. Energy is relative to the token's own mean, so
        loudness is no clue.
        """
        names, pieces, times = [], [], []
        for take, start, end in parts:
            frames, rows = take.frames(band), take.whole(band).extract(PHONEMES)
            live = is_live(frames)
            before = np.r_[0, np.cumsum(live)]
            rows = rows[(rows["first"] >= start) & (rows["end"] <= end)]
            rows = rows[before[rows["end"]] > before[rows["first"]]]
            x = with_deltas(frames[live][:, np.r_[POWER, 1:13]])
            pieces.append(cut_tokens(x, before[rows["first"]], before[rows["end"]]))
            names.append(rows["label"])
            times.append(np.column_stack([rows["first"], rows["end"]]))
        lengths = np.concatenate([np.diff(piece.bounds) for piece in pieces])
        tokens = Ragged(
            np.concatenate([piece.values for piece in pieces]), np.r_[0, np.cumsum(lengths)]
        )
        if len(lengths):
            energy = np.add.reduceat(tokens.values[:, 0], tokens.bounds[:-1]) / lengths
            tokens.values[:, 0] -= np.repeat(energy, lengths)
        return cls(np.concatenate(names), tokens, times)

    def each(self, phonemes: np.ndarray) -> Iterator[tuple[np.ndarray, Ragged]]:
        for name in phonemes:
            which = np.flatnonzero(self.names == name)
            yield which, pick(self.tokens, which)


@dataclass(frozen=True, kw_only=True)
class PhoneHmm(System):
    """A clip's score is the sum of the scores of the phonemes that lie wholly inside it."""

    adds_up = True

    training: Literal["adapted", "maximum-likelihood"] = "adapted"
    gaussians: Annotated[int, Interval(ge=1, le=64)] = 2
    iterations: Annotated[int, Interval(ge=1, le=100)] = 5
    relevance: Annotated[float, Interval(gt=0, le=1000)] = 16.0

    def extractors(self, side: str) -> Sequence[Phonemes]:
        return [PHONEMES]

    def background(self, speakers: Mapping[str, Sequence[Clip]]) -> Arrays:
        from idiophone.models.baum_welch import baum_welch, even_start  # loads hmmlearn

        for name, own in speakers.items():
            wholes = (take.whole(clip.band) for clip in own for take, _, _ in clip.parts)
            if not any(len(whole.extract(PHONEMES)) for whole in wholes):
                raise InputError(
                    f"No training utterance of '{name}' gave phonemes. "
                    "Give this speaker transcripts or alignments that match the audio."
                )
        share = max(BACKGROUND_SECONDS / len(speakers), 10 / FRAME_RATE)
        clips = [clip for own in speakers.values() for clip in first_seconds(own, share)]
        spoken = Spoken.of(_spans(clips), clips[0].band)
        phonemes, variance = np.unique(spoken.names), variance_floor(spoken.tokens.values, 1.0)
        floor = FLOORS["adapted"] * variance
        models = [
            baum_welch(
                even_start(tokens, self.gaussians, floor), tokens, floor, 2 * self.iterations
            )
            for _, tokens in spoken.each(phonemes)
        ]
        return _to_arrays(models) | {"phonemes": phonemes, "variance": variance}

    def enrol(self, background: Arrays, clips: Sequence[Clip]) -> Arrays:
        """A phoneme that the speaker never said keeps the speaker-independent model."""
        from idiophone.models.baum_welch import baum_welch, even_start

        spoken, models = Spoken.of(_spans(clips), clips[0].band), []
        floor = FLOORS[self.training] * background["variance"]
        for number, (_, tokens) in enumerate(spoken.each(background["phonemes"])):
            model = phoneme_model(background, number)
            if len(tokens) and self.training == "adapted":
                model = baum_welch(model, tokens, floor, self.iterations, self.relevance)
            elif len(tokens):
                model = baum_welch(
                    even_start(tokens, self.gaussians, floor), tokens, floor, self.iterations
                )
            models.append(model)
        return _to_arrays(models)

    def score(
        self, background: Arrays, speakers: Sequence[Arrays], clips: Sequence[Clip]
    ) -> np.ndarray:
        return self.scorer(background, speakers)(clips)

    def scorer(self, background: Arrays, speakers: Sequence[Arrays]) -> "PhonemeScorer":
        return PhonemeScorer(background, speakers)

    def details(self, scorer: Scorer, utterances: Sequence[Clip]) -> Arrays:
        """Every phoneme's scores, length and label, for the voting rules and the phonemes' table."""
        assert isinstance(scorer, PhonemeScorer)
        firsts, ends, values, labels = zip(*scorer.phonemes(utterances).values(), strict=True)
        scores = Ragged.join(values)
        frames = np.concatenate(ends) - np.concatenate(firsts)
        arrays = {"scores": scores.values, "bounds": scores.bounds, "frames": frames}
        return nest("phoneme", arrays | {"labels": np.concatenate(labels)})


class PhonemeScorer:
    """Scores each take's phonemes once, however many clips hold them."""

    def __init__(self, background: Arrays, speakers: Sequence[Arrays]) -> None:
        self.labels, self.speakers = background["phonemes"], len(speakers)
        self.scorers = [
            TokenScorer([phoneme_model(own, p) for own in speakers])
            for p in range(len(self.labels))
        ]
        self.scored: WeakKeyDictionary[Take, Scored] = WeakKeyDictionary()

    def __call__(self, clips: Sequence[Clip]) -> np.ndarray:
        scored = self.phonemes(clips)
        return sum_within(clips, lambda take: scored[take][:3])[None]

    def phonemes(self, clips: Sequence[Clip]) -> dict[Take, Scored]:
        """Every phoneme of the clips' takes. One that training never heard scores 0 for all."""
        takes, band = [part.take for part in _spans(clips)], clips[0].band
        for parts in _batches([take for take in takes if take not in self.scored], band):
            spoken = Spoken.of(parts, band)
            scores = np.zeros((len(spoken.names), self.speakers), np.float32)
            for scorer, (which, tokens) in zip(self.scorers, spoken.each(self.labels), strict=True):
                if len(which):
                    scores[which] = scorer(tokens)
            cuts = np.cumsum([len(times) for times in spoken.times])[:-1]
            own = np.split(scores, cuts), np.split(spoken.names, cuts)
            for part, times, values, names in zip(parts, spoken.times, *own, strict=True):
                self.scored[part.take] = times[:, 0], times[:, 1], values, names
        return {take: self.scored[take] for take in takes}


def phoneme_model(arrays: Arrays, number: int) -> PhonemeModel:
    states = slice(STATES * number, STATES * (number + 1))
    return PhonemeModel(Mixtures.from_arrays(arrays)[states], arrays["stay"][states])


def _to_arrays(models: Sequence[PhonemeModel]) -> Arrays:
    arrays = Mixtures.join([model.mixtures for model in models]).to_arrays()
    return arrays | {"stay": np.concatenate([model.stay for model in models])}


def _spans(clips: Sequence[Clip]) -> list[Part]:
    """Each take once, as far as the clips reach, so that no phoneme is lost at a cut."""
    spans: dict[Take, Part] = {}
    for take, start, end in (part for clip in clips for part in clip.parts):
        _, first, last = spans.get(take, (take, start, end))
        spans[take] = Part(take, min(first, start), max(last, end))
    return list(spans.values())


def _batches(takes: Sequence[Take], band: str) -> Iterator[list[Part]]:
    batch, frames = [], 0
    for take in takes:
        batch.append(Part(take, 0, len(take.frames(band))))
        frames += batch[-1].end
        if frames >= BATCH_FRAMES or take is takes[-1]:
            yield batch
            batch, frames = [], 0
