"""What the search through the sound prints found. It depends on no split."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

K = TypeVar("K", bound=Hashable)
Key = tuple[str, str]  # an utterance's key, and a microphone
Pair = tuple[Key, Key]

WHOLE = 0.9  # the share of a recording's speech from which it is wholly a copy


@dataclass(frozen=True)
class Copy(Generic[K]):
    """Two recordings with speech in common. `a` is the earlier in the order of the prints."""

    a: K
    b: K
    similarity: float
    seconds: float
    share_of_a: float  # how much of its speech is shared, from 0 to 1; see `WHOLE`
    share_of_b: float


class Twins(NamedTuple):
    """Among some of a speaker's recordings: those that hold mostly the same speech as another."""

    share: float  # of the recordings that have a twin, as estimated
    clear: list[Pair]
    faint: list[Pair]
    hits: int  # recordings in the sample that have a faint one
    probes: int  # the size of the sample
    decisive: bool


@dataclass
class Findings:
    """For some speakers' recordings."""

    copies: list[Copy[Key]]  # whose `a` is one of them
    copies_from_b: list[Copy[Key]]  # the search for `a`, if that is another, may know more
    twins: dict[str, tuple[Twins, Twins]]  # in all of a speaker, and where they are densest

    @classmethod
    def of(cls, values: dict[str, Any]) -> "Findings":
        """The reverse of `dataclasses.asdict`, after JSON has made lists of the tuples."""

        def copies(rows: list[dict[str, Any]]) -> list[Copy[Key]]:
            return [Copy((*a,), (*b,), *rest) for a, b, *rest in map(dict.values, rows)]

        def twins(share: float, clear: list, faint: list, *rest: Any) -> Twins:
            pairs = ([((*a,), (*b,)) for a, b in own] for own in (clear, faint))
            return Twins._make([share, *pairs, *rest])

        found = {name: (twins(*a), twins(*b)) for name, (a, b) in values["twins"].items()}
        return cls(copies(values["copies"]), copies(values["copies_from_b"]), found)

    @classmethod
    def join(cls, parts: Iterable["Findings"]) -> "Findings":
        """For all speakers, with each pair once."""
        parts = list(parts)
        copies = {(c.a, c.b): c for part in parts for c in part.copies_from_b}
        copies |= {(c.a, c.b): c for part in parts for c in part.copies}
        twins = {name: own for part in parts for name, own in part.twins.items()}
        return cls([copies[pair] for pair in sorted(copies)], [], dict(sorted(twins.items())))
