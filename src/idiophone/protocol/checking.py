"""The check of a whole corpus: every speaker's faults, and what shows only between speakers."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from statistics import median

from idiophone.corpus.recording import Recording
from idiophone.protocol.bands import check_band
from idiophone.protocol.facts import Facts
from idiophone.protocol.findings import Findings, Key
from idiophone.protocol.leaks import Twin, find_twins
from idiophone.protocol.posing import posing_microphones
from idiophone.protocol.roles import TEST, TRAIN
from idiophone.protocol.split import NOT_FOR_DEVELOPMENT, AllFacts, Split
from idiophone.protocol.verdict import Verdict
from idiophone.signal.layout import FRAME_RATE
from idiophone.support.errors import InputError
from idiophone.support.tables import Row
from idiophone.support.text import listed, natural

Surveyed = list[tuple[Recording, Facts]]


@dataclass(frozen=True)
class Check:
    chosen_bands: Mapping[str, str]  # of the microphones whose band a sample of files decided
    recognisers_know: Mapping[str, Collection[str]]  # the fingerprints of their training speech
    refused: str = "all"  # of the copies: `many` spares single ones, and `none` only lists them

    def __call__(
        self, recordings: Sequence[Recording], facts: AllFacts, findings: Findings, split: Split
    ) -> Verdict:
        pairs = ((r, facts[r.mic][r.key]) for r in sorted(recordings, key=lambda r: (r.key, r.mic)))
        surveyed = [pair for pair in pairs if not pair[1].fault]
        sides = {u.key: u.side for u in split.utterances}
        verdict = Verdict(
            split.faults + (_shared_between_speakers(surveyed) if self.refused == "all" else []),
            _sessions(surveyed, sides),
        )
        spoken = [bool(u.speech) for u in split.utterances if u.side == TRAIN]
        if 2 * sum(spoken) < len(spoken):
            verdict.knows_speech = False
            verdict.notes.append(
                "Most training recordings do not sound like speech, so no trial is left out for "
                "lack of it. If they should be speech, listen to them and check `channel`."
            )
        for mic, band in self.chosen_bands.items():
            train, test = (
                [
                    (r, own.bandwidth_hz)
                    for r, own in surveyed
                    if (r.mic, sides.get(r.key)) == (mic, side)
                ]
                for side in (TRAIN, TEST)
            )
            try:
                verdict.notes += filter(
                    None, [check_band(band, train or test, test if train else [])]
                )
            except InputError as error:
                verdict.faults.append(str(error))
        for name, known in self.recognisers_know.items():
            verdict.faults += [
                f"{r.origin}: is test speech here, and the recogniser '{name}' was trained on it. "
                "Train the recogniser on other speech."
                for r, own in surveyed
                if sides.get(r.key) == TEST and own.fingerprint in known
            ][:3]
        rows, copies = {(r.key, r.mic): r for r, _ in surveyed}, findings.copies
        twins = find_twins(split.utterances, copies, rows)
        verdict.faults += posing_microphones(rows, findings.twins)
        verdict.faults = sorted(verdict.faults, key=natural) + _too_little_left(split, twins, rows)
        verdict.copies = sorted({(c.a[0], c.b[0]) for c in copies if c.a[0] != c.b[0]})
        verdict.twins = [twin._asdict() for twin in twins]
        return verdict


def _shared_between_speakers(surveyed: Surveyed) -> list[str]:
    firsts: dict[str, Recording] = {}
    pairs = ((firsts.setdefault(facts.fingerprint, r), r) for r, facts in surveyed)
    return [
        f"{a.origin} and {b.origin} hold the same audio, under the speakers '{a.speaker}' and "
        f"'{b.speaker}'. Remove the wrong one."
        for a, b in pairs
        if a.speaker != b.speaker
    ]


def _too_little_left(
    split: Split, twins: Sequence[Twin], rows: Mapping[Key, Recording]
) -> list[str]:
    """Where most test speech is copied, the rest cannot be trusted either."""
    tests = {u.key: u for u in split.utterances if u.side == TEST}
    gone = [t for t in twins if t.left_out and t.utterance in tests and t.twin not in tests]
    developing = any(u.reason == NOT_FOR_DEVELOPMENT for u in split.utterances)
    if developing or 2 * sum(tests[t.utterance].frames for t in gone) <= sum(
        u.frames for u in tests.values()
    ):
        return []
    paths = {
        key: r.path + (f" at {r.start:g} s" if r.start else "") for (key, _), r in rows.items()
    }
    pairs = listed([f"\n  {paths[t.utterance]} sounds like {paths[t.twin]}" for t in gone], 50)
    return [
        f"{len(gone)} of {len(tests)} test utterances sound like copies of training speech, which "
        f"leaves too little. Test on other speech, or name any that are no copies in `keep_copies`.{pairs}"
    ]


def _sessions(surveyed: Surveyed, sides: Mapping[str, str]) -> list[Row]:
    sessions = defaultdict(list)
    for r, facts in surveyed:
        sessions[r.speaker, r.session, r.mic].append((facts, sides.get(r.key, "unused")))
    return [
        {"speaker": speaker, "session": session, "mic": mic, "utterances": len(own)}
        | {"minutes": sum(facts.frames for facts, _ in own) / FRAME_RATE / 60}
        | {"sides": ", ".join(sorted({side for _, side in own}))}
        | {
            "bandwidth_hz": round(median(hz))
            if (hz := [*filter(None, (f.bandwidth_hz for f, _ in own))])
            else None
        }
        for (speaker, session, mic), own in sorted(
            sessions.items(), key=lambda p: [*map(natural, p[0])]
        )
    ]
