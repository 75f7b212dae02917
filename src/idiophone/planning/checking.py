"""The workflow's check of a corpus, run on its own."""

import os
import signal
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import chain
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from idiophone.cache.corpus import StoredPrints, save_prints
from idiophone.corpus.recording import Recording
from idiophone.microphones.acoustics import prepare
from idiophone.planning.estimate import estimate
from idiophone.planning.lists import into_shards
from idiophone.planning.plan import Plan
from idiophone.planning.planner import make_plan
from idiophone.planning.rates import INDEX_MB, JOB_MB
from idiophone.protocol.breakdown import group_of
from idiophone.protocol.checking import Check
from idiophone.protocol.description import describe
from idiophone.protocol.findings import Findings
from idiophone.protocol.search import search
from idiophone.protocol.split import AllFacts, Rules, split_speakers
from idiophone.protocol.survey import survey
from idiophone.protocol.trial_lists import read_trial_list
from idiophone.recognisers.trained import training_fingerprints
from idiophone.support.errors import InputError, raise_faults
from idiophone.support.parallel import cores
from idiophone.support.progress import progress
from idiophone.support.storage import replacing
from idiophone.support.validation import read_config

LEAST_SHARED_SECONDS = 3600  # of audio; less is read before other processes would have started


def check_corpus(config: dict[str, Any], configfile: Path | None = None) -> dict[str, Any]:
    """The corpus's description with a run's `estimate`, or an error with all its faults.

    Nothing is left on disk.
    """
    folders = [Path.cwd()]
    if configfile:
        config = read_config(configfile) | config
        folders.append(configfile.parent)
    plan, corpus, roles, lists = make_plan(config, folders)
    for simulation in plan.simulations.values():
        prepare(simulation)
    recordings, rules = corpus.recordings, Rules(**plan.splits["results"])
    facts, findings = _examine(plan, recordings)
    split = split_speakers(recordings, facts, roles.by_key, roles.crosstalk, rules)
    breakdown = lists.content("breakdown")
    split.grouped({u.key: group_of(breakdown, u.key) for u in split.utterances})
    known = training_fingerprints(plan.trained_recognisers())
    check = Check(plan.chosen_bands(), known, plan.copies_refused())
    verdict = check(recordings, facts, findings, split)
    if plan.transcripts:
        from idiophone.transcripts.faults import transcript_faults  # loads numba

        texts = lists.content("texts")
        verdict.faults += transcript_faults(plan.transcripts, texts, recordings, split.utterances)
    raise_faults(verdict.faults)
    for own in plan.trial_lists.values():
        rows = [r for r in recordings if r.mic == own["mic"]]
        verdict.notes += read_trial_list(own["file"], rows, own["enrolment"]).notes
    summary = describe(
        plan.experiment, split, verdict, lists.content("account"), not plan.trial_lists
    )
    return summary | {"estimate": estimate(plan, recordings, split.utterances)._asdict()}


def _examine(plan: Plan, recordings: Sequence[Recording]) -> tuple[AllFacts, Findings]:
    """The work of the rules `survey` and `search`, shared out as they share it."""
    shards = into_shards(recordings, plan.settings["shards"])
    parts = [[*chain(*map(shards.__getitem__, own))] for own in plan.search_parts.values()]
    facts: dict[str, dict[str, Any]] = {r.mic: {} for r in recordings}
    count = min(_affordable(plan), len(shards))
    with TemporaryDirectory() as folder, _processes(count) as each:
        files = [f"{folder}/{name}" for name in shards]
        for found in progress(each(_survey, shards.values(), files), "reading", len(shards)):
            for mic, own in found.items():
                facts[mic] |= own
        seek = partial(_search, files, plan.kept_copies, plan.copies_refused() != "none")
        return facts, Findings.join(progress(each(seek, parts), "seeking copies", len(parts)))


def _affordable(plan: Plan) -> int:
    """How many processes are worth starting, and fit into half of the memory."""
    if (seconds := plan.sizes["seconds"] * len(plan.experiment.recorded)) <= LEAST_SHARED_SECONDS:
        return 1
    memory_mb = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 1e6
    return max(min(cores(), int(memory_mb / 2 / (JOB_MB + INDEX_MB * seconds / 3600))), 1)


def _survey(recordings: Sequence[Recording], file: str) -> AllFacts:
    found = survey(recordings)
    with replacing(Path(file)) as place:  # a full disk gives a message
        save_prints(str(place), found.prints)
    return found.facts


def _search(files: list[str], kept: list[str], for_mics: bool, own: list[Recording]) -> Findings:
    return search(own, StoredPrints(files), kept, for_mics)


@contextmanager
def _processes(count: int) -> Iterator[Callable[..., Iterator[Any]]]:
    """A `map` over so many processes. Threads would wait for each other's Python."""
    if count == 1:
        yield map
        return
    pool = ProcessPoolExecutor(count, get_context("spawn"), _quiet_on_one_core)
    try:
        yield pool.map
    except BrokenExecutor:
        raise InputError(
            "A part of the check was killed, probably for lack of memory. Run it on fewer cores, "
            "as in: OMP_NUM_THREADS=2 idiophone check CORPUS"
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _quiet_on_one_core() -> None:
    from threadpoolctl import threadpool_limits

    os.environ["TQDM_DISABLE"] = "1"
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # no traceback
    threadpool_limits(1)
