"""`idiophone enrol` with `robust`: wall time and memory on one core and on all, on a quiet machine."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

DEMO = Path(__file__).parents[1] / "examples/demo/corpus.tsv"


def cost(corpus: str | Path, source: str | None, threads: int | None) -> str:
    environment = {k: v for k, v in os.environ.items() if not k.endswith("_NUM_THREADS")}
    environment |= {"OMP_NUM_THREADS": str(threads)} if threads else {}
    environment |= {"PYTHONPATH": source} if source else {}
    with tempfile.TemporaryDirectory() as folder:
        command = [
            sys.executable,
            "-m",
            "idiophone",
            "enrol",
            corpus,
            "--output",
            f"{folder}/m.npz",
        ]
        start = time.perf_counter()
        process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
    if status:
        raise SystemExit("Enrolment failed.")
    return f"{wall:.1f} | {usage.ru_utime + usage.ru_stime:.1f} | {usage.ru_maxrss / 1024:,.0f}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="?", default=DEMO, help="by default the demo's speech")
    parser.add_argument("--against", help="the src folder of another release, to time as well")
    given = parser.parse_args()
    print("| Code | Cores | Wall seconds | CPU seconds | MB |\n|---|---|---|---|---|")
    runs = [(None, 1), (None, None), *([(given.against, None)] if given.against else [])]
    for source in dict.fromkeys(source for source, _ in runs):
        cost(DEMO, source, None)  # compiles the kernels
    for source, threads in runs:
        print(
            f"| {source or 'this'} | {threads or 'all'} | {cost(given.corpus, source, threads)} |"
        )
