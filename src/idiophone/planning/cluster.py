"""The generic profile's status command, which tells Snakemake that a job was killed.

A job that ends by itself leaves its exit code in a file (`cluster_job.sh`). A job that has left the
queue without one was killed. So the scheduler need not remember finished jobs, and only has to list
the others. Snakemake starts this module for each job at each check, so it imports little.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path

JOB_SCRIPT = str(Path(__file__).with_name("cluster_job.sh"))
NOTES = Path(".snakemake/idiophone-jobs")  # as in the job script
QUERY_SECONDS = 120  # a query that takes longer has failed
LISTING_SECONDS = 10  # for so long, one listing answers for all the jobs in it
WARNING_SECONDS = 600  # between warnings that the scheduler does not answer


def first_on_path(*programs: str) -> str | None:
    found = (p for folder in os.get_exec_path() for p in programs if shutil.which(p, path=folder))
    return next(found, None)


def status_command(listing: str) -> str:
    """`listing` is a shell command that prints the unfinished jobs, each line led by a job's number."""
    return shlex.join([sys.executable, "-P", "-m", __name__, listing])


def status(listing: str, submitted: str) -> str:
    """`running`, `success` or `failed`. `submitted` is the line that the submit command printed."""
    if not (number := re.search(r"\d+", submitted)):
        sys.exit(f"idiophone: the submit command must print the job's number, not '{submitted}'.")
    job = number[0]
    NOTES.mkdir(parents=True, exist_ok=True)
    if not _exit_code(job) and _may_be_queued(listing, job):
        return "running"
    if not (code := _exit_code(job)):  # read again: it may have ended during the query
        _say(f"job {job} was cancelled, or killed for its time or memory: see logs/scheduler.")
    (NOTES / job).unlink()
    return "success" if code == "0" else "failed"


def _exit_code(job: str) -> str:
    """Opening the file for writing gets past NFS's memory that it was missing."""
    with (NOTES / job).open("a+", encoding="utf-8") as note:
        note.seek(0)
        return note.read().strip()


def _may_be_queued(listing: str, job: str) -> bool:
    """Only a new listing that lacks the job says no: a job submitted twice would have two writers."""
    last, warned = NOTES / "queue", NOTES / "warned"
    line = re.compile(rf"^\s*{job}\b".encode(), re.MULTILINE)
    if _age(last) < LISTING_SECONDS and line.search(last.read_bytes()):
        return True
    try:
        queue = subprocess.run(
            listing, shell=True, check=True, capture_output=True, timeout=QUERY_SECONDS
        ).stdout
    except (subprocess.CalledProcessError, subprocess.TimeoutExpired) as error:
        if _age(warned) > WARNING_SECONDS:
            warned.touch()
            cause = (error.stderr or b"no answer").decode(errors="replace").strip()
            _say(f"`{listing}` failed ({cause}). The run goes on, and will ask again.")
        return True
    last.write_bytes(queue)
    return bool(line.search(queue))


def _age(path: Path) -> float:
    return abs(time.time() - path.stat().st_mtime) if path.exists() else float("inf")


def _say(text: str) -> None:
    print(f"\nidiophone: {text}", file=sys.stderr)


if __name__ == "__main__":
    print(status(*sys.argv[1:]))
