"""A whole run on derived voices: each stage's time and memory, the disk, and what 16 cores would give.

The default is the studies' shape: 8 minutes a speaker, one of them tested, on 8 microphones.
"""

from measure import arguments, command_cost  # isort: skip (it limits the threads)

import heapq
import json
import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pandas as pd
from derived import derive

from idiophone.planning.bundle import SNAKEFILE

SNAKEMAKE = """
import atexit, snakemake.cli, sys, time
atexit.register(lambda: print("own seconds:", time.process_time(), file=sys.stderr))
snakemake.cli.main()
"""
RUN = [sys.executable, "-c", SNAKEMAKE, "--snakefile", SNAKEFILE, "--logger-idiophone-full"]
JOB = re.compile(r"^(?:local)?rule (\w+):\n((?: {4}.*\n)+)", re.MULTILINE)


def listed_jobs(printed: str) -> pd.DataFrame:
    """By log file: each job that Snakemake printed, with the jobs that it waits for."""
    found = [
        {"rule": rule} | dict(re.findall(r"^ {4}(\w+): (.*)", text, re.MULTILINE))
        for rule, text in JOB.findall(printed)
    ]
    found = [job for job in found if "log" in job]
    logs = {file: job["log"] for job in found for file in job["output"].split(", ")}
    jobs = {}
    for job in found:
        system = re.search(r"system=([^,]+)", job.get("wildcards", ""))
        asked = re.search(r"mem_mb=(\d+)", job["resources"])
        jobs[job["log"]] = {
            "stage": f"{job['rule']} {system[1]}" if system else job["rule"],
            "priority": int(job.get("priority", 0)),
            "asked_mb": int(asked[1]) if asked else 0,
            "needs": {logs[file] for file in job.get("input", "").split(", ") if file in logs},
        }
    return pd.DataFrame.from_dict(jobs, orient="index")


def logged_costs(log: Path) -> tuple[float, float]:
    """CPU seconds and megabytes."""
    start, work, memory = map(float, re.findall(r"[\d.]+", log.read_text())[-3:])
    return start + work, memory


def makespan(jobs: pd.DataFrame, cores: int) -> float:
    """Seconds until all are done, if free cores take ready jobs by the rules' priorities."""
    jobs = jobs.assign(inputs=jobs["needs"].map(len))
    jobs = jobs.sort_values(["priority", "inputs"], ascending=False)
    waiting, running, done, now = dict(jobs["needs"]), [], set(), 0.0
    while waiting or running:
        for job in [job for job, needs in waiting.items() if needs <= done][: cores - len(running)]:
            del waiting[job]
            heapq.heappush(running, (now + jobs.at[job, "seconds"], job))
        now, job = heapq.heappop(running)
        done.add(job)
    return now


def disk_mb(run: Path) -> Counter[str]:
    """By folder of results/."""
    sizes = Counter[str]()
    for file in run.glob("results/*/**/*.*"):
        sizes[file.relative_to(run).parts[1]] += file.stat().st_size / 1e6
    return sizes


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--folder", type=Path, required=True, help="for the corpus and the run")
    parser.add_argument("--speakers", type=int, default=30)
    parser.add_argument(
        "--sessions", default="105,105,105,105,60", help="their seconds; the last is tested"
    )
    parser.add_argument("--mics", type=int, choices=[1, 8], default=8)
    parser.add_argument("--test-seconds", default="60,40,10,5,3,1")
    parser.add_argument("--systems", default="plm-pp,gmm,robust")
    parser.add_argument("--cores", type=int, default=2)
    options = parser.parse_args()
    folder, sessions = options.folder.absolute(), [*map(int, options.sessions.split(","))]
    study = {
        "corpus": str(derive(options.corpus, folder, options.speakers, sessions)),
        "systems": options.systems,
        "test_seconds": options.test_seconds,
        "band": "wideband",
        "simulate": [{"preset": "studies"}] * (options.mics > 1),
    }
    (run := folder / "run").mkdir(exist_ok=True)
    (run / "study.json").write_text(json.dumps(study))
    command = [*RUN, "-F", "-d", run, "--configfile", run / "study.json", f"-c{options.cores}"]
    dry, before = command_cost(*command, "-n")[0], os.times()
    printed = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    cpu = sum(os.times()[2:4]) - sum(before[2:4])
    if printed.returncode:
        raise SystemExit(printed.stdout[-3000:])
    serial = float(printed.stdout.rpartition("own seconds:")[2].split()[0])
    jobs = listed_jobs(printed.stdout)
    jobs[["seconds", "mb"]] = [logged_costs(run / log) for log in jobs.index]
    jobs["seconds"] += (cpu - serial - jobs["seconds"].sum()) / len(jobs)  # leaving is not logged
    stages = jobs.groupby("stage").agg(
        jobs=("mb", "size"),
        seconds=("seconds", "sum"),
        longest=("seconds", "max"),
        mb=("mb", "max"),
        asked_mb=("asked_mb", "min"),
    )
    print(stages.sort_values("seconds", ascending=False).round().astype(int).to_string())
    disk = disk_mb(run)
    print(
        f"{disk.total():.0f} MB:", ", ".join(f"{name} {mb:.0f}" for name, mb in disk.most_common(6))
    )
    print(
        f"{cpu:.0f} s of CPU, {serial:.0f} s of it Snakemake's own; a dry run takes {dry:.1f} s\n"
        f"16 cores: {cpu / max(makespan(jobs, 16) + dry, serial):.1f}× as fast as one"
    )


if __name__ == "__main__":
    main()
