"""Where libraries keep compiled kernels, fonts and sources if the home folder will not do.

Containers often have a read-only home, or one that all users share. numba and Snakemake run what
they find in their caches, so a stand-in must be a folder that nobody else can write to.
"""

import os
import stat
import tempfile
from contextlib import suppress
from pathlib import Path


def settle_caches() -> None:
    """Set the variables that libraries read, here and in child processes. Most homes need none."""
    if os.name != "posix":
        return
    import pwd

    try:
        pwd.getpwuid(os.getuid())
    except KeyError:  # as after `docker run --user`; Snakemake and nltk need these two
        os.environ.setdefault("HOME", "/")
        os.environ.setdefault("USER", str(os.getuid()))
    cache = _in_home("XDG_CACHE_HOME", ".cache")
    if not _is_ours(cache):
        os.environ.setdefault("HF_HOME", str(cache / "huggingface"))  # its token and models stay
        cache = _stand_in()
        os.environ["XDG_CACHE_HOME"] = str(cache)
        os.environ.setdefault("HF_XET_CACHE", str(cache / "xet"))
    if not is_writable(_in_home("XDG_CONFIG_HOME", ".config") / "matplotlib"):
        os.environ.setdefault("MPLCONFIGDIR", str(cache / "matplotlib"))


def spare_cache(name: str) -> Path:
    """For a library whose own cache cannot be written."""
    return _in_home("XDG_CACHE_HOME", ".cache") / name


def is_writable(folder: Path) -> bool:
    """Whether files can be made in it, once it has been made itself."""
    there = next(filter(os.path.exists, (folder, *folder.parents)), folder)
    return there.is_dir() and os.access(there, os.W_OK | os.X_OK)


def _in_home(variable: str, name: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / name)


def _is_ours(folder: Path) -> bool:
    """We can write to it, and no other user can. A group of the user's own number is no other."""
    if not is_writable(folder):
        return False
    with suppress(OSError):
        folder.mkdir(0o700, parents=True, exist_ok=True)
        facts = folder.stat()
        others = stat.S_IWOTH | (stat.S_IWGRP if facts.st_gid != facts.st_uid else 0)
        return facts.st_uid == folder.lstat().st_uid == os.geteuid() and not facts.st_mode & others
    return False


def _stand_in() -> Path:
    """The same one at every call. It has no fixed name, which another user could take first."""
    prefix = f"idiophone-cache-{os.geteuid()}-"
    for place in (os.environ.get("TMPDIR") or "/tmp", "/tmp", "/dev/shm"):
        with suppress(OSError):
            earlier = sorted(Path(place).absolute().glob(f"{prefix}*"))
            ours = (folder for folder in earlier if not folder.is_symlink() and _is_ours(folder))
            return next(ours, None) or Path(tempfile.mkdtemp(prefix=prefix, dir=place)).absolute()
    return Path(os.devnull)
