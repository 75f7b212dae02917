"""The corpus's rows, as the files that rules name in their input.

Each list holds only what its readers use, and is named by its content. A change to the corpus
therefore reruns just the jobs whose list it changes.
"""

import json
import os
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from idiophone.corpus.reader import Corpus
from idiophone.corpus.recording import Recording
from idiophone.protocol.breakdown import Values, group_of
from idiophone.protocol.roles import OPEN, TEST, Roles
from idiophone.signal.audio import open_audio
from idiophone.support.errors import InputError
from idiophone.support.hashing import digest
from idiophone.support.sampling import evenly
from idiophone.support.storage import replacing

FOLDER = Path(".snakemake/corpus")
# Its rows only word messages, so its name is fixed and it reruns nothing.
CURRENT_ORIGINS = str(FOLDER / "origins.json")
SHARD_SECONDS = 2 * 3600  # of one microphone
ONE_SHARD_SECONDS = 600  # up to which a second shard's jobs would take longer to start than to work
MEASURED_FILES = 8  # of each microphone and format


def seconds_per_mic(recordings: Sequence[Recording]) -> float:
    """A guess from the sizes of the files, and the lengths of a few."""
    seconds: dict[str, float] = defaultdict(float)
    unknown = defaultdict(list)
    for r in recordings:
        seconds[r.mic] += r.end - r.start if r.end else 0
        if not r.end and r.size > 0:
            unknown[r.mic, r.path.rpartition("/")[2].rpartition(".")[2].lower()].append(r)
    for (mic, _), own in unknown.items():
        seconds[mic] += sum(r.size for r in own) / _bytes_per_second(evenly(own, MEASURED_FILES))
    return max(seconds.values())


def sizes_of(recordings: Sequence[Recording], roles: Roles) -> dict[str, int]:
    """Where the split is still open, it is taken to hold out one session, or else a quarter."""
    sessions = Counter(speaker for speaker, _ in {(r.speaker, r.session) for r in recordings})
    parts = {speaker: count if count > 1 else 4 for speaker, count in sessions.items()}
    lengths = [r.end - r.start if r.end else r.size / 32_000 for r in recordings]
    tested = sum(
        length / parts[r.speaker] if role == OPEN else length * (role == TEST)
        for r, length in zip(recordings, lengths, strict=True)
        for role in [roles.by_key[r.key]]
    )
    seconds = seconds_per_mic(recordings)
    return {
        "speakers": len(sessions),
        "utterances": len(roles.by_key),
        "seconds": round(seconds),
        "tested_seconds": round(seconds * tested / (sum(lengths) or 1)),
        "longest_seconds": round(seconds_per_mic([recordings[lengths.index(max(lengths))]])),
    }


def _bytes_per_second(recordings: Sequence[Recording]) -> float:
    size, seconds = 0, 0.0
    for r in recordings:
        with suppress(InputError), open_audio(r.path) as sound:  # the check reports bad files
            size += r.size if sound.likely_seconds else 0
            seconds += sound.likely_seconds
    return size / seconds if seconds else 32_000


def into_shards(recordings: Sequence[Recording], count: int | None) -> dict[str, list[Recording]]:
    """Speakers by a stable hash, so that a new one changes one shard."""
    if count is None:  # a power of two changes seldom as a corpus grows
        seconds = seconds_per_mic(recordings)
        least = 1 if seconds <= ONE_SHARD_SECONDS else 2
        count = max(least, 1 << int(seconds / SHARD_SECONDS / 2).bit_length())
    places = {name: int(digest(name), 16) % count for name in {r.speaker for r in recordings}}
    shards = defaultdict(list)
    for recording in recordings:
        shards[places[recording.speaker]].append(recording)
    return {f"{place + 1}of{count}": shards[place] for place in sorted(shards)}


def account_of(corpus: Corpus) -> dict[str, Any]:
    """How the corpus was read. What a run keeps inside the corpus's folder is not the user's."""
    ours = re.compile(r"(?:^|/)(?:results|logs/idiophone)/.*: not audio")
    passed_over = [line for line in corpus.passed_over if not ours.search(line)]
    return {"layout": corpus.layout, "columns": corpus.columns, "passed_over": passed_over}


class Lists:
    def __init__(
        self,
        corpus: Corpus,
        notes: Sequence[str],
        shards: Mapping[str, Sequence[Recording]],
        roles: Mapping[str, Roles],
        traits: Sequence[str],
        breakdown: Values,
    ) -> None:
        self.files: dict[str, str] = {}  # by the name that rules know
        self._texts: dict[str, str] = {}  # by file
        recordings = corpus.recordings
        origins: dict[str, dict[str, str]] = defaultdict(dict)
        columns: dict[str, dict[str, str]] = defaultdict(dict)
        for r in recordings:
            origins[r.mic][r.key] = r.origin
            columns[r.key] |= r.traits
        self._add("account", account_of(corpus) | {"notes": notes})
        self._add("origins", origins)
        self._add("columns", columns)
        self._add("breakdown", breakdown)
        self._add("texts", {r.key: r.text for r in recordings if r.text})
        for trait in traits:
            classes = {r.speaker: r.traits[trait].lower() for r in recordings if trait in r.traits}
            self._add(f"trait {trait}", classes)
        for shard, rows in shards.items():
            audio = [r._replace(origin="", split="", text="", traits={}) for r in rows]
            for mic in origins:
                self._add(f"recordings {mic} {shard}", [r for r in audio if r.mic == mic])
            keys = dict.fromkeys(r.key for r in rows)
            groups = {r.key: group_of(breakdown, r.key) for r in rows}
            # A column that never differs within a speaker changes no trial, and reruns no split.
            if len({(r.speaker, groups[r.key]) for r in rows}) == len({r.speaker for r in rows}):
                groups = {}
            for fold_dir, own in roles.items():
                sides = {key: own.by_key[key] for key in keys}
                self._add(
                    f"roles {fold_dir} {shard}",
                    [sides, sorted(own.crosstalk & keys.keys()), groups],
                )

    def _add(self, name: str, content: Any) -> None:
        text = json.dumps(content)
        self.files[name] = str(FOLDER / f"{name.split()[0]}.{digest(text)}.list.json")
        self._texts[self.files[name]] = text

    def content(self, name: str) -> Any:
        return json.loads(self._texts[self.files[name]])

    def write(self, for_real: bool) -> None:
        """A dry run needs the files too, but leaves alone those of a run that may be going on."""
        FOLDER.mkdir(parents=True, exist_ok=True)
        texts = self._texts | {CURRENT_ORIGINS: self._texts[self.files["origins"]]}
        if for_real:
            for old in {*map(str, FOLDER.glob("*.list.json")), CURRENT_ORIGINS} - {*self._texts}:
                Path(old).unlink(missing_ok=True)
        for file, text in texts.items():
            if not Path(file).exists():
                with replacing(Path(file)) as partial:
                    partial.write_text(text, encoding="utf-8")
                    os.utime(partial, (1e9, 1e9))  # older than any output
