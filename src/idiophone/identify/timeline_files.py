"""Timelines as RTTM, as TextGrids and as pictures."""

import os
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from idiophone.identify.batch import Batch
from idiophone.identify.identifier import Identifier
from idiophone.identify.timeline import UNKNOWN, Timeline, Turn
from idiophone.support.errors import InputError
from idiophone.support.storage import replacing

MOST_ROWS = 40  # of a picture; those who talk less share the last


def write_timelines(
    identifier: Identifier, batch: Batch, folders: dict[str, Path], force: bool, **options: Any
) -> None:
    """RTTM goes to standard output. `folders` are by suffix: TextGrid, png or both."""
    names, labels = (
        _file_names(batch.paths),
        dict(zip(identifier.speakers, _fields(identifier.speakers), strict=True)),
    )
    for suffix, folder in folders.items():
        _prepare(folder, [folder / f"{name}.{suffix}" for name in names.values()], force)
    channel = (options.get("channel") or 0) + 1
    for path, turns in batch.each(lambda path: identifier.timeline(path, **options), False):
        if turns is None:
            continue
        if not turns:
            print(f"idiophone: {path} holds no speech.", file=sys.stderr)
        for start, end, speaker in turns:
            times = f"{start:.3f} {end - start:.3f}"
            name = labels.get(speaker, speaker)
            print(f"SPEAKER {names[path]} {channel} {times} <NA> <NA> {name} <NA> <NA>")
        for suffix, folder in folders.items():
            with replacing(folder / f"{names[path]}.{suffix}") as partial:
                WRITERS[suffix](turns, partial, Path(path).name)


def talk_time(turns: Sequence[Turn]) -> dict[str, float]:
    """Each speaker's seconds: the most first, and strangers last."""
    seconds = dict.fromkeys((turn.speaker for turn in turns), 0.0)
    for start, end, speaker in turns:
        seconds[speaker] += end - start
    return dict(sorted(seconds.items(), key=lambda item: (item[0] == UNKNOWN, -item[1])))


def write_textgrid(turns: Timeline, path: Path, title: str) -> None:
    """A tier for each speaker, as long as the recording."""
    from praatio.utilities.textgrid_io import getTextgridAsStr

    span = {"xmin": 0, "xmax": max(turns.seconds, 0.01)}
    tiers = [
        {"class": "IntervalTier", "name": name, **span}
        | {"entries": [tuple(turn) for turn in turns if turn.speaker == name]}
        for name in talk_time(turns) or [UNKNOWN]
    ]
    path.write_text(getTextgridAsStr(span | {"tiers": tiers}, "long_textgrid", True), "utf-8")


def write_picture(turns: Timeline, path: Path, title: str) -> None:
    """A row of turns for each speaker, with their talk time beside it."""
    import matplotlib
    from matplotlib.figure import Figure

    from idiophone.reporting.canvas import COLOURS, STYLE
    from idiophone.reporting.lettering import letter, wrapped

    if len(times := talk_time(turns)) > MOST_ROWS:
        kept = {*list(times)[: MOST_ROWS - 2], UNKNOWN}
        others = f"{len(times.keys() - kept)} others"
        shared = [t if t.speaker in kept else t._replace(speaker=others) for t in turns]
        return write_picture(Timeline(shared, turns.seconds), path, title)
    unit, size = ("minutes", 60) if turns.seconds > 300 else ("seconds", 1)
    with matplotlib.rc_context(STYLE):
        figure = Figure((7, 1.1 + 0.3 * max(len(times), 1)), layout="constrained")
        axes, rows = figure.add_subplot(), range(len(times))
        for row, name in enumerate(times):
            bars = [(t.start / size, (t.end - t.start) / size) for t in turns if t.speaker == name]
            colour = "#8c8c8c" if name == UNKNOWN else COLOURS[row % (len(COLOURS) - 1)]
            axes.broken_barh(bars, (row - 0.35, 0.7), color=colour, linewidth=0)
        axes.set_yticks(rows, [wrapped(name[:48], 24) for name in times])
        axes.set(xlim=(0, max(turns.seconds, 1) / size), xlabel=f"Time ({unit})")
        axes.set(ylim=(max(len(times), 1) - 0.5, -0.5), title=wrapped(title, 90))
        total, right = sum(times.values()), axes.secondary_yaxis("right")
        right.set_yticks(rows, [f"{_clock(own)} ({own / total:.0%})" for own in times.values()])
        right.set_ylabel("Talk time")
        right.tick_params(length=0)
        right.spines["right"].set_visible(False)
        letter(figure)
        figure.savefig(path, format="png", dpi=200)


WRITERS = {"TextGrid": write_textgrid, "png": write_picture}


def _clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"


def _file_names(paths: Sequence[str]) -> dict[str, str]:
    """Each file's name without its suffix. Files of one name get the folders that tell them apart."""
    alike, names = defaultdict(list), {}
    for path in dict.fromkeys(paths):
        alike[Path(path).stem.lower()].append(path)
    for own in alike.values():
        folders = [Path(path).absolute().parent for path in own]
        top = os.path.commonpath(folders)
        for path, folder in zip(own, folders, strict=True):
            names[path] = "_".join([*folder.relative_to(top).parts, Path(path).stem])
    return dict(zip(names, _fields(list(names.values())), strict=True))


def _fields(names: Sequence[str]) -> list[str]:
    """The names as single words, all different. RTTM's fields end at a space."""
    fields, seen = [], Counter[str]()
    for name in names:
        field = word = re.sub(r"\s", "_", name) or "_"
        while seen[field.lower()]:
            seen[word.lower()] += 1
            field = f"{word}_{seen[word.lower()]}"
        seen[field.lower()] += 1
        fields.append(field)
    return fields


def _prepare(folder: Path, files: list[Path], force: bool) -> None:
    """Refuse before the long work. A TextGrid may hold someone's corrections."""
    if not force and (there := next(filter(os.path.lexists, files), None)):
        raise InputError(f"{there} already exists. Name another folder, or add --force.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder} cannot be made ({error.strerror}). Name another.") from None
