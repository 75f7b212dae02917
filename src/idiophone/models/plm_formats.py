"""A speaker's trigram model as an nltk model and as ARPA text."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from idiophone.models import plm

START = "<s>"


def _trigrams(counted: np.ndarray, phones: int) -> Iterator[tuple[int, int, int, int]]:
    places = np.unravel_index(counted[:, 0], plm.table_shape(phones))
    return zip(*(place.tolist() for place in places), counted[:, 1].tolist(), strict=True)  # type: ignore[return-value]


def as_nltk(
    counted: np.ndarray,
    phones: Sequence[str],
    smoothing: plm.Smoothing = "kneser-ney",
    discount: float = 0.9,
) -> Any:
    """An `nltk.lm` model with the same probabilities."""
    from nltk import lm  # slow to import

    names, vocabulary = [*phones, START], lm.Vocabulary([*phones, START, "<unseen>"])
    if smoothing == "kneser-ney":
        model = lm.KneserNeyInterpolated(3, discount, vocabulary=vocabulary)
    else:
        model = lm.WittenBellInterpolated(3, vocabulary=vocabulary)
    grams: list[tuple[str, ...]] = []
    for u, v, w, count in _trigrams(counted, len(phones)):
        grams += [(names[u], names[v], names[w]), (names[v], names[w]), (names[w],)] * count
    for phone in set(phones) - {gram[-1] for gram in grams}:
        grams += [("<unseen>", phone), (phone,)]
    model.fit([grams])
    return model


def as_arpa(
    counted: np.ndarray,
    phones: Sequence[str],
    smoothing: plm.Smoothing = "kneser-ney",
    discount: float = 0.9,
) -> str:
    """Back-off form with the same probabilities. ARPA's one start mark stands for both of ours."""
    size, names = len(phones), [*phones, START]
    (unigram, _), (bigram, bigram_rest), (trigram, trigram_rest) = plm.orders(
        counted, size, smoothing, discount
    )
    seen = [(u, v, w) for u, v, w, _ in _trigrams(counted, size) if v != size]
    bigram[size] = trigram[size, size]
    pairs = {(size, w) for w in range(size)} | {
        pair for u, v, w in seen for pair in ((u, v), (v, w))
    }

    def line(probability: float, gram: Sequence[int], *rest: float) -> str:
        fields = [f"{np.log10(probability):.6f}", " ".join(names[phone] for phone in gram)]
        return "\t".join(fields + [f"{np.log10(share):.6f}" for share in rest])

    sections = [
        [
            f"-99\t{START}\t0",
            "-99\t</s>\t0",
            *(line(unigram[w], [w], bigram_rest[w]) for w in range(size)),
        ],
        [line(bigram[pair], pair, trigram_rest[pair]) for pair in sorted(pairs)],
        [line(trigram[gram], gram) for gram in seen],
    ]
    lines = ["\\data\\", *(f"ngram {n}={len(own)}" for n, own in enumerate(sections, 1))]
    for n, own in enumerate(sections, 1):
        lines += ["", f"\\{n}-grams:", *own]
    return "\n".join([*lines, "", "\\end\\", ""])
