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
def data():
    if not os.environ.get("IDIOPHONE_DATA"):
        pytest.skip("IDIOPHONE_DATA names no folder of real speech")
    return Path(os.environ["IDIOPHONE_DATA"])
