"""Finding the recordings that hold the same speech, by their sound prints."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Generic

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from idiophone.protocol.findings import WHOLE, Copy, K
from idiophone.signal.coherence import SLACK, Match, match
from idiophone.signal.soundprint import FRAME_SECONDS, Print

NEIGHBOURS = 8  # marks on either side in the sorted index that a mark votes for
AROUND = np.arange(-NEIGHBOURS, NEIGHBOURS + 1)
QUERY = 256  # frames, about 4 s, whose votes are counted together
LEAST_VOTES = 4  # and one for every 40 marks of the query
MOST_MISSES, MOST_CANDIDATES = 2, 16  # for each query


def find_copies(
    prints: Mapping[K, np.ndarray],
    speakers: Mapping[K, str] | None = None,
    among: Iterable[K] | None = None,
) -> list[Copy[K]]:
    """Pairs that share speech. Many copies of one recording give enough pairs to join them all.

    With `speakers`, only the recordings in it are sought. Each speaker is also searched alone, so
    that poor copies within a speaker are found as surely in a large corpus as in a small one.
    `among` chooses and orders the prints. No print is kept in memory.
    """
    search = _Search(prints, list(prints if among is None else among))
    groups = defaultdict(list)
    for number, key in enumerate(search.keys):
        if speakers is None or key in speakers:
            groups[speakers[key] if speakers else ""].append(number)
    for group in groups.values():
        search.among(group, range(len(group)))
    if any(len(group) < len(search.keys) for group in groups.values()):
        search.among(range(len(search.keys)), sorted(chain(*groups.values())))
    return [copy for _, copy in sorted(search.copies.items())]


class _Search(Generic[K]):
    """Checks the index's candidates. Recordings go by their number in `keys`."""

    def __init__(self, prints: Mapping[K, np.ndarray], keys: list[K]) -> None:
        self.prints, self.keys = prints, keys
        self.copies: dict[tuple[int, int], Copy[K]] = {}
        self.alike = DisjointSet(range(len(self.keys)))  # each wholly a copy of the others

    def read(self, number: int) -> Print:
        return Print.of(self.prints[self.keys[number]])

    def among(self, numbers: Sequence[int], places: Iterable[int]) -> None:
        """Seek the recordings at some places in `numbers` among all of those."""
        if len(numbers) < 2:
            return
        index = _Index(map(self.read, numbers))
        for place in places:
            own = self.read(number := numbers[place])
            matches: dict[int, list[Match]] = defaultdict(list)
            for candidates in index.queries(place, own):
                self.check(number, own, ((numbers[i], *rest) for i, *rest in candidates), matches)
            for other, found in matches.items():
                if certain := [m for m in found if m.certain]:
                    self.record(number, other, certain)

    def check(
        self,
        number: int,
        own: Print,
        candidates: Iterable[Sequence[int]],
        matches: dict[int, list[Match]],
    ) -> None:
        """Go down one query's candidates until a few have failed. No stretch is compared twice."""
        misses = 0
        for other, lag, at in candidates:
            pair = (min(number, other), max(number, other))
            if pair in self.copies or self.alike.connected(number, other):
                continue
            known = (
                m
                for m in matches[other]
                if m.start <= at < m.end and (m.certain or abs(m.lag - lag) <= SLACK)
            )
            found = next(known, None)
            if not found and (found := match(own, self.read(other), lag, at)):
                matches[other].append(found)
            misses += not (found and found.certain)
            if misses == MOST_MISSES:
                return

    def record(self, number: int, other: int, matches: list[Match]) -> None:
        here = _shared(self.read(number), [(m.start, m.end) for m in matches])
        there = _shared(self.read(other), [(m.start + m.lag, m.end + m.lag) for m in matches])
        shares, seconds = {number: here[0], other: there[0]}, min(here[1], there[1])
        a, b = sorted(shares)
        similarity = np.average(
            [m.similarity for m in matches], weights=[m.evidence for m in matches]
        )
        self.copies[a, b] = Copy(
            self.keys[a], self.keys[b], float(similarity), seconds, shares[a], shares[b]
        )
        if min(shares.values()) >= WHOLE:
            self.alike.merge(a, b)


