"""The cluster profiles, on a stand-in for a scheduler. test_deployment.py has a real Slurm."""

import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import yaml
from helpers import REPOSITORY

from idiophone.planning import cluster
from idiophone.planning.bundle import with_bundled_profiles

# A job's state is in a file named by its number. The first two queries fail, as does all accounting.
SCHEDULER = r"""#!/bin/sh
state=$(dirname "$0")
case $(basename "$0") in
sbatch | qsub)
    printf '%s\n' "$*" >>"$state/submitted"
    case $* in *logs/scheduler*) [ -d logs/scheduler ] || exit 1 ;; esac
    job=$(wc -l <"$state/submitted" | tr -d ' ')
    for last; do :; done
    case $last in --wrap=*) set -- -c "${last#--wrap=}" ;; *) set -- "$last" ;; esac
    case $0 in
    *qsub) export PBS_JOBID=$job.server && echo $job.server && cd / ;;
    *) export SLURM_JOB_ID=$job && echo $job ;;
    esac
    echo "$job|RUNNING" >"$state/$job.job"
    (
        setsid sh "$@" && end=COMPLETED || end=TIMEOUT
        echo "$job|$end" >"$state/$job.job"
    ) >"$state/$job.log" 2>&1 </dev/null &
    ;;
squeue | qstat)
    echo >>"$state/queries"
    [ "$(wc -l <"$state/queries")" -gt 2 ] || { echo "Socket timed out" >&2; exit 1; }
    case $* in
    *states=all*) cat "$state"/*.job ;;
    -u*) echo "Job ID  Username" && sed -n 's/|RUNNING/.serv* me/p' "$state"/*.job ;;
    *) sed -n 's/|RUNNING//p' "$state"/*.job ;;
    esac
    ;;
srun) while [ "${1#-}" != "$1" ]; do shift; done; exec "$@" ;;
scontrol) echo "MinJobAge = 300 sec" ;;
sinfo) echo "all*" ;;
*) echo "Slurm accounting storage is disabled" >&2; exit 1 ;;
esac
"""
# The first try is killed, and leaves half of its output.
SNAKEFILE = """
rule:
    output: "answer"
    resources: mem_mb=lambda w, attempt: 100 * attempt, runtime=lambda w, attempt: 7 * attempt, {gpu}
    shell: "echo half >answer; [ -e tried ] || {{{{ touch tried; kill -9 0; }}}}; echo whole >answer"
"""
SLURM = ["sbatch", "squeue", "srun", "scontrol", "sinfo", "sacct", "scancel"]


@pytest.mark.parametrize(
    ("profile", "programs", "gpu", "asked"),
    [
        ("generic", SLURM, "", r"--cpus-per-task=1 --mem=(\d+) --time=(\d+) /"),
        ("generic", ["qsub", "qstat"], "gpu=1", r"time=(\d+):00 .*:ncpus=1:mem=(\d+)mb:ngpus=1 /"),
        ("slurm", SLURM, "gpu=1", r"-t (\d+) --mem (\d+) .*--cpus-per-task=1 .*--gpus=1"),
    ],
    ids=["generic on Slurm", "generic on PBS", "slurm"],
)
def test_a_killed_job_is_retried_with_more(tmp_path, profile, programs, gpu, asked):
    (scheduler := tmp_path / "bin").mkdir()
    for name in programs:
        (scheduler / name).write_text(SCHEDULER)
        (scheduler / name).chmod(0o755)
    (tmp_path / "Snakefile").write_text(SNAKEFILE.format(gpu=gpu))
    place = os.path.relpath(REPOSITORY / "workflow/profiles" / profile, tmp_path)
    options = ["--profile", place, "-d", "runs/a", "--seconds-between-status-checks", "1"]
    done = subprocess.run(
        [
            sys.executable,
            "-m",
            "snakemake",
            *options,
            "--slurm-init-seconds-before-status-checks=1",
        ],
        cwd=tmp_path,
        env=os.environ | {"PATH": f"{scheduler}:{os.environ['PATH']}"},
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "runs/a/answer").read_text() == "whole\n"
    requests = re.findall(asked, (scheduler / "submitted").read_text())
    assert [{*map(int, each)} for each in requests] == [{100, 7}, {200, 14}]
    if profile == "generic":
        assert done.stderr.count("Socket timed out") == done.stderr.count("killed for its") == 1


