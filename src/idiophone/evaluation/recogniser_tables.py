"""What the recognisers themselves show: their errors, and the trigrams that mark each speaker."""

from collections.abc import Mapping, Sequence

import numpy as np

from idiophone.models.plm import table_shape
from idiophone.recognisers.base import Recogniser
from idiophone.support.storage import Arrays
from idiophone.support.tables import Row
from idiophone.transcripts.symbols import SILENCE

PER_SPEAKER = 3


def marker_rows(speakers: Mapping[str, Arrays], recognisers: Sequence[Recogniser]) -> list[Row]:
    """Ranked by c log(c / e) - (c - e), where e is the count that the other speakers' rate predicts."""
    found: dict[str, list[tuple[float, Row]]] = {speaker: [] for speaker in speakers}
    for recogniser in recognisers:
        shape, names = table_shape(len(recogniser.phones)), (*recogniser.phones, "<s>")
        counted = np.concatenate([model[recogniser.name] for model in speakers.values()])
        everyone = np.bincount(counted[:, 0], counted[:, 1])
        in_all = everyone.sum()
        for speaker, model in speakers.items():
            cells, counts = model[recogniser.name].T
            share = counts.sum() / max(in_all - counts.sum(), 1)
            expected = (everyone[cells] - counts + 0.5) * share
            surprise = (counts * np.log(counts / expected) - counts + expected) * (
                counts > expected
            )
            for i in np.argsort(-surprise, kind="stable")[:PER_SPEAKER]:
                trigram = " ".join(names[phone] for phone in np.unravel_index(cells[i], shape))
                row = {"speaker": speaker, "recogniser": recogniser.name, "trigram": trigram}
                row |= {"count": counts[i], "expected": expected[i]}
                found[speaker] += [(surprise[i], row)] if surprise[i] > 0 else []
    return [
        row for own in found.values() for _, row in sorted(own, key=lambda p: -p[0])[:PER_SPEAKER]
    ]


def error_rate_rows(recognisers: Sequence[Recogniser]) -> list[Row]:
    """Of those that state one."""
    return [
        {"recogniser": own.name, "phones": len({*own.phones} - {SILENCE})}
        | {key: facts[key] for key in ("phone_error_rate", "speech")}
        for own in recognisers
        if "phone_error_rate" in (facts := getattr(own, "facts", {}))
    ]
