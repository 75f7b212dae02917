"""Finished alignments: TextGrid, CTM, HTK and Festival labels, MLF and TIMIT .PHN."""

import math
import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from functools import lru_cache, partial
from itertools import accumulate
from operator import itemgetter
from pathlib import Path, PurePosixPath
from string import ascii_uppercase

from idiophone.corpus.folders import visible_files
from idiophone.corpus.recording import Recording
from idiophone.signal.audio import open_audio
from idiophone.signal.layout import FRAME_RATE
from idiophone.support.errors import InputError
from idiophone.support.text import clean, numbered_lines, read_text
from idiophone.transcripts.lexicon import NOT_SPEECH, plain_phone
from idiophone.transcripts.symbols import AlignmentFailure, Timed

Label = tuple[str, float, float]  # phoneme, start and end in seconds
Lines = Sequence[tuple[int, str]]
# One file's labels by their owner: a speaker, `speaker#channel`, `#channel`, an utterance or "".
Tracks = dict[str, list[Label]]
SUFFIXES = (".textgrid", ".ctm", ".mlf", ".phn", ".lab", ".rec")  # the first kind found is used
HTK_TICKS = 10_000_000
TOUCH_SECONDS = 1e-4  # a label that reaches no further into an utterance is its neighbour's


def _phone_tiers(path: Path) -> Tracks:
    from praatio.utilities.textgrid_io import parseTextgridStr

    text = read_text(path) + "\n"  # else praatio drops the last interval
    try:
        tiers = parseTextgridStr(text, includeEmptyIntervals=True)["tiers"]
    except Exception:  # praatio fails in many ways
        raise InputError(
            f"{path} is not a whole TextGrid. Save it from Praat as a text file."
        ) from None
    own = [
        tier
        for tier in tiers
        if tier["class"] == "IntervalTier"
        and re.search("phon|^mau$", name := tier["name"].lower())
        and not name.endswith(" - words")
    ]
    own = [t for t in own if t["name"].lower().split(" - ")[-1] == "phones"] or own
    tracks: Tracks = {}
    for tier in own:  # its name is followed by its start, its end and its number of intervals
        quoted = re.escape(tier["name"].replace('"', '""'))
        stated = re.search(rf'"{quoted}"(?:[^"\n]*\n+){{3}}[^"\d]*(\d{{1,9}})', text)
        if len(tier["entries"]) < (int(stated[1]) if stated else 1):
            raise InputError(
                f"{path} is not a whole TextGrid: the tier '{tier['name']}' lacks some of the "
                "intervals that it announces. Copy it again, or make the alignment again."
            )
        tracks[tier["name"].rpartition(" - ")[0]] = [
            _label(str(path), str(name), str(start), str(end))
            for start, end, name in tier["entries"]
            if str(name).strip()
        ]
    if not own or len(tracks) < len(own):
        names = ", ".join(repr(tier["name"]) for tier in tiers)
        raise InputError(
            f"{path} has the tiers {names or 'of no name'}. "
            "Name just one 'phones', or one for each speaker 'SPEAKER - phones'."
        )
    return tracks


def _owner(path: Path, owners: Collection[str], r: Recording) -> str:
    """Which of a TextGrid's tiers of phones is a recording's."""
    wanted = [r.key, f"{r.speaker}#{r.channel or 0}", r.speaker]
    for owner in owners if len(owners) == 1 else wanted:
        if owner in owners:
            return owner
    raise InputError(
        f"{path} has {len(owners)} tiers of phones, and none for '{r.speaker}'. "
        f"Name one '{r.speaker} - phones'."
    )


def read_timed_lines(path: Path, lines: Lines, ticks: int) -> list[Label]:
    """`start end label`, in `ticks` a second; or in seconds, if the times have a decimal mark.

    Festival's lines are `end colour label`, in seconds, below a header that ends in `#`.
    """
    texts = [line for _, line in lines]
    if "#" in texts and not any(line[0].isdigit() for line in texts[: texts.index("#")]):
        lines = lines[texts.index("#") :]
    rows = [(number, line.split()) for number, line in lines if not line.startswith(("#", ";"))]
    colours = all(len(row) > 2 and re.fullmatch(r"-?\d+", row[1]) for _, row in rows)
    if colours and any(re.search("[.,]", row[0]) for _, row in rows):
        starts = ["0.0", *(row[0] for _, row in rows)]
        rows = [(n, [starts[i], row[0], row[2].rstrip(";")]) for i, (n, row) in enumerate(rows)]
    if any(re.search("[.,]", time) for _, row in rows for time in row[:2]):
        ticks = 1
    labels = []
    for number, row in rows:
        if len(row) < 3:
            raise InputError(f"{path}, line {number}: has no times. Write: start end phoneme")
        context = re.match(
            r"[^-]*-([^+]+)|([^+]+)\+", row[2]
        )  # a triphone, or a full-context label
        name = (context[1] or context[2]) if context and row[2] != "ax-h" else row[2]
        labels.append(_label(f"{path}, line {number}", name, row[0], row[1], ticks))
    return labels


