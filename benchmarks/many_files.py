"""Planning and checking at VoxCeleb 1's size: 1,251 speakers in about 150,000 files of 8 s.

The audio files are tiny, since no step here reads much of them. What the survey would find is made
up from the demo's speech, and empty files stand in for the other results.
"""

from measure import command_cost  # isort: skip (it limits the threads)

import argparse
import io
import os
import subprocess
import sys
from itertools import cycle
from pathlib import Path

import numpy as np
import soundfile

from idiophone.cache.corpus import load_recordings, save_prints
from idiophone.cache.ledger import Record
from idiophone.corpus.reader import read_corpus
from idiophone.planning.bundle import DEMO
from idiophone.protocol.survey import survey
from idiophone.signal.soundprint import Print
from idiophone.support.storage import load_json, save_json

SESSIONS, UTTERANCES = 15, 8
SHARDS = 128  # as for 350 hours
RNG = np.random.default_rng(0)


def write_corpus(folder: Path, speakers: int) -> None:
    soundfile.write(sound := io.BytesIO(), RNG.normal(0, 0.1, 1000), 16000, format="WAV")
    for speaker in range(speakers):
        for session in range(SESSIONS):
            (video := folder / f"id{10001 + speaker}/v{speaker}_{session}").mkdir(parents=True)
            for number in range(1, UTTERANCES + 1):
                (video / f"{number:05}.wav").write_bytes(sound.getvalue())


def unlike(packed: np.ndarray) -> np.ndarray:
    """A print of the same size that is no copy of any other."""
    own = Print.of(packed := packed.copy())
    own.marks[:] = RNG.integers(1 << 32, size=len(own.marks))
    own.signs[:] = RNG.integers(256, size=own.signs.shape)
    return packed


def pretend_finished(command: list[str]) -> None:
    subprocess.run([*command, "--allowed-rules", "all"], capture_output=True)  # writes the plan
    summary = subprocess.run([*command, "--summary"], capture_output=True, text=True, check=True)
    names = [line.split("\t")[0] for line in summary.stdout.splitlines()]
    names = [name for name in names if name.startswith("results/")]
    for name in map(Path, names):
        name.parent.mkdir(parents=True, exist_ok=True)
        name.touch()
    demo, plan = survey(read_corpus(DEMO).recordings[:24]), load_json("results/plan.json")
    real = cycle((demo.facts[mic][key], own) for (key, mic), own in demo.prints.items())
    for shard in plan["shards"]:
        rows = zip(
            load_recordings([plan["lists"][f"recordings close {shard}"]]), real, strict=False
        )
        facts, prints = {}, {}
        for r, (found, packed) in rows:
            frames = found.frames + int(RNG.integers(50))
            facts[r.key] = found._replace(fingerprint=RNG.bytes(10).hex(), frames=frames)
            prints[r.key, r.mic] = unlike(packed)
        save_json(f"results/corpus/survey/close/{shard}.json", {"close": facts})
        save_prints(f"results/corpus/survey/close/{shard}.prints", prints)
    for name in Path("results/corpus/search").iterdir():
        save_json(name, {"copies": [], "copies_from_b": [], "twins": {}})
    command_cost(*command, "--touch", "-F")
    for name in names:
        Record(name, [], "", {name: ""}).finish()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the corpus and the run")
    parser.add_argument("--speakers", type=int, default=1251)
    options = parser.parse_args()
    corpus = options.folder.absolute() / "wav"
    if not corpus.exists():
        write_corpus(corpus, options.speakers)
    (run := corpus.with_name("run")).mkdir()
    os.chdir(run)
    settings = [f"corpus={corpus}", f"shards={SHARDS}", "test_seconds=[utterance, 3]"]
    command = [sys.executable, "-m", "idiophone", "run", "--config", *settings, "-c1"]
    print("dry run: {:.1f} s, {:.0f} MB".format(*command_cost(*command, "-n")), flush=True)
    pretend_finished(command)
    print("idle rerun: {:.1f} s, {:.0f} MB".format(*command_cost(*command)), flush=True)
    targets = ["check", "results/corpus/search/1of16.json"]
    command_cost(*command, *targets, "--forcerun", "split", targets[1])
    for log in ("search/1of16", f"results/split/1of{SHARDS}", "results/check", "results/describe"):
        print(f"{log}:", ", ".join(Path(f"logs/idiophone/{log}.log").read_text().splitlines()[-3:]))


if __name__ == "__main__":
    main()
