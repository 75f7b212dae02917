"""The costly part of the check, which jobs can share out by speaker."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from idiophone.corpus.recording import Recording
from idiophone.protocol.copies import find_copies
from idiophone.protocol.findings import Findings, Key
from idiophone.protocol.probing import probe_speakers


def search(
    recordings: Sequence[Recording],
    prints: Mapping[Key, np.ndarray],
    kept: Collection[str] = (),
    for_microphones: bool = True,
) -> Findings:
    """Compare all recordings of some speakers with the `prints` of the whole corpus.

    The user vouches for the utterances that are `kept`. A faulty recording has no print.
    """
    kept = set(kept)
    keys = sorted(key for key in prints if key[0] not in kept)
    rows = {(r.key, r.mic): r for r in recordings}
    rows = {key: rows[key] for key in keys if key in rows}
    copies = find_copies(prints, {key: r.speaker for key, r in rows.items()}, keys)
    return Findings(
        [c for c in copies if c.a in rows],
        [c for c in copies if c.a not in rows],
        probe_speakers(rows.values(), prints, copies) if for_microphones else {},
    )
