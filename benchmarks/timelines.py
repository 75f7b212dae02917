"""Speech that goes to the wrong name in assembled meetings, beside the usual sliding window.

python benchmarks/timelines.py DATA ENCODER FOLDER

Each meeting has three to five enrolled speakers and a stranger, and every second one has no gaps
between its turns. The window gets the threshold that is best for each room's meetings.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import librosa
import numpy as np
from casts import ROOMS, Cast, casts, heard_in
from peer import Peer

from idiophone.signal.audio import read_audio
from idiophone.support.sampling import evenly

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from meetings import Turns, assemble, errors

MEETINGS, SECONDS = 10, 120


def meetings(cast: Cast) -> Iterator[tuple[np.ndarray, Turns]]:
    """Everyone takes part in turn. The silence around each utterance is trimmed."""
    speech = {
        name: np.concatenate([librosa.effects.trim(x, top_db=35)[0] for x in own])
        for name, own in cast.speech().items()
    }
    rng = np.random.default_rng(0)
    enrolled = {r.speaker for r in cast.training}
    known, others = ([n for n in speech if (n in enrolled) == kind] for kind in (True, False))
    queue = np.concatenate([rng.permutation(known) for _ in range(MEETINGS)]).tolist()
    for number in range(MEETINGS):
        present = [*(queue.pop(0) for _ in range(3 + number % 3)), others[number % len(others)]]
        samples, turns = assemble({n: speech[n] for n in present}, SECONDS, 0.6 * (number % 2), rng)
        yield samples, [(a, b, name if name in enrolled else "unknown") for a, b, name in turns]


def peer_speakers(cast: Cast, peer: Peer, folder: Path) -> Path:
    if not (path := folder / f"{cast.name}-peer.npz").exists():
        names = sorted({r.speaker for r in cast.training})
        each = (evenly([r for r in cast.training if r.speaker == name], 16) for name in names)
        means = np.array([sum(peer.embed(read_audio(r.path)) for r in own) for own in each])
        np.savez(path, names=names, means=means / np.linalg.norm(means, axis=1, keepdims=True))
    return path


def compare(cast: Cast, data: Path, encoder: str, folder: Path) -> None:
    ours = [
        cast.enrol(folder, system) for system in ({"type": "encoder", "model": encoder}, "robust")
    ]
    peer, held = Peer(encoder), list(meetings(cast))
    names, means = np.load(peer_speakers(cast, peer, folder)).values()
    for place, room in ROOMS.items():
        heard = [(heard_in(room, x, str(n), data), truth) for n, (x, truth) in enumerate(held)]
        totals = [sum(errors(truth, own.timeline(x)) for x, truth in heard) for own in ours]
        windows = [[(a, b, means @ vector) for a, b, vector in peer.windows(x)] for x, _ in heard]
        tried = (
            sum(
                errors(
                    truth,
                    [
                        (a, b, names[s.argmax()] if s.max() > least else "unknown")
                        for a, b, s in own
                    ],
                )
                for own, (_, truth) in zip(windows, heard, strict=True)
            )
            for least in np.arange(0.15, 0.55, 0.05)
        )
        totals.append(min(tried, key=lambda own: own[0]))
        cells = (f"{own[0] / own[3]:.1%} | {own[:3].sum() / own[3]:.1%}" for own in totals)
        print(f"| {cast.name} | {place} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    data, folder = Path(sys.argv[1]), Path(sys.argv[3])
    folder.mkdir(exist_ok=True)
    print("| Corpus | Room | Wrong name and all errors: encoder | robust | window |")
    for own in casts(data):
        compare(own, data, sys.argv[2], folder)
