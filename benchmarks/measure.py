"""What the benchmarks share: one core, CPU time, and a table of ratios."""

import os

for _name in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[_name] = "1"

import argparse  # noqa: E402
import subprocess  # noqa: E402
import time  # noqa: E402
from collections.abc import Callable  # noqa: E402
from pathlib import Path  # noqa: E402


def arguments(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    demo = Path(__file__).parents[1] / "examples/demo/corpus.tsv"
    parser.add_argument(
        "corpus", nargs="?", default=demo, help="the speech to use; by default the demo's"
    )
    return parser


def cpu_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The least of several tries, so that compiling and caching do not count."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def command_cost(*command: object) -> tuple[float, float]:
    """CPU seconds of a command and its children, and the megabytes of the largest of them."""
    process = subprocess.Popen(
        [*map(str, command)], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )
    errors = process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(errors.decode()[-3000:])
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def show(stage: str, peer: str, ours: float, theirs: float, detail: str = "") -> None:
    print(
        f"| {stage} | {peer} | {theirs / ours:,.{0 if theirs > 20 * ours else 2}f}× | {detail} |",
        flush=True,
    )
