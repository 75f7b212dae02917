"""The frame around every job: its log, its record in the ledger, and its failure."""

import atexit
import errno
import gc
import os
import re
import shutil
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from idiophone.cache.ledger import Record, signature
from idiophone.support.errors import InputError, raise_faults

FAULTS = Path("logs/idiophone/faults.txt")  # for the main process to show; form feeds part them


@contextmanager
def job(snakemake: Any) -> Iterator[Record]:
    """Everything that the job prints goes to its log."""
    atexit.register(gc.freeze)
    bytes(30 << 20)  # once glibc has freed so large a block, it keeps arrays' memory for reuse
    terminal = os.dup(2)
    try:
        with Path(snakemake.log[0]).open("wb") as log:
            os.dup2(log.fileno(), 1)
            os.dup2(log.fileno(), 2)
        inputs, started = [*map(str, snakemake.input)], time.process_time()
        record = Record(snakemake.output[0], inputs, signature(inputs, snakemake.params), {})
        Record.discard(record.output)
        record.claim(snakemake.output)
        yield record
        record.finish()
        print(f"start-up: {started:.2f} s\nwork: {time.process_time() - started:.2f} s{_memory()}")
        return
    except InputError as error:
        cause = f"idiophone: {error}\n"
    except Exception as error:
        trace = traceback.TracebackException.from_exception(error)
        del trace.stack[:2]  # this function, and the script's copy, whose name differs in every job
        cause = "".join(trace.format())
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            os.dup2(terminal, 2)  # no log can take the message
            sys.exit(
                "\nidiophone: the disk is full. Free some space and run the same command again."
            )
    with suppress(OSError):
        with FAULTS.open("a", encoding="utf-8", errors="replace") as faults:
            faults.write(f"{cause}\f")
        sys.stderr.write(cause)
    sys.exit(1)


@contextmanager
def shared_folder(record: Record) -> Iterator[Path]:
    """A scratch folder whose files then join the job's output, in a folder that users may add to.

    As a `directory()` output, Snakemake would empty that folder first.
    """
    scratch, folder = record.place(record.output).with_suffix(""), Path(record.output).parent
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir()
    try:
        yield scratch
        moves = {p: folder / p.relative_to(scratch) for p in scratch.rglob("*") if p.is_file()}
        raise_faults([in_the_way(p) for p in sorted(moves.values()) if os.path.lexists(p)])
        record.claim(map(str, sorted(moves.values())))
        for source, target in moves.items():
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(source, target)
    finally:
        shutil.rmtree(scratch)


def in_the_way(path: str | Path) -> str:
    return (
        f"{Path(path).absolute()} is not as idiophone wrote it, and a run could replace it. "
        "Rename it or delete it."
    )


def _memory() -> str:
    """A line with this process's peak, where Linux tells it."""
    status = Path("/proc/self/status")
    peak = status.exists() and re.search(rb"VmHWM:\s*(\d+)", status.read_bytes())
    return f"\nmemory: {int(peak[1]) >> 10} MB" if peak else ""
