"""A corpus as the speech to enrol, cut just as the workflow cuts it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from idiophone.corpus.reader import read_corpus
from idiophone.corpus.recording import Recording
from idiophone.protocol.loading import Loaded, load_takes
from idiophone.protocol.net_speech import spoken_trials
from idiophone.protocol.roles import CROSS_SESSION, DEV, SAME_SESSION, TEST, TRAIN
from idiophone.protocol.split import LEAST_SESSION_HOLDERS, Rules, split_speakers
from idiophone.protocol.trials import Trials, Utterance, training_clips
from idiophone.signal.activity import runs_of
from idiophone.signal.detection import speech_frames
from idiophone.speech import Clip, Part, Take
from idiophone.support.errors import InputError, raise_faults
from idiophone.systems.base import System

Speakers = dict[str, list[Clip]]


@dataclass(frozen=True)
class Speech:
    """Some utterances of a corpus, on all their microphones."""

    utterances: list[Utterance]
    recordings: list[Recording]
    loaded: Loaded
    band: str
    # A stretch is always the same clip, so that what was extracted from it is used again.
    _clips: dict[tuple[Part, ...], Clip] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        corpus: str | Path,
        band: str | None = None,
        pattern: str | None = None,
        channel: int | None = None,
        with_dev: bool = False,
    ) -> "Speech":
        """All of it, except rows whose `split` is test or dev. `development` may need the latter."""
        left_out = (TEST,) if with_dev else (TEST, DEV)
        rows = read_corpus(corpus, pattern, channel).recordings
        recordings = [r for r in rows if r.split not in left_out]
        if all(r.split == DEV for r in recordings):
            raise InputError(
                f"Every row of {corpus} is test or dev speech. Mark the rows to enrol as train."
            )
        loaded = load_takes(recordings)
        if band and band != loaded.band == "narrowband":
            raise InputError(
                f"{corpus} holds telephone-band speech. Enrol everyone with --band narrowband."
            )
        whole = cls([], recordings, loaded, band or loaded.band)
        return replace(whole, utterances=whole._split()[TRAIN])

    @property
    def sessions(self) -> Counter[str]:
        """How many each speaker has."""
        return Counter(speaker for speaker, _ in {(u.speaker, u.session) for u in self.utterances})

    def among(self, names: Sequence[str]) -> "Speech":
        return replace(self, utterances=[u for u in self.utterances if u.speaker in names])

    def training(self, system: System) -> Speakers:
        cut = training_clips(
            self.utterances,
            self._takes(self.utterances),
            self.band,
            system.train_seconds,
            system.enrols_whole_utterances,
        )
        return {
            name: [self._clips.setdefault(c.parts, c) for c in own] for name, own in cut.items()
        }

    def hold_out(self) -> tuple["Speech", dict[str, Clip]]:
        """The rest, and each speaker's shortest session, or else the last quarter of the only one."""
        sessions: dict[str, dict[str, list[Utterance]]] = defaultdict(lambda: defaultdict(list))
        for u in self.utterances:
            sessions[u.speaker][u.session].append(u)
        kept, held = [], {}
        for name, own in sessions.items():
            shortest = min(own.values(), key=lambda session: sum(u.frames for u in session))
            kept += [u for session in own.values() if session is not shortest for u in session]
            left, parts = 0 if len(own) > 1 else sum(u.frames for u in shortest) * 3 // 4, []
            for number, u in enumerate(shortest):
                left -= (cut := min(left, u.frames))
                kept += [replace(u, frames=cut)] if cut else []
                take = self.loaded.takes[u.key, u.mics[number % len(u.mics)]]
                parts += [Part(take, cut, u.frames)] if cut < u.frames else []
            held[name] = Clip(tuple(parts), self.band)
        return replace(self, utterances=kept), held

    def development(
        self, lengths: Sequence[float]
    ) -> tuple["Speech", list[tuple[Trials, list[Clip]]]]:
        """The workflow's split for choosing settings: what trains, and each microphone's trials."""
        sessions = self.sessions
        several = sum(count > 1 for count in sessions.values()) >= LEAST_SESSION_HOLDERS
        given = any(r.split == DEV and r.speaker in sessions for r in self.recordings)
        sides = self._split(DEV if given else CROSS_SESSION if several else SAME_SESSION)
        return replace(self, utterances=sides[TRAIN]), list(self._trials(sides[TEST], lengths))

    def _trials(
        self, utterances: list[Utterance], lengths: Sequence[float]
    ) -> Iterator[tuple[Trials, list[Clip]]]:
        for takes in self._takes(utterances).values():
            own = [
                replace(u, speech=runs_of(speech_frames(takes[u.key].samples())).tolist())
                for u in utterances
                if u.key in takes
            ]
            if len(trials := spoken_trials(own, lengths)):
                yield trials, trials.clips(takes, self.band)

    def _takes(self, utterances: list[Utterance]) -> dict[str, dict[str, Take]]:
        return {
            mic: {u.key: self.loaded.takes[u.key, mic] for u in utterances if mic in u.mics}
            for mic in self.loaded.facts
        }

    def _split(self, development: str = "") -> dict[str, list[Utterance]]:
        rules = Rules(CROSS_SESSION, False, [], [], 0.5, False, development=development)
        roles = {r.key: DEV if r.split == DEV else TRAIN for r in self.recordings}
        split = split_speakers(self.recordings, self.loaded.facts, roles, set(), rules)
        raise_faults(split.faults)
        return {side: [u for u in split.utterances if u.side == side] for side in (TRAIN, TEST)}
