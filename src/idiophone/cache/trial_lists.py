"""One system on one trial list, with the cached speech of a run."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from idiophone.cache.answers import Answers
from idiophone.cache.speech import StoredSpeech
from idiophone.corpus.recording import Recording
from idiophone.extractors.imported import Imported, ImportedScores
from idiophone.protocol.trial_lists import TrialList
from idiophone.protocol.trials import Utterance
from idiophone.speech import Clip, Part, Take
from idiophone.support.errors import InputError
from idiophone.support.text import listed, natural
from idiophone.systems.base import System
from idiophone.systems.listed import score_list


def list_scores(
    system: System,
    trials: TrialList,
    speech: StoredSpeech | None,
    recordings: Sequence[Recording],
    as_norm: int | None,
) -> np.ndarray:
    """The list decides what is enrolled and tested, so the sides of the split play no part.

    Another toolkit's file needs no `speech`.
    """
    files = [e for e in system.extractors("test") if isinstance(e, Imported)]
    if files and isinstance(files[0], ImportedScores):
        return trials.scores_from(files[0].file)
    answers, inside = speech.answers if speech else Answers([]), set(trials.speaker_names)
    sides = ("train", "test", "dev", "unused")
    wholes = speech.wholes(*sides) if speech else _unheard(recordings, _Unheard(answers))
    keys = {*trials.test_keys, *(key for own in trials.enrolled_keys for key in own)}
    if missing := sorted(keys - {u.key for u, _ in wholes}):
        raise InputError(
            f"A trial list names utterances that cannot be read: {listed(missing)}. "
            "`idiophone check` says why."
        )
    needs_others = system.needs_background or as_norm or not system.comparable
    wholes = [
        (u, c) for u, c in wholes if u.key in keys or (needs_others and u.speaker not in inside)
    ]
    for extractor in files:
        found = extractor.read(recordings, [u for u, _ in wholes])[0]
        answers.add(extractor.name, {clip: found[u.key] for u, clip in wholes})
    outside: dict[str, list[Clip]] = defaultdict(list)
    for u, clip in wholes:
        outside[u.speaker] += [clip] * (u.speaker not in inside)
    return score_list(system, trials, {u.key: clip for u, clip in wholes}, outside, as_norm)


@dataclass(eq=False)
class _Unheard(Take):
    """Stands for audio that is never read."""

    answers: Answers

    def stored(self, extractor: Any, clip: Clip) -> np.ndarray | None:
        return self.answers.get(extractor.name, clip)


def _unheard(recordings: Sequence[Recording], take: Take) -> list[tuple[Utterance, Clip]]:
    ordered = sorted(
        recordings, key=lambda r: (r.speaker, natural(r.session), natural(r.utterance))
    )
    utterances = (Utterance(r.key, r.speaker, r.session, 1, [r.mic], "unused") for r in ordered)
    return [(u, Clip((Part(take, 0, u.frames),), session=u.session)) for u in utterances]
