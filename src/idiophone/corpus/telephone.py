"""Finding telephone speech that was saved at a high sample rate."""

from collections import defaultdict
from collections.abc import Iterable

from idiophone.corpus.recording import Recording

LEAST_SECONDS = 8  # of one speaker; a single phrase may simply hold no hiss


def telephone_recordings(heard: Iterable[tuple[Recording, bool, float]]) -> list[Recording]:
    """One recording of each session that mostly has an empty upper band.

    Each recording comes with whether its upper band is empty, and with its seconds.
    """
    sessions = defaultdict(list)
    for r, empty, seconds in heard:
        sessions[r.mic, r.speaker, r.session].append((r, seconds) if empty else None)
    found, evidence = [], defaultdict[tuple[str, str], float](float)
    for (mic, speaker, _), own in sessions.items():
        if 2 * len(narrow := [pair for pair in own if pair]) > len(own):
            found.append(narrow[0][0])
            evidence[mic, speaker] += sum(seconds for _, seconds in narrow)
    return [r for r in found if evidence[r.mic, r.speaker] >= LEAST_SECONDS]
