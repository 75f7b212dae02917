"""The report of a run with 1,000 speakers, from made-up vectors and short bursts of noise."""

from measure import command_cost  # isort: skip (it limits the threads)

import argparse
import json
import sys
from itertools import product
from pathlib import Path

import numpy as np
import soundfile

from idiophone.support.tables import write_table

SESSIONS, UTTERANCES, DIMENSIONS = 2, 3, 24
NOISE = {"clear": 0.7, "blurred": 1.0}  # in the vectors of two systems


def write_study(folder: Path, speakers: int) -> None:
    rng, rows = np.random.default_rng(0), []
    (folder / "audio").mkdir(parents=True)
    for speaker, session, number in product(range(speakers), range(SESSIONS), range(UTTERANCES)):
        name, video = f"id{10001 + speaker}", f"video{speaker:04}_{session}"
        path = f"audio/{video}_{number}.wav"
        soundfile.write(folder / path, rng.normal(0, 0.1, 1600 + 160 * number), 16000)
        traits = {"gender": "fm"[speaker % 2], "nationality": f"country {speaker % 36}"}
        rows.append({"path": path, "speaker": name, "session": video} | traits)
    write_table(folder / "corpus.tsv", list(rows[0]), rows)
    voices = rng.normal(size=(speakers, DIMENSIONS)).repeat(SESSIONS * UTTERANCES, 0)
    for name, noise in NOISE.items():
        vectors = voices + noise * rng.normal(size=voices.shape)
        np.savez(folder / name, **{row["path"]: v for row, v in zip(rows, vectors, strict=True)})
    systems = [{"name": name, "type": "vectors", "file": f"{name}.npz"} for name in NOISE]
    study = {"corpus": "corpus.tsv", "systems": systems, "test_seconds": ["utterance"]}
    (folder / "study.json").write_text(json.dumps(study | {"breakdown": ["gender", "nationality"]}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the corpus and the run")
    parser.add_argument("--speakers", type=int, default=1000)
    options = parser.parse_args()
    if not (study := options.folder.absolute() / "study.json").exists():
        write_study(study.parent, options.speakers)
    command_cost(
        sys.executable, "-m", "idiophone", "run", "-d", study.parent, "--configfile", study
    )
    report = study.parent / "results/report.html"
    print(f"{report}: {report.stat().st_size / 1e6:.2f} MB")


if __name__ == "__main__":
    main()