@pytest.mark.parametrize("submitted", ["12", "12.pbs01", "12;two", "Your job 12 is submitted"])
@pytest.mark.parametrize(
    ("listing", "code", "answer"),
    [
        ("echo 11; echo '  12.pbs* me'", None, "running"),
        ("echo 112; echo 120; echo 9 12", None, "failed"),
        ("exit 1", None, "running"),
        ("exit 1", "0", "success"),
        ("true", "0", "success"),
        ("true", "1", "failed"),
        (f"echo 0 >{cluster.NOTES}/12", None, "success"),  # it ends during the query
    ],
)
def test_status(tmp_path, monkeypatch, submitted, listing, code, answer):
    monkeypatch.chdir(tmp_path)
    if code:
        cluster.NOTES.mkdir(parents=True)
        (cluster.NOTES / "12").write_text(f"{code}\n")
    assert cluster.status(listing, submitted) == answer


def test_one_listing_serves_its_jobs_and_condemns_no_newer_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(cluster, "LISTING_SECONDS", 3600)
    assert cluster.status("seq 2", "1") == cluster.status("true", "2") == "running"
    assert cluster.status("seq 3", "3") == "running"


def test_a_query_that_hangs_is_given_up(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(cluster, "QUERY_SECONDS", 0.05)
    assert cluster.status("exec sleep 600", "1") == "running"
    assert "no answer" in capsys.readouterr().err


@pytest.mark.parametrize("shell", ["sh", "bash"])
@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGXCPU, signal.SIGUSR2, signal.SIGKILL])
def test_a_signal_never_passes_for_success(tmp_path, monkeypatch, shell, ending):
    """Bash runs its exit trap after a fatal signal, with the code of the last command that ended."""
    monkeypatch.chdir(tmp_path)
    work = "touch started && sleep 600 && exit 0 || exit 1"
    script = Path(cluster.JOB_SCRIPT).read_text().format(properties="{}", exec_job=work)
    env = os.environ | {"SLURM_JOB_ID": "5"}
    job = subprocess.Popen([shell, "-c", script], env=env, start_new_session=True)
    while job.poll() is None:
        time.sleep(0.02)
        if Path("started").exists():
            os.killpg(job.pid, ending)
    assert cluster.status("true", "5") == "failed"


def test_the_profiles_agree_with_each_other_and_with_the_rules():
    generic, slurm = (
        yaml.safe_load((REPOSITORY / f"workflow/profiles/{name}/config.yaml").read_text())
        for name in ("generic", "slurm")
    )
    assert {key for key in generic.keys() & slurm.keys() if generic[key] != slurm[key]} == {
        "executor"
    }
    text = "".join(path.read_text() for path in (REPOSITORY / "workflow/rules").glob("*.smk"))
    rules = dict(re.findall(r"^(?:use rule \w+ as|rule) (\w+).*:\n((?:(?: .*)?\n)+)", text, re.M))
    assert slurm["groups"].keys() <= rules.keys()
    assert slurm["group-components"].keys() == {*slurm["groups"].values()}
    assert max(slurm["group-components"].values()) <= slurm["cores"]
    for name, body in rules.items():
        if "script:" in body and "localrule: True" not in body:
            assert "mem_mb=memory_mb(" in body, name
            assert "runtime=runtime(" in body, name


def test_a_profile_is_found_outside_the_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name = "workflow/profiles/generic"
    found = with_bundled_profiles(["--profile", name, f"--profile={name}", "-d", name])
    assert found == [
        "--profile",
        f"{REPOSITORY / name}",
        f"--profile={REPOSITORY / name}",
        "-d",
        name,
    ]
    Path(name).mkdir(parents=True)
    for own in (name, "slurm"):
        assert with_bundled_profiles(["--profile", own]) == ["--profile", own]
