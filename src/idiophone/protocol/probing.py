"""Finding twins among a speaker's recordings, which may show microphones that pose.

A recording's *twin* is another utterance of the same speaker that holds mostly the same speech.
`find_copies` gives the clear twins. Faint ones, from a far microphone, are sought for a sample of
the recordings, at every lag, and count only where there are many.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby, islice

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from idiophone.corpus.recording import Recording
from idiophone.protocol.findings import Copy, Key, Pair, Twins
from idiophone.protocol.posing import LEAST_PAIRS, MOSTLY, often
from idiophone.signal.coherence import SPAN, best_lags, match
from idiophone.signal.soundprint import Print

PROBES = 12  # recordings in a sample
CANDIDATES = 3  # recordings that are compared closely with each of them
STANDS_OUT = 1.6  # a twin's correlation over the next recording's: a monotone is like them all
SUSPECTS = 3  # pairs of a speaker's sessions that get a sample of their own
TWIN_SHARE = 0.55  # of the shorter recording; windows that overlap by half are no twins
MOST_MICS = 32  # a larger family of twins is one file that was copied often


def probe_speakers(
    recordings: Iterable[Recording], prints: Mapping[Key, np.ndarray], copies: Sequence[Copy[Key]]
) -> dict[str, tuple[Twins, Twins]]:
    """For each speaker: the twins among all recordings, and those where they are densest.

    `copies` is all that `find_copies` returned.
    """
    ordered = sorted(recordings, key=lambda r: (r.speaker, r.session, r.mic, r.key))
    rows = {(r.key, r.mic): r for r in ordered}
    prober, found = _Prober(rows, prints, copies), {}
    for speaker, group in groupby(rows, lambda key: rows[key].speaker):
        keys = list(group)
        if len({key[0] for key in keys}) > 1:
            whole = prober.survey(keys, keys, prober.clear[speaker])
            found[speaker] = whole, prober.strongest(keys, whole)
    return found


class _Prober:
    def __init__(
        self,
        rows: dict[Key, Recording],
        prints: Mapping[Key, np.ndarray],
        copies: Sequence[Copy[Key]],
    ) -> None:
        self.rows, self.prints = rows, prints
        own = [
            c
            for c in copies
            if c.a in rows and c.b in rows and rows[c.a].speaker == rows[c.b].speaker
        ]
        close = [(c.a, c.b) for c in own if max(c.share_of_a, c.share_of_b) >= TWIN_SHARE]
        # An utterance with a known copy needs no probe: it can be left out.
        self.copied = {key[0] for c in own if self.apart(c.a, c.b) for key in (c.a, c.b)}
        self.families = DisjointSet(key[0] for key in rows)
        for a, b in close:
            self.families.merge(a[0], b[0])
        self.clear: dict[str, list[Pair]] = defaultdict(list)
        for a, b in close:
            if self.apart(a, b) and self.families.subset_size(a[0]) <= MOST_MICS:
                self.clear[rows[a].speaker].append((a, b))

    def apart(self, a: Key, b: Key) -> bool:
        """Whether nothing in the corpus already ties two recordings to one moment or one sitting."""
        x, y = self.rows[a], self.rows[b]
        one_stretch = (x.file or x.path) == (y.file or y.path) and x.overlaps(y)
        one_sitting = x.mic != y.mic and (x.session, x.split) == (y.session, y.split)
        return not (x.key == y.key or one_stretch or one_sitting)

    def strongest(self, keys: list[Key], whole: Twins) -> Twins:
        """The survey of a whole speaker, or of two sessions if only they are parallel.

        Clear twins in a few sessions decide nothing, for they can be left out. Faint ones cannot.
        """
        place = {key: (self.rows[key].session, self.rows[key].mic) for key in keys}
        if whole.decisive or len({*place.values()}) == 1:
            return whole
        best = whole
        suspects = Counter(frozenset((place[a], place[b])) for a, b in whole.clear + whole.faint)
        for suspect, _ in suspects.most_common(SUSPECTS):
            sides = sorted(
                ([k for k in keys if place[k] == side] for side in sorted(suspect)), key=len
            )
            clear = [(a, b) for a, b in whole.clear if {place[a], place[b]} == suspect]
            part = self.survey(sides[0], sides[-1], clear)
            if part.decisive and len(part.faint) > 1:
                return part
            if part.share >= MOSTLY and len(part.clear + part.faint) >= LEAST_PAIRS:
                best = part._replace(decisive=False)
        return best

    def survey(self, keys: list[Key], among: list[Key], clear: list[Pair]) -> Twins:
        rest = [key for key in keys if key[0] not in self.copied]
        probes = min(PROBES, len(rest))
        sample = [rest[(2 * i + 1) * len(rest) // (2 * probes)] for i in range(probes)]
        hits = list(self.probe(sample, among)) if sample else []
        faint = sorted({(min(pair), max(pair)) for pair in hits})
        twinned = {key[0] for pair in clear for key in pair}
        share = (
            sum(key[0] in twinned for key in keys) + len(rest) * len(hits) / max(probes, 1)
        ) / len(keys)
        families = len({self.families[a[0]] for a, _ in clear + faint})
        decisive = (share >= MOSTLY and families >= LEAST_PAIRS) or often(
            len(faint), len(hits), probes
        )
        return Twins(share, clear, faint, len(hits), probes, decisive)

    def probe(self, sample: list[Key], among: list[Key]) -> Iterator[Pair]:
        """Look for the loudest seconds of each sampled recording in all of the others."""
        probes = [(p, _loudest(p)) for p in map(self.read, sample)]
        best = np.array(list(best_lags(probes, map(self.read, among)))).transpose(2, 1, 0)
        for key, (p, start), (scores, lags) in zip(sample, probes, best, strict=True):
            others = (i for i in np.argsort(-scores) if self.apart(key, among[i]))
            ranked = list(islice(others, CANDIDATES + 1))
            usual = scores[ranked[-1]] if len(ranked) > CANDIDATES else 0
            at = start + int(p.weights(start, start + SPAN).argmax())
            for i in ranked[:CANDIDATES]:
                other, lag = self.read(among[i]), int(lags[i])
                overlap = min(p.frames, other.frames - lag) - max(0, -lag)
                if scores[i] > STANDS_OUT * usual and overlap >= TWIN_SHARE * min(
                    p.frames, other.frames
                ):
                    found = match(p, other, lag, at)
                    if found and found.likely:
                        yield key, among[i]
                        break

    def read(self, key: Key) -> Print:
        return Print.of(self.prints[key])


def _loudest(p: Print) -> int:
    """The first frame of the span with the most speech."""
    totals = np.cumsum(p.weights(-1, max(p.frames, SPAN)) ** 2, dtype=float)
    return int((totals[SPAN:] - totals[:-SPAN]).argmax())
