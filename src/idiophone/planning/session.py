"""One invocation of the workflow: what the Snakefile calls before and after the jobs."""

import atexit
import fcntl
import json
import os
import shutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from idiophone.cache.job import FAULTS
from idiophone.cache.ledger import Record
from idiophone.planning import cluster, engine, upkeep
from idiophone.planning.lists import FOLDER
from idiophone.planning.plan import PLAN, Plan
from idiophone.reporting.terminal import closing_words
from idiophone.support.errors import InputError
from idiophone.support.storage import load_json


@contextmanager
def plain_errors() -> Iterator[None]:
    """End the process with the message alone."""
    try:
        yield
    except InputError as error:
        sys.exit(f"idiophone: {error}")


class Session:
    def __init__(self, workflow: Any, config: Mapping[str, Any], workflow_folder: str) -> None:
        """Only the main process lists the corpus. A cluster job reads the plan that it wrote."""
        self.workflow, self.succeeded = workflow, False
        engine.quote_python()
        if not engine.is_main_process():
            self.plan = Plan.of(load_json(PLAN))
            return
        from idiophone.planning.planner import make_plan

        config, typed = engine.typed_config(config)
        folders, downloads = engine.config_folders(workflow), engine.starts_jobs()
        with plain_errors():
            planned = make_plan(config, folders, typed, downloads, Path(workflow_folder))
            self.lists, self.text = planned.lists, json.dumps(asdict(planned.plan))
            self.plan = Plan.of(json.loads(self.text))
            if self.plan.experiment.synthetic and not engine.options().unlock:
                _announce_demo(named=bool(config.get("corpus")))

    def is_output(self, file: str) -> bool:
        return file == str(PLAN) or bool(engine.producer(self.workflow, file))

    def folder_targets(self) -> dict[str, str]:
        """The command line's targets that name a folder with an index, or a file in one.

        Each comes as it was typed, with that index.
        """
        targets = engine.options().targets if engine.is_main_process() else []
        paths = {
            t: Path(os.path.relpath(t)) for t in targets if not self.is_output(os.path.relpath(t))
        }
        indexes = (
            (t, f"{place}/index.tsv")
            for t, path in paths.items()
            for place in (path, *path.parents)
        )
        return {target: index for target, index in indexes if self.is_output(index)}

    def start(self) -> None:
        """Follows the last rule, and comes before Snakemake looks at any file."""
        if not engine.is_main_process():
            return
        with plain_errors():
            if engine.starts_jobs():
                self._lock()
                self._tidy()
                FAULTS.unlink(missing_ok=True)
                shutil.rmtree(cluster.NOTES, ignore_errors=True)  # job numbers can come again
                atexit.register(self._close, Path.cwd())  # when Snakemake has said all
            elif engine.options().delete_all_output:
                upkeep.refuse_users_files(upkeep.load_records(self.is_output), self.is_output)
            self.lists.write(for_real=engine.starts_jobs())

    def _lock(self) -> None:
        """Unlike Snakemake's lock, this one ends with the process, however that ends."""
        FOLDER.mkdir(parents=True, exist_ok=True)
        self.lock = (FOLDER / "lock").open("w")
        with suppress(OSError):  # some network file systems have no locks
            try:
                fcntl.lockf(self.lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except (BlockingIOError, PermissionError):
                raise InputError(
                    f"Another run is at work in {Path.cwd()}. Wait for it, or use another folder."
                ) from None

    def _tidy(self) -> None:
        records = upkeep.load_records(self.is_output)
        upkeep.refuse_users_files(records, self.is_output)
        upkeep.remove_unfinished(records)
        if not PLAN.is_file() or PLAN.read_text(encoding="utf-8") != self.text:
            upkeep.remove_outdated(records, partial(engine.job_signature, self.workflow))
            record = Record(str(PLAN), [], "plan", {})
            record.claim([str(PLAN)])
            PLAN.write_text(self.text, encoding="utf-8")
            record.finish()

    def _close(self, folder: Path) -> None:
        if self.succeeded:
            _say(closing_words(self.plan.experiment, folder, engine.options().targets))
        elif (folder / FAULTS).is_file():
            causes = (folder / FAULTS).read_text(encoding="utf-8").split("\f")
            # Many jobs can fail at one place, and their tracebacks then differ only at the end.
            places = {
                c.rpartition("\n  ")[0] if c.startswith("Traceback") else c: c for c in causes
            }
            _say("\n".join(places.values()))


def _announce_demo(named: bool) -> None:
    """A forgotten `--config` must not replace a study's results by the demo's."""
    with suppress(OSError, ValueError, LookupError, TypeError):  # no plan of ours is there
        last = load_json(PLAN)
        if not named and not (last.get("demo") or last.get("experiment", {}).get("synthetic")):
            raise InputError(
                "No corpus is named, and results/ holds the results for "
                f"{last['settings']['corpus']}. Name that corpus or its config file again. To run "
                "the demo, use another folder (-d runs/demo), or replace these results with "
                "--config corpus=demo."
            )
    _say("idiophone: running the demo on synthetic voices. For yours: --config corpus=PATH")


def _say(text: str) -> None:
    if text.strip():
        print(text.rstrip(), file=sys.stderr)
