"""Parallel microphones that a corpus presents as separate sessions, or as one microphone."""

import re
from collections import Counter
from collections.abc import Mapping
from pathlib import PurePath
from string import digits

from idiophone.corpus.recording import Recording
from idiophone.protocol.findings import Key, Twins

MOSTLY = 0.7  # the share of recordings with a twin from which they are not a few copies
OFTEN = 0.25  # the same for faint twins, which cannot be left out one by one
LEAST_PAIRS = 4


def posing_microphones(
    rows: Mapping[Key, Recording], twins: Mapping[str, tuple[Twins, Twins]]
) -> list[str]:
    """A fault for each speaker whose recordings are parallel, though the corpus does not say so."""
    wholes, bests = ([own[n] for own in twins.values()] for n in (0, 1))
    # What is too little in one speaker is enough if the others show it too.
    widespread = sum(s.share >= MOSTLY for s in bests) >= max(2, len(bests) / 2)
    pooled = often(
        sum(len(s.faint) for s in wholes),
        sum(s.hits for s in wholes),
        sum(s.probes for s in wholes),
    )
    return [
        _fault([(rows[a], rows[b]) for a, b in s.clear + s.faint])
        for s in bests
        if s.decisive or (widespread and s.share >= MOSTLY) or (pooled and s.faint)
    ]


def often(pairs: int, hits: int, probes: int) -> bool:
    """Whether so many faint twins in a sample are more than chance."""
    return pairs >= LEAST_PAIRS and hits >= OFTEN * probes


def _fault(pairs: list[tuple[Recording, Recording]]) -> str:
    a, b = pairs[0]
    examples = "; ".join(
        " and ".join(r.path + (f" at {r.start:g} s" if r.start else "") for r in pair)
        for pair in pairs[:2]
    )
    remedy = (
        "In a table, give each pair one `utterance` and `session`, and each microphone its `mic`"
    )
    patterns = Counter(_pattern(x, y) for x, y in pairs)
    pattern, count = patterns.most_common(1)[0]
    if pattern and a.mic == b.mic and 2 * count > len(pairs):
        remedy += f'; or read the folder with `pattern: "{pattern}"`'
    return (
        f"{a.origin}: recordings of '{a.speaker}' hold the same speech, so they look like parallel "
        f"microphones ({examples}). {remedy}. If they are copies, remove them."
    )


def _pattern(a: Recording, b: Recording) -> str:
    """The pattern under which two paths differ only in their microphone, or nothing."""
    x, y = PurePath(a.path), PurePath(b.path)
    if len(x.parts) != len(y.parts) or a.speaker not in x.parts[:-1]:
        return ""
    differing = [i for i, (p, q) in enumerate(zip(x.parts, y.parts, strict=True)) if p != q]
    if len(differing) != 1:
        return ""
    speaker = max(i for i, part in enumerate(x.parts[:-1]) if part == a.speaker)
    parts = ["{session}" if part == a.session else "*" for part in x.parts[:-1]] + ["{utterance}"]
    parts[speaker] = "{speaker}"
    parts[differing[0]] = "{mic}" if x.parent != y.parent else _name_pattern(x.stem, y.stem)
    kept = parts[min(speaker, differing[0]) :]
    return "**/" + "/".join(kept) + x.suffix if all(kept) else ""


def _name_pattern(x: str, y: str) -> str:
    """For file names that differ in their first word or their last."""
    xs, ys = re.split(r"([-_. ])", x), re.split(r"([-_. ])", y)
    if len(xs) > 2 and xs[1:] == ys[1:]:
        return f"{{mic}}{xs[1]}{{utterance}}"
    if len(xs) > 2 and xs[:-1] == ys[:-1]:
        word = xs[-1].rstrip(digits)  # `{utterance}` ends at the first text like this
        lead = xs[-2] + (
            word if word == ys[-1].rstrip(digits) and word not in (xs[-1], ys[-1]) else ""
        )
        return f"{{utterance}}{lead}{{mic}}" if x.count(lead) == 1 else ""
    return ""
