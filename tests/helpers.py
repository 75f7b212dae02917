"""Small corpora cut from the demo, and a way to run the workflow on them."""

import csv
import ctypes.util
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest
import soundfile
import yaml

from idiophone.signal.audio import read_audio

REPOSITORY = Path(__file__).parents[1]
DEMO = REPOSITORY / "examples" / "demo"
needs_espeak = pytest.mark.skipif(not ctypes.util.find_library("espeak-ng"), reason="no espeak-ng")


def read_rows(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def write_rows(path, rows):
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter="\t")
        writer.writeheader()
        writer.writerows(rows)
    return path


@cache
def demo_audio(path):
    return read_audio(DEMO / path)


def demo_rows(speakers=4, sessions=2, utterances=2):
    return [
        row
        for row in read_rows(DEMO / "corpus.tsv")
        if int(row["speaker"][-2:]) <= speakers
        and int(row["session"][-1]) <= sessions
        and int(row["utterance"][-1]) <= utterances
    ]


def small_corpus(folder, **size):
    """WAV files and their table. Returns the rows."""
    folder.mkdir(parents=True, exist_ok=True)
    rows = []
    for row in demo_rows(**size):
        rows.append(row | {"path": f"{row['utterance']}.wav", "mic": "near"})
        soundfile.write(folder / rows[-1]["path"], demo_audio(row["path"]), 16000)
    write_rows(folder / "corpus.tsv", rows)
    return rows


def command(folder, config, *arguments, snakefile=REPOSITORY / "Snakefile"):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "study.yaml").write_text(yaml.safe_dump(config), encoding="utf-8")
    options = ["-s", snakefile, "--configfile", folder / "study.yaml", "-d", folder, "-c2"]
    return [sys.executable, "-m", "snakemake", *map(str, [*options, *arguments])]


def snakemake(folder, config, *arguments, fails=False, env=None, **options):
    done = subprocess.run(
        command(folder, config, *arguments, **options), capture_output=True, text=True, env=env
    )
    output = done.stdout + done.stderr
    assert (done.returncode != 0) == fails, output[-6000:]
    return output


def planned(folder, config, *arguments, **options):
    """How many jobs of each rule a dry run would start."""
    lines = snakemake(folder, config, *arguments, "-n", "-q", "rules", **options).splitlines()
    cells = [line.split() for line in lines]
    return {c[0]: int(c[1]) for c in cells if len(c) == 2 and c[1].isdigit() and c[0] != "total"}
