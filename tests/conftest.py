import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile(
    "fuzz", settings.get_profile("quick"), derandomize=False, max_examples=3000
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    """Six demo voices under `robust`, with their corpus beside them."""
    from voices import table

    from idiophone.cli import main

    folder = tmp_path_factory.mktemp("model")
    corpus = table(folder / "corpus.tsv", range(1, 7), ("day1", "day2", "day3"))
    assert main(["enrol", str(corpus), "--output", str(folder / "model")]) == 0
    return folder / "model"


@pytest.fixture(scope="session")
def readers(data, tmp_path_factory):
    """Eight readers under the real encoder, and other speech by them and by eight strangers."""
    import numpy as np
    from helpers import read_rows, write_rows

    from idiophone import Identifier
    from idiophone.signal.audio import read_audio

    rows = [r | {"path": data / r["path"]} for r in read_rows(data / "dev20.tsv")]
    names = list(dict.fromkeys(r["speaker"] for r in rows if r["split"] == "train"))[:16]
    own = {n: [r for r in rows if r["speaker"] == n and r["split"] == "train"] for n in names}
    corpus = tmp_path_factory.mktemp("readers") / "corpus.tsv"
    write_rows(corpus, [r for name in names[:8] for r in own[name][:4]])
    system = {"type": "encoder", "model": str(data / "encoders/campplus.onnx")}
    speech = {n: np.concatenate([read_audio(r["path"]) for r in own[n][4:16]]) for n in names}
    return Identifier.enrol(corpus, system=system), speech


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("IDIOPHONE_DATA"):
        pytest.skip("IDIOPHONE_DATA names no folder of real speech")
    return Path(os.environ["IDIOPHONE_DATA"])
