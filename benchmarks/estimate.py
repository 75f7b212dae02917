"""What `idiophone check` estimates for some finished runs, beside what their logs and files show."""

import measure  # noqa: F401  # isort: skip (it limits the threads)

import argparse
import os
import re
from pathlib import Path

from idiophone.cache.corpus import load_recordings, load_split
from idiophone.planning.estimate import estimate
from idiophone.planning.plan import PLAN, Plan
from idiophone.planning.rates import PLANNING_SECONDS
from idiophone.support.storage import load_json

LOGGED = re.compile(r"start-up: (.*) s\nwork: (.*) s\nmemory: (.*) MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="+", type=Path, help="the folders that hold results/")
    runs = [run.absolute() for run in parser.parse_args().runs]
    print(
        "| Run, estimated / measured | CPU seconds | Largest job, MB | Disk, MB |\n|---|---|---|---|"
    )
    for run in runs:
        os.chdir(run)
        plan = Plan.of(load_json(PLAN))
        lists = [file for name, file in plan.lists.items() if name.startswith("recordings")]
        split = load_split(f"results/corpus/split/{shard}.json" for shard in plan.shards)
        guess = estimate(plan, load_recordings(lists), split.utterances)
        logs = (LOGGED.search(log.read_text()) for log in Path("logs").rglob("*.log"))
        jobs = [[*map(float, found.groups())] for found in logs if found]
        seconds = PLANNING_SECONDS + sum(start + work for start, work, _ in jobs)
        disk = sum(file.stat().st_size for file in Path().rglob("*") if file.is_file()) / 1e6
        print(
            f"| {run.name} | {guess.cpu_seconds:.0f} / {seconds:.0f} "
            f"| {guess.job_mb:.0f} / {max(mb for *_, mb in jobs):.0f} "
            f"| {guess.disk_mb:.0f} / {disk:.0f} |"
        )


if __name__ == "__main__":
    main()
