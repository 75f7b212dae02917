"""`identify` and `timeline` beside sherpa-onnx with the same encoder, in wall time.

python benchmarks/new_recordings.py DATA ENCODER FOLDER

Both run as commands on one core and on two, so nothing else should run.
"""

import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import soundfile
from casts import casts
from peer import Peer
from timelines import meetings, peer_speakers

from idiophone.signal.audio import read_audio


def cost(cores: int, *command: object) -> tuple[float, float, str]:
    """Wall seconds, megabytes, and what the command printed."""
    environment = {k: v for k, v in os.environ.items() if not k.endswith("_NUM_THREADS")}
    began = time.perf_counter()
    done = subprocess.run(
        ["taskset", "-c", f"0-{cores - 1}", sys.executable, "-c", MEASURED, *map(str, command)],
        env=environment, capture_output=True, text=True, check=True,
    )  # fmt: skip
    return time.perf_counter() - began, int(done.stderr.split()[-1]) / 1024, done.stdout


# A child's peak memory starts at its parent's, so the program reports its own.
MEASURED = """
import atexit, runpy, sys
peak = lambda: open("/proc/self/status").read().split("VmHWM:")[1].split()[0]
atexit.register(lambda: print(peak(), file=sys.stderr))
run, sys.argv = runpy.run_path if sys.argv[1].endswith(".py") else runpy.run_module, sys.argv[1:]
run(sys.argv[0], run_name="__main__")
"""


def main(data: Path, encoder: str, folder: Path) -> None:
    cast = next(casts(data))
    cast.enrol(folder, {"type": "encoder", "model": encoder})
    model, means = folder / "readers-encoder.npz", peer_speakers(cast, Peer(encoder), folder)

    def saved(name: str, sounds: list[np.ndarray]) -> list[Path]:
        paths = [folder / f"{name}{number}.flac" for number in range(len(sounds))]
        for path, samples in zip(paths, sounds, strict=True):
            soundfile.write(path, samples, 16000)
        return paths

    short = saved("short", [read_audio(r.path) for r in cast.tests[::12]][:100])
    joined = [np.concatenate(own) for own in cast.speech().values()]
    minutes = saved("minute", [x[:960_000] for x in joined if len(x) >= 960_000])
    held = saved("meeting", [samples for samples, _ in meetings(cast)][:4])
    hours = {n: saved(f"long{n}-", [np.resize(joined[0], n * 960_000)]) for n in (6, 60)}
    for command, name, paths in (
        ("identify", f"{len(short)} utterances", short),
        ("identify", "one utterance, from a cold start", short[:1]),
        ("identify", f"{len(minutes)} files of one minute", minutes),
        ("identify", "one file of 6 minutes", hours[6]),
        ("timeline", "four meetings of 2 minutes", held),
        ("timeline", "one meeting, from a cold start", held[:1]),
    ):
        cells = []
        for cores in (1, 2):
            peer = [Path(__file__).with_name("peer.py"), encoder, cores, means, command]
            rounds = [
                [cost(cores, *own, *paths)[:2] for own in (["idiophone", command, model], peer)]
                for _ in range(2)
            ]
            (ours, memory), (theirs, their_memory) = np.min(rounds, 0)
            cells.append(f"{theirs / ours:.2f}× ({ours:.1f} s)")
        print(
            f"| `{command}`, {name} |",
            *(f"{cell} |" for cell in cells),
            f"{memory / their_memory:.2f}× |",
            flush=True,
        )
    early, whole = (
        [
            row.split("\t")[1]
            for row in cost(2, "idiophone", "identify", model, *minutes, *flag)[2].splitlines()
        ]
        for flag in ([], ["--hear-all"])
    )
    print(
        f"Decisions that --hear-all changes: {np.not_equal(early, whole).sum()} of {len(minutes)}"
    )
    cast.enrol(folder, "robust")
    for kind in ("encoder", "robust"):
        for command in ("identify", "timeline"):
            costs = (
                cost(2, "idiophone", command, folder / f"readers-{kind}.npz", *own)
                for own in hours.values()
            )
            print(
                f"{command} with {kind}, 6 and 60 minutes:",
                *(f"{s:.1f} s, {mb:.0f} MB;" for s, mb, _ in costs),
            )


if __name__ == "__main__":
    Path(sys.argv[3]).mkdir(exist_ok=True)
    main(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3]))
