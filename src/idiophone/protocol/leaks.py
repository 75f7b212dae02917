"""Which utterances are left out because they sound like copies of others."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from idiophone.corpus.recording import Recording
from idiophone.protocol.findings import WHOLE, Copy, Key
from idiophone.protocol.roles import DEV, TEST, TRAIN, UNUSED
from idiophone.protocol.split import NOT_FOR_DEVELOPMENT
from idiophone.protocol.trials import Utterance

ORDER = (TRAIN, TEST, DEV, UNUSED)  # of two copies, the one on the earlier side stays


class Twin(NamedTuple):
    utterance: str
    twin: str
    left_out: bool


def find_twins(
    utterances: Sequence[Utterance], copies: Iterable[Copy[Key]], rows: Mapping[Key, Recording]
) -> list[Twin]:
    """Test speech goes if any of it is training speech or another speaker's. Whole copies on one
    side count once. Training speech that two speakers share stays, and is only listed.
    """
    by_key = {u.key: u for u in utterances}
    pairs = [
        c for c in copies if c.a[0] in by_key and c.b[0] in by_key and _apart(rows[c.a], rows[c.b])
    ]
    if not pairs:
        return []
    from scipy.cluster.hierarchy import DisjointSet  # slow to import

    families, near = DisjointSet(by_key), defaultdict[str, set[str]](set)
    for c in pairs:
        if min(c.share_of_a, c.share_of_b) >= WHOLE:
            families.merge(c.a[0], c.b[0])
    for c in pairs:
        a, b = families[c.a[0]], families[c.b[0]]
        near[a] |= {a, b}
        near[b] |= {a, b}
    ordered = sorted(
        (u for u in utterances if families[u.key] in near), key=lambda u: ORDER.index(u.side)
    )
    firsts: dict[str, dict[tuple, Utterance]] = defaultdict(dict)  # one of each kind in a family
    for u in ordered:
        firsts[families[u.key]].setdefault((u.side, u.reason, u.speaker, *u.mics), u)
    twins = []
    for u in (u for u in ordered if u.side != UNUSED):
        own = families[u.key]
        others = [v for family in sorted(near[own]) for v in firsts[family].values() if v is not u]
        first = firsts[own][u.side, u.reason, u.speaker, *u.mics]
        if barred := [v for v in others if _bars(v, u)] + [first] * (first is not u):
            twins.append(Twin(u.key, barred[0].key, True))
        elif strangers := [v for v in others if v.speaker != u.speaker and v.side == u.side]:
            twins.append(Twin(u.key, strangers[0].key, False))
    return twins


def _bars(other: Utterance, u: Utterance) -> bool:
    """Whether speech in common with `other` keeps `u` from being tested."""
    earlier = ORDER.index(other.side) < ORDER.index(u.side) or other.reason == NOT_FOR_DEVELOPMENT
    return u.side != TRAIN and (earlier or (other.side == u.side and other.speaker != u.speaker))


def _apart(a: Recording, b: Recording) -> bool:
    """The split has dealt with parallel recordings, and with stretches of one file that overlap."""
    return a.key != b.key and not (a.file == b.file and a.overlaps(b))
