"""The demo's voices as corpora to enrol, and a toy encoder that can tell them apart."""

import csv
import io
from pathlib import Path

import numpy as np
from helpers import DEMO, demo_audio, demo_rows, write_rows
from test_encoder import save_model

from idiophone.cli import main

STORED = Path(__file__).parent / "stored"


def table(path, speakers, sessions=("day1", "day2"), utterances=2):
    rows = [
        r | {"path": DEMO / r["path"], "split": "test" if r["session"] == "day3" else "train"}
        for r in demo_rows(10, 3, utterances)
        if int(r["speaker"][-2:]) in speakers and r["session"] in sessions
    ]
    return write_rows(path, rows)


def new_speech(speaker):
    return DEMO / f"audio/voice{speaker:02}/day3/1.opus"


def all_new_speech(speaker):
    """About 35 s."""
    return np.concatenate(
        [demo_audio(f"audio/voice{speaker:02}/day3/{n}.opus") for n in range(1, 5)]
    )


def toy_encoder(path, seed=0):
    """Random filters over the filter banks, rectified and averaged."""
    filters = np.random.default_rng(seed).standard_normal((80, 48)).astype(np.float32)
    return save_model(path, weights={"w": filters - filters.mean(0)})


def rows_of(capsys, *arguments, status=0):
    """The table that a command prints."""
    capsys.readouterr()
    assert main([*map(str, arguments)]) == status
    return list(csv.DictReader(io.StringIO(capsys.readouterr().out), delimiter="\t"))
