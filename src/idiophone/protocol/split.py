"""The part of the split that needs the audio: lengths, duplicates, and the final sides."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations

from idiophone.corpus.recording import Recording
from idiophone.protocol.facts import Facts
from idiophone.protocol.roles import (
    CROSS_SESSION,
    DEV,
    OPEN,
    TEST,
    TRAIN,
    UNUSED,
    overlapping,
    shared_across_split,
)
from idiophone.protocol.trials import Utterance
from idiophone.signal.layout import FRAME_RATE
from idiophone.support.text import natural

WANTED_TEST_SECONDS = 60
SAME_SESSION_SHARE = 0.25
LEAST_SESSION_HOLDERS = 4  # speakers with two training sessions, for development to hold one out
NOT_FOR_DEVELOPMENT = "is not for development"


@dataclass(frozen=True)
class Rules:
    protocol: str
    given: bool
    train_mics: Sequence[str]
    test_groups: Sequence[Sequence[str]]  # parallel test microphones
    tolerance_seconds: float
    skip_bad_files: bool
    guessed_sessions: bool = False
    nearness: Mapping[str, int] = field(default_factory=dict)  # ranks; unknown distances tie
    strangers: Sequence[str] = ()
    # For choosing without test speech: `dev` tests that side; a protocol holds out training speech.
    development: str = ""


@dataclass
class Split:
    protocol: str
    utterances: list[Utterance] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)

    def grouped(self, groups: Mapping[str, str]) -> "Split":
        for u in self.utterances:
            u.group = groups.get(u.key, "")
        return self


def split_speakers(
    recordings: Sequence[Recording],
    facts: Mapping[str, Mapping[str, Facts]],
    roles: Mapping[str, str],
    crosstalk: set[str],
    rules: Rules,
) -> Split:
    """Give each utterance its side. `facts` is by microphone. No speaker affects another."""
    split, by_speaker = Split(rules.protocol), defaultdict(list)
    for recording in recordings:
        by_speaker[recording.speaker].append(recording)
    for speaker, own in sorted(by_speaker.items()):
        bad: list[str] = []
        takes = _sound_takes(own, facts, rules.tolerance_seconds, bad)
        utterances = _in_order(takes, facts, roles, rules.nearness)
        _choose_test_speech(utterances, rules.protocol)
        if rules.development:
            _hold_out_development(utterances, rules.development)
        split.faults += _separate(utterances, takes, facts, crosstalk, rules)
        if rules.guessed_sessions:
            split.faults += _disguised_mics(utterances, takes)
        (split.skipped if rules.skip_bad_files else split.faults).extend(bad)
        trained = {mic for u in utterances if u.side == TRAIN for mic in u.mics}
        if speaker in rules.strangers or {roles[r.key] for r in own} == {DEV}:
            trained = {*rules.train_mics}  # they are not enrolled
        if lacking := ", ".join(mic for mic in rules.train_mics if mic not in trained):
            fault = f"{own[0].origin}: the speaker '{speaker}' has no training speech on {lacking}"
            if bad and rules.skip_bad_files:
                split.skipped.append(f"{fault}, and is left out.")
            elif not bad:
                split.faults.append(
                    f"{fault}. Add some, remove the speaker, or set `train_mics` or `strangers`."
                )
            continue
        split.utterances += utterances
    return split


Takes = dict[str, list[Recording]]  # by utterance
AllFacts = Mapping[str, Mapping[str, Facts]]


def _sound_takes(
    recordings: list[Recording], facts: AllFacts, tolerance: float, bad: list[str]
) -> Takes:
    takes = defaultdict(list)
    for r in sorted(recordings, key=lambda r: (r.key, r.mic)):
        if fault := facts[r.mic][r.key].fault:
            bad.append(f"{r.origin}: {fault}")
        else:
            takes[r.key].append(r)
    for key, rows in list(takes.items()):
        (least, a), *_, (most, b) = sorted(
            [(facts[r.mic][key].frames, r) for r in rows] * 2, key=lambda p: p[0]
        )
        if most - least > tolerance * FRAME_RATE:
            del takes[key]
            bad.append(
                f"{a.origin} lasts {least / FRAME_RATE:g} s and its parallel {b.origin} "
                f"{most / FRAME_RATE:g} s. Trim them, or raise `parallel_tolerance_seconds`."
            )
    return takes


def _in_order(
    takes: Takes, facts: AllFacts, roles: Mapping[str, str], nearness: Mapping[str, int]
) -> list[Utterance]:
    """Sessions by name; in a session, files by their first utterance id, and stretches by time."""
    firsts = sorted((rows[0] for rows in takes.values()), key=lambda r: natural(r.utterance))
    ranks: dict[str, int] = {}
    for r in firsts:
        ranks.setdefault(r.path, len(ranks))
    sessions = {name: natural(name) for name in {r.session for r in firsts}}
    firsts.sort(key=lambda r: (sessions[r.session], ranks[r.path], r.start))
    return [
        Utterance(
            r.key,
            r.speaker,
            r.session,
            min(facts[take.mic][r.key].frames for take in takes[r.key]),
            [take.mic for take in takes[r.key]],
            roles[r.key],
            id=r.utterance,
            speech=[
                s for own in _closest(takes[r.key], nearness) for s in facts[own.mic][r.key].speech
            ],
        )
        for r in firsts
    ]


def _closest(parallel: list[Recording], nearness: Mapping[str, int]) -> list[Recording]:
    best = min(nearness.get(r.mic, 0) for r in parallel)
    return [r for r in parallel if nearness.get(r.mic, 0) == best]


def _choose_test_speech(utterances: list[Utterance], protocol: str) -> None:
    sessions = defaultdict(list)
    for u in utterances:
        if u.side == OPEN:
            sessions[u.session].append(u)
            u.side = TRAIN
    if protocol != CROSS_SESSION:
        chosen = [u for own in sessions.values() for u in _last_quarter(own)]
    elif sessions and len({u.session for u in utterances}) > 1:
        lengths = {name: sum(u.frames for u in own) for name, own in sessions.items()}
        chosen = sessions[_held_out(lengths, sum(u.frames for u in utterances))]
    else:
        chosen = []
    for u in chosen:
        u.side = TEST


def _hold_out_development(utterances: list[Utterance], how: str) -> None:
    """Put the test speech away, and test on `dev` speech or on a part of the training speech."""
    training = [u for u in utterances if u.side == TRAIN]
    for u in utterances:
        if u.side == DEV and how == DEV and training:
            u.side = TEST
        elif u.side in (TEST, DEV):
            u.set_aside(NOT_FOR_DEVELOPMENT)
    if how != DEV:
        sessions_on = Counter(mic for mic, _ in {(m, u.session) for u in training for m in u.mics})
        needed = {u.session for u in training if any(sessions_on[mic] == 1 for mic in u.mics)}
        for u in training:
            u.side = TRAIN if how == CROSS_SESSION and u.session in needed else OPEN
        _choose_test_speech(training, how)


def _held_out(lengths: dict[str, int], total: int) -> str:
    """Among sessions with at most half of the speech: the shortest of a minute or more, else the
    longest. Ties go to the last."""
    names = list(reversed(lengths))
    minor = [name for name in names if 2 * lengths[name] <= total]
    ample = [name for name in minor if lengths[name] >= WANTED_TEST_SECONDS * FRAME_RATE]
    if minor and not ample:
        return max(minor, key=lengths.__getitem__)
    return min(ample or names, key=lengths.__getitem__)


def _last_quarter(session: list[Utterance]) -> list[Utterance]:
    """The fewest last utterances that make a quarter of the session; past one, never over half."""
    total, frames, count = sum(u.frames for u in session), 0, 0
    for u in reversed(session[1:]):
        if frames >= SAME_SESSION_SHARE * total or (count and 2 * (frames + u.frames) > total):
            break
        frames, count = frames + u.frames, count + 1
    return session[len(session) - count :]


def _separate(
    utterances: list[Utterance], takes: Takes, facts: AllFacts, crosstalk: set[str], rules: Rules
) -> list[str]:
    """Set aside test speech that training has heard or that a microphone lacks, and copies."""
    by_key, faults = {u.key: u for u in utterances}, []
    rows = [r for u in utterances for r in takes[u.key]]
    firsts: dict[str, Recording] = {}
    # Training comes first, so that a copy is always compared with the training one if there is one.
    ordered = sorted(rows, key=lambda r: [TRAIN, TEST, DEV, UNUSED].index(by_key[r.key].side))
    copies = [(firsts.setdefault(facts[r.mic][r.key].fingerprint, r), r) for r in ordered]
    for a, b in overlapping(rows) + copies:
        sides = {by_key[r.key].side: by_key[r.key] for r in (a, b)}
        if sides.keys() == {TRAIN, TEST}:
            pair = [r._replace(split=by_key[r.key].side) for r in (a, b)]
            faults += [shared_across_split(*pair)] if rules.given else []
            sides[TEST].set_aside("shares audio with training speech")
    for a, b in copies:
        first, copy = by_key[a.key], by_key[b.key]
        if first is not copy and first.side == copy.side != UNUSED and first.mics == copy.mics:
            copy.set_aside("is a copy of another utterance")
    for u in utterances:
        if u.side == UNUSED and not u.reason:
            u.set_aside("belongs to the other protocol")
        elif u.side == TEST and u.key in crosstalk and not rules.given:
            u.set_aside("shares audio with another speaker's utterance")
        elif u.side == TEST:
            group = {mic for mics in rules.test_groups if {*mics} & {*u.mics} for mic in mics}
            if group - {*u.mics}:
                u.set_aside("is missing on a parallel microphone")
    return faults


def _disguised_mics(utterances: list[Utterance], takes: Takes) -> list[str]:
    """Two sessions whose recordings have the same, varied lengths are one sitting heard twice."""
    lengths, examples = defaultdict(list), {}
    for u in utterances:
        r = takes[u.key][0]
        if u.side != UNUSED:
            lengths[u.side, u.session].append(u.frames)
            examples[u.side, u.session] = r
    by_lengths = defaultdict(list)
    for place, own in lengths.items():
        if len(set(own)) >= 5:
            by_lengths[tuple(own)].append(place)
    return [
        f"{examples[a].origin}: the sessions '{a[1]}' and '{b[1]}' of '{examples[a].speaker}' have "
        "recordings of just the same lengths, so they look like parallel microphones. Say which "
        "they are with `pattern`: {speaker}/{mic}/{utterance}.wav or {speaker}/{session}/*.wav"
        for places in by_lengths.values()
        for a, b in combinations(places, 2)
        if a[0] != b[0]
    ]
