"""Meetings assembled from real speech, and how much of them a timeline gets wrong."""

from collections.abc import Iterable, Mapping

import numpy as np
from pyannote.core import Annotation, Segment, Timeline
from pyannote.metrics.identification import IdentificationErrorRate

RATE = 16_000
Turns = list[tuple[float, float, str]]


def assemble(
    voices: Mapping[str, np.ndarray], seconds: float, longest_gap: float, rng: np.random.Generator
) -> tuple[np.ndarray, Turns]:
    """Turns of 2 to 6 s, cut from each voice's speech wherever they fall. None is used twice."""
    left, parts, turns, name = dict(voices), [], [], None
    floor = min(
        np.percentile(x[: len(x) // 800 * 800].reshape(-1, 800).std(1), 10) for x in left.values()
    )
    while (now := sum(map(len, parts)) / RATE) < seconds:
        length = round(rng.uniform(2, 6) * RATE)
        if not (able := [n for n, own in left.items() if n != name and len(own) >= length]):
            break
        name = str(rng.choice(able))
        gap = rng.normal(0, max(floor, 1e-4), round(rng.uniform(0, longest_gap) * RATE))
        parts += [left[name][:length], gap.astype(np.float32)]
        left[name] = left[name][length:]
        turns.append((now, now + length / RATE, name))
    return np.concatenate(parts), turns


def errors(truth: Turns, found: Iterable[tuple[float, float, str]]) -> np.ndarray:
    """Seconds with the wrong name, missed, added, and in the true turns. There is no collar."""
    reference, hypothesis = _annotation(truth), _annotation(found)
    whole = Timeline([Segment(0, truth[-1][1] + 1)])
    parts = IdentificationErrorRate()(reference, hypothesis, uem=whole, detailed=True)
    return np.array([parts[k] for k in ("confusion", "missed detection", "false alarm", "total")])


def _annotation(turns: Iterable[tuple[float, float, str]]) -> Annotation:
    annotation = Annotation()
    for start, end, name in turns:
        annotation[Segment(start, end)] = name
    return annotation
