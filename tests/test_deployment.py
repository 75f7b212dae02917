"""Installed copies, and a real Slurm."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from helpers import REPOSITORY, read_rows, small_corpus, snakemake

CONF = Path("/etc/slurm/slurm.conf")  # SLURM_CONF does not reach the jobs
SLURM = """ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmUser=root
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmdParameters=config_overrides
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
JobAcctGatherType=jobacct_gather/linux
JobAcctGatherParams=OverMemoryKill
JobAcctGatherFrequency=task=1
KillWait=2
SchedulerParameters=batch_sched_delay=0
StateSaveLocation={folder}
SlurmdSpoolDir={folder}
MinJobAge=43200
NodeName={host} NodeAddr=127.0.0.1 CPUs=8 RealMemory=64000
PartitionName=all Nodes={host} Default=YES State=UP
"""
# Python runs this at its start. `features` needs a fifth more memory than it is first given, and
# the first job of `score`, which is in a group, has its time cut short.
HARDSHIP = """import os, subprocess, sys, time
from pathlib import Path

here, job, script = Path(__file__).parent, os.environ.get("SLURM_JOB_ID"), sys.argv[0]
if job and script.endswith(".features.py"):
    if not (here / "memory").exists():
        (here / "memory").write_text(subprocess.getoutput(f"squeue -h -j {job} -o '%A %m'")[:-1])
    first, megabytes = (here / "memory").read_text().split()
    ballast = b"x" * int(1.2 * 2**20 * int(megabytes))
    time.sleep(3600 if job == first else 3)
    del ballast
if job and script.endswith(".score.py") and not (here / "time").exists():
    (here / "time").write_text(subprocess.getoutput(f"squeue -h -j {job} -o '%A %l'"))
    subprocess.run(["scontrol", "update", f"JobId={job}", "TimeLimit=1"], check=True)
    time.sleep(3600)
"""


@pytest.fixture
def slurm(tmp_path):
    """One node on loopback, from Debian's slurmctld, slurmd, slurm-client and munge."""
    if os.geteuid() != 0 or not shutil.which("slurmctld") or CONF.exists():
        pytest.skip("needs root, Slurm's daemons, and no Slurm configured yet")
    (tmp_path / "state").mkdir()
    Path("/run/munge").mkdir(exist_ok=True)
    CONF.write_text(
        SLURM.format(host=socket.gethostname().split(".")[0], folder=tmp_path / "state")
    )
    daemons = []
    try:
        for daemon in (
            ["munged", "--foreground", "--force"],
            ["slurmctld", "-D"],
            ["slurmd", "-D"],
        ):
            daemons.append(subprocess.Popen(daemon, stderr=subprocess.DEVNULL))
            time.sleep(2)
        yield
    finally:
        for daemon in daemons[::-1]:
            daemon.terminate()
            daemon.wait()
        CONF.unlink()


@pytest.mark.slow
@pytest.mark.parametrize("profile", ["generic", "slurm"])
def test_the_demo_on_slurm_outlives_kills_and_equals_a_local_run(tmp_path, slurm, profile):
    config = {"systems": ["plm-pp", "gmm"], "train_mics": ["dis0"], "shards": 1}
    config["test_mics"] = ["dis0"]
    (tmp_path / "sitecustomize.py").write_text(HARDSHIP)
    path = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
    options = ["--profile", REPOSITORY / "workflow/profiles" / profile]
    options += ["--slurm-init-seconds-before-status-checks=2", "--seconds-between-status-checks=2"]
    print(snakemake(tmp_path / "slurm", config, *options, env=os.environ | {"PYTHONPATH": path}))

    listing = subprocess.getoutput("squeue -h -t all -S i -o '%A|%T|%m|%l|%j %k'")
    print(listing)
    jobs = {row[0]: row[1:] for row in (line.split("|") for line in listing.splitlines())}
    starved, megabytes = (tmp_path / "memory").read_text().split()
    late, limit = (tmp_path / "time").read_text().split()
    assert {job for job, row in jobs.items() if row[0] != "COMPLETED"} == {starved, late}
    assert jobs[late][0] == "TIMEOUT"
    logs = (tmp_path / "slurm").rglob(f"*{starved}.log")
    assert any("exceeded memory limit" in log.read_text().lower() for log in logs)
    again = {
        killed: [row for row in jobs.values() if row[3] == jobs[killed][3]][1]
        for killed in (starved, late)
    }
    assert abs(int(again[starved][1].rstrip("M")) - 2 * int(megabytes)) <= 1
    assert abs(int(again[late][2].split(":")[0]) - 2 * int(limit.split(":")[0])) <= 1

    snakemake(tmp_path / "local", config)
    results = tmp_path / "local/results"
    compared = [*results.glob("tables/*.tsv"), *results.glob("conditions/*/*/*/*")]
    assert len(compared) > 4
    for file in compared:
        theirs = tmp_path / "slurm/results" / file.relative_to(results)
        assert file.read_bytes() == theirs.read_bytes(), file


@pytest.mark.parametrize("source", ["wheel", pytest.param("git", marks=pytest.mark.slow)])
def test_an_installed_copy_runs_outside_the_checkout(tmp_path, source):
    """With a space in Python's path, and on the oldest Snakemake. Other tests have the newest."""

    def run(*command):
        done = subprocess.run([*map(str, command)], cwd=tmp_path, capture_output=True, text=True)
        assert not done.returncode, done.stderr[-4000:]
        return done.stderr

    run(os.environ.get("IDIOPHONE_PYTHON", sys.executable), "-m", "venv", "my env")
    pip, idiophone = tmp_path / "my env/bin/pip", tmp_path / "my env/bin/idiophone"
    if source == "wheel":
        run(pip, "wheel", "--quiet", "--no-deps", REPOSITORY)
    oldest = re.search(r'min_version\("(.*)"', (REPOSITORY / "Snakefile").read_text())[1]
    package = next(tmp_path.glob("*.whl"), f"git+{REPOSITORY.as_uri()}")
    run(pip, "install", "--quiet", "--no-compile", package, f"snakemake=={oldest}")
    assert "10 speakers" in run(idiophone, "run", "check", "-d", "demo")
    run(idiophone, "run", "-d", "demo", "--config", "systems=plm-pp", "train_mics=dis0")
    assert (tmp_path / "demo/results/report.html").exists()
    small_corpus(tmp_path / "mine")
    run(idiophone, "init")
    study = ["-d", "runs/a", "--configfile", "config.yaml", "--config", "corpus=mine", "shards=1"]
    assert len(run(idiophone, "run", *study).splitlines()) < 50
    results = tmp_path / "runs/a/results"
    assert (results / "report.html").exists()
    assert {r["system"] for r in read_rows(results / "accuracy.tsv")} == {"plm-pp", "gmm", "robust"}
    run(idiophone, "run", "check", *study, "systems=gmm")
    assert [path.name for path in (results / "conditions").iterdir()] == ["gmm"]
