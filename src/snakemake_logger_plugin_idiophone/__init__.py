"""A calm terminal for Snakemake: one progress bar, and the warnings. The log file keeps the rest.

Snakemake finds this package by its name, and `profiles/default` switches it on.
"""

import logging
import sys
from dataclasses import dataclass, field
from typing import Any

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent
from snakemake_interface_logger_plugins.settings import LogHandlerSettingsBase

import idiophone  # noqa: F401  Finds a cache, which Snakemake needs before it reads the Snakefile.

BAR = "{percentage:3.0f}% |{bar:20}| {n} of {total} jobs, {remaining} left: {desc}"
LINES_IN_A_FILE = 5  # in place of a bar that moves
# A job that fails gives its cause, which is shown at the end. These add nothing to it.
ECHOES = (
    "CalledProcessError",
    "Exiting because a job",
    "At least one job did not complete",
    "Error in group",
)


@dataclass
class LogHandlerSettings(LogHandlerSettingsBase):
    full: bool = field(default=False, metadata={"help": "Show Snakemake's own output."})


class LogHandler(LogHandlerBase):
    writes_to_file = needs_rulegraph = False
    has_filter = has_formatter = True

    def __post_init__(self) -> None:
        from idiophone.planning.engine import starts_jobs

        common: Any = self.common_settings
        wanted = getattr(self.settings, "full", False) or common.verbose or common.quiet
        self.calm = starts_jobs() and not wanted
        self.bar: Any = None
        self.failed: set[str] = set()
        self.retried = False

    @property
    def writes_to_stream(self) -> bool:
        """If not, Snakemake prints as it always does."""
        return getattr(self, "calm", False)

    def emit(self, record: Any) -> None:
        if not self.calm:
            return
        event, text = getattr(record, "event", None), record.getMessage()
        if event == LogEvent.RUN_INFO:
            self._open(record.stats["total"])
        elif event == LogEvent.JOB_INFO and self.bar is not None:
            self.bar.set_description_str(record.rule_name, refresh=sys.stderr.isatty())
        elif event == LogEvent.PROGRESS and self.bar is not None:
            self.bar.update(record.done - self.bar.n)
        elif event == LogEvent.JOB_ERROR:
            if record.rule_name not in self.failed:
                self.failed.add(record.rule_name)
                self._say(f"A job of {record.rule_name} failed. Its log: {', '.join(record.log)}")
        elif text.startswith("Trying to restart") and not self.retried:
            self.retried = True
            self._say("A job that fails is tried again, with twice the memory and time.")
        elif text.startswith(("Nothing to be done", "Complete log")) or (
            record.levelno >= logging.WARNING and not any(echo in text for echo in ECHOES)
        ):
            self._say(text)

    def close(self) -> None:
        if self.bar is not None:
            self.bar.close()
        super().close()

    def _open(self, total: int) -> None:
        from tqdm import tqdm

        step = 1 if sys.stderr.isatty() else -(-total // LINES_IN_A_FILE)
        options = {"miniters": step, "maxinterval": 1e9, "smoothing": 0, "leave": False}
        self.bar = tqdm(total=total, bar_format=BAR, desc="starting", **options)

    def _say(self, text: str) -> None:
        if self.bar is not None and sys.stderr.isatty():
            self.bar.write(text, sys.stderr)
        else:
            print(text if self.bar is None else f"\n{text}", file=sys.stderr)
