"""What a sound corpus holds, and which trials it supplies."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from idiophone.protocol.experiment import Experiment
from idiophone.protocol.net_speech import holds_speech, speech_frames_in
from idiophone.protocol.split import Split
from idiophone.protocol.trials import Utterance, cut_trials, length_name
from idiophone.protocol.verdict import Verdict
from idiophone.signal.layout import FRAME_RATE
from idiophone.support.errors import InputError
from idiophone.support.tables import Row, aligned
from idiophone.support.text import listed, natural

MINUTE = 60 * FRAME_RATE
MOST_NAMED = 50  # files passed over for one reason, and copies


def describe(
    experiment: Experiment,
    split: Split,
    verdict: Verdict,
    account: Mapping[str, Any],
    refuse_untested: bool = True,
) -> dict[str, Any]:
    """Counts of speech and trials, and notes on whatever a reader of the figures must know.

    `account` says how the corpus was read: its `layout`, `columns`, `passed_over` and `notes`.
    """
    verdict.apply(utterances := split.utterances)
    speakers = sorted({u.speaker for u in utterances if u.side == "train"}, key=natural)
    if len(speakers) < 2:
        raise InputError("Fewer than two speakers have sound recordings. Mend or add some.")
    strangers = {u.speaker for u in utterances if u.side == "test"} - {*speakers}
    mics = []
    for name, mic in experiment.mics.items():
        frames: Counter[str] = Counter()
        for u in utterances:
            frames[u.side] += u.frames * (mic.source in u.mics)
        mics.append(
            {
                "mic": name,
                "simulated": mic.simulated,
                "distance_m": mic.distance_m,
                "band": mic.band,
            }
            | {"train_minutes": frames["train"] / MINUTE * (name in experiment.train_mics)}
            | {"test_minutes": frames["test"] / MINUTE * (name in experiment.test_mics)}
        )
    trials, notes = [], [*account["notes"], *verdict.notes]
    for group in (groups := experiment.tested_groups()):
        tests = [u for u in utterances if u.side == "test" and group[0] in u.mics]
        tests = [u for u in tests if u.speaker not in strangers]
        where = f" on {listed(group)}" if len(groups) > 1 else ""
        rows = _count_trials(tests, experiment.seconds, speakers, where, notes)
        names = [mic for mic in experiment.test_mics if experiment.mics[mic].source in group]
        trials += [row | {"mics": ", ".join(names)} for row in rows]
    if refuse_untested and not any(row["trials"] for row in trials):
        raise InputError(f"The corpus supplies no trial. {_why_untested(trials, utterances)}")
    reasons = Counter(u.reason for u in utterances if u.reason and experiment.seconds)
    for reason, count in reasons.items():  # trial lists leave nothing out
        owners = sorted({u.speaker for u in utterances if u.reason == reason}, key=natural)
        which = f"{count} utterance{'s' * (count > 1)} of {listed(owners)}"
        notes.append(f"Left out, as each {reason}: {which}.")
    if strangers:
        notes.append(f"Strangers, who are tested and not enrolled: {listed(sorted(strangers))}.")
    if count := sum(u.side == "dev" for u in utterances):
        notes.append(f"{count} `dev` utterances are neither enrolled nor tested.")
    if count := sum(not row["left_out"] for row in verdict.twins):
        notes.append(
            f"{count} training utterances sound like another speaker's. Check their labels."
        )
    return {
        **account,
        "protocol": split.protocol,
        "speakers": len(speakers),
        "sessions": len({(u.speaker, u.session) for u in utterances if u.speaker not in strangers}),
        "speaker_names": listed(speakers),
        "session_names": listed(sorted({u.session for u in utterances} - {""}, key=natural)),
        "session_rows": verdict.sessions,
        "mics": mics,
        "trials": trials,
        "twins": verdict.twins,
        "notes": notes,
        "skipped": sorted(split.skipped),
    }


def _count_trials(
    tests: Sequence[Utterance],
    lengths: Sequence[float],
    speakers: list[str],
    where: str,
    notes: list[str],
) -> list[Row]:
    trials = cut_trials(tests, lengths)
    speech = speech_frames_in(trials, tests)
    spoken, rows, before = holds_speech(speech, trials["frames"]), list[Row](), None
    for seconds in sorted(lengths):
        cut, name = trials["seconds"] == seconds, length_name(seconds)
        able = set(trials["speaker"][cut & spoken].tolist())
        rows.append(
            {"seconds": seconds, "speakers_tested": len(able), "trials": int((cut & spoken).sum())}
            | {"left_out_without_speech": int((cut & ~spoken).sum())}
            | {
                "net_speech_seconds": float(np.mean(speech[cut & spoken])) / FRAME_RATE
                if able
                else None
            }
        )
        lost = [s for s in speakers if s not in able and (before is None or s in before)]
        if not able:
            notes.append(f"No session has {name} of test speech{where}: that length has no row.")
        elif lost and before is None:
            notes.append(f"Enrolled but not tested{where}: {listed(lost)}.")
        elif lost:
            notes.append(
                f"From {name} up the tested speakers change{where}: too little test speech from "
                f"{listed(lost)}."
            )
        before = able
    counts = [(row["left_out_without_speech"], length_name(row["seconds"])) for row in rows]
    if silent := ", ".join(f"{count} at {name}" for count, name in counts if count):
        notes.append(f"Trials without speech are left out{where}: {silent}.")
    return rows[::-1]


def _why_untested(trials: Sequence[Row], utterances: Sequence[Utterance]) -> str:
    if any(row["left_out_without_speech"] for row in trials):
        return "No speech was found in the test recordings. Listen to them, and check `channel`."
    if any(u.side == "test" for u in utterances):
        shortest = length_name(min(row["seconds"] for row in trials))
        return f"No session has {shortest} of test speech. Add shorter `test_seconds`."
    if reasons := Counter(u.reason for u in utterances if u.reason):
        return f"Each test utterance {reasons.most_common(1)[0][0]}. Mend that, or give a `split`."
    return "No speaker has two utterances in a session. Divide the files with `start` and `end`."


def description_tables(description: Mapping[str, Any]) -> dict[str, list[Row]]:
    passed = (line.partition(": ") for line in description["passed_over"])
    return {
        "microphones": description["mics"],
        "trials": [row for row in description["trials"] if row["trials"]],
        "sessions": description["session_rows"],
        "columns": [
            {"column": name, "read_as": use} for name, use in description["columns"].items()
        ],
        "copies": description["twins"],
        "passed_over": [{"file": file, "reason": reason} for file, _, reason in passed],
    }


def as_text(description: dict[str, Any], brief: bool = False) -> str:
    """A description for the terminal; if `brief`, only its first line and its first notes."""
    head = "{speakers} speakers, {sessions} sessions, protocol: {protocol}".format(**description)
    notes = [*description["notes"], *(f"Skipped: {fault}" for fault in description["skipped"])]
    passed = defaultdict(list)
    for row in description_tables(description)["passed_over"]:
        passed[row["reason"]].append(row["file"])
    most = 3 if brief else MOST_NAMED
    notes += [f"Passed over ({reason}): {listed(files, most)}" for reason, files in passed.items()]
    if brief:
        return "\n".join([head, *notes[:8], *["The report has further notes."] * (len(notes) > 8)])
    notes += ["{utterance} sounds like {twin}".format(**r) for r in description["twins"][:most]]
    reading = [
        f"Read as: {description['layout']}",
        f"Speakers: {description['speaker_names']}",
        f"Sessions: {description['session_names'] or 'not named'}",
        *(f"  {column}: {use}" for column, use in description["columns"].items()),
    ]
    mics = [["microphone", "", "band", "train min", "test min"]] + [
        [
            *(row["mic"], "simulated" if row["simulated"] else "recorded", row["band"]),
            *(f"{row['train_minutes']:.1f}", f"{row['test_minutes']:.1f}"),
        ]
        for row in description["mics"]
    ]
    trials = [["microphones", "length", "speakers", "trials"]] + [
        [row["mics"], length_name(row["seconds"]), str(row["speakers_tested"]), str(row["trials"])]
        for row in description["trials"]
    ]
    parts = [head, "\n".join(reading), aligned(mics, 3), aligned(trials, 1), "\n".join(notes)]
    parts += [_needs(**description["estimate"])] if "estimate" in description else []
    return "\n\n".join(filter(None, parts))


def _needs(cpu_seconds: float, cores: int, seconds: float, job_mb: float, disk_mb: float) -> str:
    def time(seconds: float) -> str:
        size, unit = (
            (3600, "hours") if seconds > 5400 else (60, "min") if seconds > 90 else (1, "s")
        )
        return f"{float(f'{seconds / size:.2g}'):g} {unit}"

    def space(mb: float) -> str:
        size, unit = (1000, "GB") if mb >= 1000 else (1, "MB")
        return f"{float(f'{mb / size:.2g}'):g} {unit}"

    shared = f", or {time(seconds)} on all {cores}" * (cores > 1)
    return (
        "A run from the start needs, to within a factor of about two:\n"
        f"  time    {time(cpu_seconds)} on one core of this machine{shared}\n"
        f"  memory  {space(job_mb)} for the largest job\n"
        f"  disk    {space(disk_mb)}"
    )