def read_mlf(path: Path) -> dict[str, list[Label]]:
    blocks: dict[str, list[tuple[int, str]]] = {}
    block = None
    for number, line in numbered_lines(path):
        if line.startswith('"'):
            block = blocks[str(PurePosixPath(line.strip('"') or "?").with_suffix(""))] = []
        elif line == ".":
            block = None
        elif block is not None:
            block.append((number, line))
        elif line.upper() != "#!MLF!#":
            raise InputError(
                f'{path}, line {number}: expected a name in quotes, such as "*/a.lab".'
            )
    return {name: read_timed_lines(path, lines, HTK_TICKS) for name, lines in blocks.items()}


def _ctm_tracks(path: Path) -> dict[str, Tracks]:
    found: dict[str, dict[str, list[Label]]] = defaultdict(lambda: defaultdict(list))
    for number, line in numbered_lines(path):
        if not line.startswith((";;", "#")):
            if len(row := line.split()) < 5:
                raise InputError(
                    f"{path}, line {number}: write: name channel start duration phoneme"
                )
            where = f"{path}, line {number}"
            start, length = _time(where, row[2]), _time(where, row[3])
            found[row[0]][row[1]].append((clean(row[4]), start, start + length))
    # Channels are counted from A or 1, or from 0 in a file that has a channel 0.
    used = sorted({channel for channels in found.values() for channel in channels})
    numbers = {str(n + ("0" not in used)): n for n in range(256)}
    numbers |= {letter: n for n, letter in enumerate(ascii_uppercase)}
    if not all(channel.upper() in numbers for channel in used):
        numbers = {channel.upper(): n for n, channel in enumerate(used)}
    return {
        name: {f"#{numbers[channel.upper()]}": labels for channel, labels in channels.items()}
        for name, channels in found.items()
    }


def ctm_name(name: str) -> str:
    """A name that is one field, and that starts no comment."""
    return re.sub(r"[\s#;]", "_", name)


def _time(where: str, text: str) -> float:
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        value = math.nan
    if not 0 <= value < 1e14:
        raise InputError(f"{where}: '{text[:40]}' is not a time. Each phoneme needs its times.")
    return value


def _label(where: str, name: str, start: str, end: str, ticks: int = 1) -> Label:
    label = (clean(name), _time(where, start) / ticks, _time(where, end) / ticks)
    if label[2] < label[1]:
        raise InputError(f"{where}: '{name}' ends before it starts. Correct its times.")
    return label


def _read_one(path: Path, audio: str) -> Tracks:
    if path.suffix.lower() == ".textgrid":
        return _phone_tiers(path)
    ticks = HTK_TICKS
    if path.suffix.lower() == ".phn":
        with open_audio(audio) as sound:
            ticks = sound.samplerate
    return {"": read_timed_lines(path, numbered_lines(path), ticks)}


def _given(tracks: Tracks, audio: str) -> Tracks:
    return tracks


def _endings(name: str) -> list[str]:
    """A path in lower case, then without its first part, and so on."""
    parts = clean(name).lower().split("/")
    return ["/".join(parts[first:]) for first in range(len(parts))]


class _Timeline:
    """Labels in order, so that each row of a long file finds its own by bisection."""

    def __init__(self, labels: list[Label]) -> None:
        self.labels = sorted(labels, key=itemgetter(1))
        self.reach = list(accumulate((end for _, _, end in self.labels), max))

    def between(self, start: float, end: float) -> list[Label]:
        start, end = start + TOUCH_SECONDS, end - TOUCH_SECONDS
        last = bisect_left(self.labels, end, key=itemgetter(1))
        return [p for p in self.labels[bisect_right(self.reach, start) : last] if p[2] > start]