def _shared(p: Print, stretches: list[tuple[int, int]]) -> tuple[float, float]:
    """The share of a print's speech in some stretches, which may overlap, and their seconds."""
    energy, frames, done = 0.0, 0, 0
    for start, end in sorted(stretches):
        start, done = max(start, done), max(end, done)
        energy, frames = energy + p.energy(start, done), frames + done - start
    return min(energy / p.whole_energy, 1.0), frames * FRAME_SECONDS


class _Index:
    """Every mark with its frame, in 64 bits, sorted. The recordings' frames are numbered through.

    A mark votes for its neighbours, however alike they are (an LSH forest of one tree; Bawa, Condie
    and Ganesan, 2005). So each mark costs the same, and the match gets stricter as the index grows.
    """

    def __init__(self, prints: Iterable[Print]) -> None:
        entries, starts = array("Q"), [0]
        for p in prints:
            entries.frombytes(_entries(p, starts[-1]).tobytes())
            starts.append(starts[-1] + p.frames)
        self.entries = np.frombuffer(entries, np.uint64)
        self.entries.sort()
        self.starts = np.array(starts)

    def queries(self, place: int, p: Print) -> Iterator[Iterator[tuple[int, int, int]]]:
        """For every few seconds of the print at `place`: other places, best first, each with a lag
        and a frame of this print."""
        start, end = self.starts[place : place + 2]
        cuts = np.cumsum(p.counts, dtype=int)[QUERY - 1 :: QUERY]
        for query, own in enumerate(np.split(_entries(p, start), cuts)):
            near = np.searchsorted(self.entries, own)[:, None] + AROUND
            there = _frames(self.entries.take(near, mode="clip"))
            here = _frames(own)[:, None] - start
            votes = (there - here) * QUERY + here % QUERY
            others = (there < start) | (there >= end)
            # A frame has one vote for a shift, and one more for each mark that is next to its like.
            nearest = np.s_[:, NEIGHBOURS - 1 : NEIGHBOURS + 2]
            cast = np.sort(votes[others])
            once = [cast[:1], cast[1:][cast[1:] != cast[:-1]]]
            votes = np.sort(np.concatenate([*once, votes[nearest][others[nearest]]]))
            yield self._ranked(votes, query * QUERY, max(LEAST_VOTES, len(own) // 40))

    def _ranked(self, votes: np.ndarray, first: int, least: int) -> Iterator[tuple[int, int, int]]:
        """A vote is a shift and the frame that cast it. Shifts within three frames count as one."""
        shifts = votes // QUERY
        enough = np.flatnonzero(shifts[least - 1 :] - shifts[: 1 - least] < 3)
        if not len(enough):
            return
        counts = np.searchsorted(shifts, shifts[enough] + 3) - enough
        middles = votes[enough + counts // 2][np.argsort(-counts, kind="stable")]
        middles = middles[np.sort(np.unique(middles // QUERY, return_index=True)[1])]
        shifts, frames = middles // QUERY, first + middles % QUERY
        places = np.searchsorted(self.starts, shifts + frames, "right") - 1
        tried: dict[int, list[int]] = defaultdict(list)
        lags = shifts - self.starts[places]
        for place, lag, frame in zip(places.tolist(), lags.tolist(), frames.tolist(), strict=True):
            # A recording that repeats a phrase has two good lags, and the better may be wrong.
            if len(tried[place]) < 2 and all(
                abs(lag - other) > 2 * SLACK for other in tried[place]
            ):
                tried[place].append(lag)
                yield place, lag, frame
            if len(tried) > MOST_CANDIDATES:
                return


def _entries(p: Print, start: int) -> np.ndarray:
    frames = np.repeat(np.arange(start, start + p.frames, dtype=np.uint64), p.counts)
    return p.marks.astype(np.uint64) << 32 | frames


def _frames(entries: np.ndarray) -> np.ndarray:
    return (entries & 0xFFFFFFFF).astype(np.int64)
