"""A package and a home folder that cannot be written to, as in a container."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import REPOSITORY, command, read_rows, small_corpus

VARIABLES = ("XDG_", "MPL", "NUMBA_", "HF_HOME", "HF_XET_CACHE")
IMPORT = "import idiophone, json, os; print(json.dumps(dict(os.environ)))"
KERNEL = "from idiophone.support.jit import kernel\n@kernel\ndef double(x): return 2 * x"
USE = """import os, sys
sys.path.append(os.environ["HOME"])
import own, idiophone.signal.frontend, idiophone.reporting.lettering
assert own.double(2) == 4
"""


@pytest.fixture
def env(tmp_path):
    for name in ("home", "tmp"):
        (tmp_path / name).mkdir()
    kept = {name: value for name, value in os.environ.items() if not name.startswith(VARIABLES)}
    return kept | {"HOME": str(tmp_path / "home"), "TMPDIR": str(tmp_path / "tmp")}


def set_by_import(env):
    after = json.loads(subprocess.check_output([sys.executable, "-c", IMPORT], env=env))
    return {n: Path(v) for n, v in after.items() if n.startswith(VARIABLES) and v != env.get(n)}


def test_an_ordinary_home_is_left_alone(env):
    assert set_by_import(env) == {}


@pytest.mark.parametrize("fault", ["no home", "open to all", "another's", "another's link"])
def test_no_cache_lies_where_another_user_can_write(tmp_path, env, fault):
    """Nor in what such a user has put in the temporary folder under the stand-in's name."""
    cache, lure = tmp_path / "home/.cache", tmp_path / f"tmp/idiophone-cache-{os.geteuid()}-"
    if "another" in fault and os.geteuid():
        pytest.skip("only root can make another user's files")
    for place in (cache, lure):
        if fault in ("no home", "another's link"):
            place.symlink_to(os.devnull if fault == "no home" else tmp_path)
        else:
            place.mkdir(0o700)
        if fault == "open to all":
            place.chmod(0o1777)
        elif "another" in fault:
            os.lchown(place, 4321, 4321)
    found = set_by_import(env)
    stand_in = found["XDG_CACHE_HOME"]
    assert stand_in != lure
    assert stand_in.parent == lure.parent
    assert (stand_in.lstat().st_uid, stand_in.lstat().st_mode) == (os.geteuid(), 0o40700)
    assert found["HF_HOME"] == cache / "huggingface"
    assert set_by_import(env) == found


def test_a_user_whom_the_system_does_not_list_has_a_home_and_a_name(env):
    code = "import getpass, os; os.getuid = lambda: 43210; import idiophone; "
    code += "print(os.path.expanduser('~'), getpass.getuser())"
    bare = {"XDG_CACHE_HOME": env["TMPDIR"], "PYTHONPATH": env.get("PYTHONPATH", "")}
    assert subprocess.check_output([sys.executable, "-c", code], env=bare) == b"/ 43210\n"


@pytest.fixture
def run(tmp_path, env):
    """Root ignores permissions, so the folders are mounted read-only, for these commands alone."""
    unshare = ["unshare", "--mount", *(["--map-root-user"] if os.geteuid() else [])]
    if subprocess.run(shlex.join([*unshare, "true"]), shell=True).returncode:
        pytest.skip("this machine allows no private mounts")
    mounts = [["mount", "--bind", "-r", p, p] for p in (str(REPOSITORY), sys.prefix, env["HOME"])]

    def run(*arguments):
        script = " && ".join(map(shlex.join, [*mounts, [*map(str, arguments)]]))
        done = subprocess.run(
            [*unshare, "sh", "-c", script], cwd=tmp_path, env=env, capture_output=True, text=True
        )
        assert not done.returncode, done.stderr[-4000:]
        return done.stdout + done.stderr

    return run


def test_libraries_start_and_a_kernel_is_compiled_once(tmp_path, env, run):
    assert "running the demo" in run(*command(tmp_path / "run", {"systems": ["gmm"]}, "-n"))
    (tmp_path / "use.py").write_text(USE)
    (tmp_path / "home/own.py").write_text(KERNEL)
    env["NUMBA_DEBUG_CACHE"] = "1"
    first, second = run(sys.executable, "use.py"), run(sys.executable, "use.py")
    place = f"'{tmp_path}/tmp/idiophone-cache-"
    assert f"data saved to {place}" in first
    assert f"data loaded from {place}" in second
    assert "data saved" not in second
    assert "Read-only" not in first
    assert list(tmp_path.glob("tmp/idiophone-cache-*/matplotlib/font*"))


@pytest.mark.slow
def test_the_workflow_and_the_commands_run(tmp_path, env, run):
    rows = small_corpus(tmp_path / "corpus", speakers=2)
    config = {"corpus": str(tmp_path / "corpus"), "systems": ["gmm"], "shards": 1}
    said = run(*command(tmp_path / "run", config))
    said += "".join(log.read_text() for log in (tmp_path / "run/logs").rglob("*.log"))
    assert "Read-only" not in said
    assert read_rows(tmp_path / "run/results/accuracy.tsv")
    assert (tmp_path / "run/results/report.html").exists()

    idiophone = [sys.executable, "-m", "idiophone"]
    run(*idiophone, "enrol", "corpus", "--output", "model.npz")
    said = run(*idiophone, "identify", "model.npz", f"corpus/{rows[0]['path']}", "--closed-set")
    assert f"\t{rows[0]['speaker']}\t" in said
    env["NUMBA_DEBUG_CACHE"] = "1"
    said = run(*idiophone, "check", "corpus")
    assert "2 speakers" in said
    assert f"data loaded from '{tmp_path}/tmp/idiophone-cache-" in said
    assert "data saved" not in said