class LabelFiles:
    """Finds a recording's labels by its file's name, or else by its utterance id.

    A name is lengthened by its folders until it fits one recording and one set of labels, so
    `recordings` should be all those of a microphone.
    """

    def __init__(self, place: str | Path, recordings: Sequence[Recording]) -> None:
        place = Path(place)
        paths = [place / name for name in visible_files(place)] if place.is_dir() else [place]
        suffix = next((s for s in SUFFIXES if any(p.suffix.lower() == s for p in paths)), None)
        if suffix is None:
            raise InputError(f"{place} holds no file that ends in {', '.join(SUFFIXES)}.")
        self.suffix = suffix
        self.sources: dict[str, list[tuple[Path, Callable[[str], Tracks]]]] = defaultdict(list)
        for path in (path for path in paths if path.suffix.lower() == suffix):
            named = {str(path.with_suffix("")): partial(_read_one, path)}
            if suffix == ".ctm":
                named = {name: partial(_given, own) for name, own in _ctm_tracks(path).items()}
            elif suffix == ".mlf":
                named = {name: partial(_given, {"": own}) for name, own in read_mlf(path).items()}
            for name, source in named.items():
                # An audio file's whole path may be the end of another's. It then has to fit whole.
                whole = "/" + name.removeprefix(f"{place}/").lstrip("/")
                for ending in {*self._endings(name), self._endings(whole)[0]}:
                    self.sources[ending].append((path, source))
        names = {name for r in recordings for name in _file_names(r)}
        self.file_uses = Counter(ending for name in names for ending in self._endings(name))
        self.id_uses = Counter(r.utterance.lower() for r in recordings)
        self.channel_speakers: dict[str, dict[int, set[str]]] = defaultdict(
            partial(defaultdict, set)
        )
        for r in recordings:
            self.channel_speakers[r.path][r.channel or 0].add(r.speaker)
        self._timelines = lru_cache(16)(self._read)  # a long file is read once for all its rows

    def labels(self, r: Recording) -> list[Label] | None:
        """Phonemes without silence, in seconds from the start of the utterance.

        None means that no labels have its name.
        """
        by_file = (e for name in _file_names(r) for e in self._endings(name))
        names = [(name, r.start) for name in by_file if self.file_uses[name] == 1]
        ids = [r.key] + [r.utterance] * (self.id_uses[r.utterance.lower()] == 1)
        for name, offset in names + [(self._endings(name)[0], 0.0) for name in ids]:
            if len(self.sources.get(name, ())) == 1:
                end = math.inf if r.end is None else offset + r.end - r.start
                return [
                    (plain_phone(phone), round(a - offset, 7), round(b - offset, 7))
                    for phone, a, b in self._own(name, r).between(offset, end)
                    if plain_phone(phone).lower() not in NOT_SPEECH
                ]
        return None

    def phonemes(self, r: Recording, frames: int) -> Timed:
        """The labels of an utterance of so many frames, or else an `AlignmentFailure`."""
        if (labels := self.labels(r)) is None:
            raise AlignmentFailure("no labels have the name of its file or its utterance")
        if not labels:
            raise AlignmentFailure("its labels are blank, or hold only silence where it lies")
        if r.end is None and labels[-1][2] > frames / FRAME_RATE + 1:
            raise AlignmentFailure("its labels run past the end of its audio")
        timed, done = [], 0
        for name, start, end in labels:
            first = max(round(start * FRAME_RATE), done)
            if first < (last := min(round(end * FRAME_RATE), frames)):
                timed.append((name, first, done := last))
        if 2 * len(timed) < len(labels):
            raise AlignmentFailure(
                "its labels are under 10 ms long, so their times have another unit"
            )
        return timed

    def _endings(self, name: str) -> list[str]:
        return _endings(ctm_name(name) if self.suffix == ".ctm" else name)

    def _read(self, name: str, audio: str) -> dict[str, _Timeline] | InputError:
        try:
            return {owner: _Timeline(own) for owner, own in self.sources[name][0][1](audio).items()}
        except InputError as error:
            return error

    def _own(self, name: str, r: Recording) -> _Timeline:
        if isinstance(timelines := self._timelines(name, r.path), InputError):
            raise timelines.with_traceback(None)
        sides = {frozenset(own) for own in self.channel_speakers[r.path].values()}
        if self.suffix == ".ctm":
            # Kaldi calls any one channel 1. It serves all that hold the same speakers.
            if len(timelines) > 1 or (len(sides) > 1 and self.file_uses[name]):
                return timelines.get(f"#{r.channel or 0}", _Timeline([]))
        elif len(timelines) == 1 and any(timelines.keys() & own - {r.speaker} for own in sides):
            return _Timeline([])  # the only tier is that of another speaker in the file
        return timelines[_owner(self.sources[name][0][0], timelines, r)]


def _file_names(r: Recording) -> tuple[str, str]:
    return r.path, str(Path(r.path).with_suffix(""))
