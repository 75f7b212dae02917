"""What a run will need. `benchmarks/estimate.py` holds the estimate against a finished run."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from math import inf
from typing import Any, NamedTuple

from idiophone.corpus.recording import Recording
from idiophone.evaluation import traits
from idiophone.extractors.copies import SPEAKER_SECONDS, Derived, Pieces
from idiophone.planning import rates, timing
from idiophone.planning.plan import DEVELOPMENT, Plan
from idiophone.planning.rates import Rate, SystemCosts
from idiophone.protocol.augmenting import COPY_SECONDS
from idiophone.protocol.experiment import Condition
from idiophone.protocol.split import SAME_SESSION_SHARE
from idiophone.protocol.trials import UTTERANCE, Utterance
from idiophone.signal.layout import FRAME_RATE
from idiophone.support.parallel import cores
from idiophone.support.plugins import from_recipe

HOUR = 3600 * FRAME_RATE


class Estimate(NamedTuple):
    cpu_seconds: float
    cores: int
    seconds: float  # on those
    job_mb: float  # the peak memory of the largest job
    disk_mb: float


class Work(NamedTuple):
    step: str
    seconds: float  # on the benchmarks' machine, once the jobs have started
    jobs: int
    disk_mb: float = 0
    job_mb: float = rates.JOB_MB


def estimate(
    plan: Plan, recordings: Sequence[Recording], utterances: Sequence[Utterance]
) -> Estimate:
    """Of a run from the start on this machine, given the utterances of its main split."""
    slowness, count = timing.slowness(), cores()
    run = Run(plan, utterances, slowness, timing.reading_cost(recordings) / slowness)
    seconds, jobs = defaultdict[str, float](float), Counter[str]()
    for own in (works := run.works()):
        seconds[own.step] += slowness * (own.seconds + rates.JOB_SECONDS * own.jobs)
        jobs[own.step] += own.jobs
    # One step follows another, and uses as many cores as it has jobs.
    shared = (
        each / min(count, max(jobs[step], each / rates.LONGEST_JOB_SECONDS, 1))
        for step, each in seconds.items()
    )
    start = slowness * rates.PLANNING_SECONDS
    return Estimate(
        *(start + sum(seconds.values()), count, start + sum(shared)),
        max(own.job_mb for own in works) + rates.FILE_MB * len(recordings),
        sum(own.disk_mb for own in works) + 2 * rates.FILE_MB * len(recordings),
    )


class Run:
    """The work that the rules will do. Hours and files are those of one microphone."""

    def __init__(
        self, plan: Plan, utterances: Sequence[Utterance], slowness: float, reading: float
    ) -> None:
        """`reading` is the seconds that the benchmarks' machine takes to decode an hour."""
        self.plan, self.experiment = plan, plan.experiment
        self.slowness, self.reading = slowness, reading
        self.speakers = len({u.speaker for u in utterances if u.side == "train"})
        self.files = sum(len(u.mics) for u in utterances) / len(self.experiment.recorded)
        self.longest_hours = max(u.frames for u in utterances) / HOUR
        self.hours = self._hours_of(utterances)
        self.train, self.test = (
            self._hours_of([u for u in utterances if u.side == side]) for side in ("train", "test")
        )
        self.costs = {name: SystemCosts(own) for name, own in self.experiment.systems.items()}
        self._extraction = cache(self._time_cache)

    def works(self) -> list[Work]:
        return [*self._audio(), *self._systems(), *self._traits(), *self._tables()]

    @staticmethod
    def _hours_of(utterances: Sequence[Utterance]) -> float:
        mics = {mic for u in utterances for mic in u.mics}
        return sum(u.frames * len(u.mics) for u in utterances) / max(len(mics), 1) / HOUR

    def _seconds(self, rate: Rate) -> float:
        return rate.hour_seconds * self.hours + rate.file_seconds * self.files

    def _audio(self) -> Iterator[Work]:
        plan, experiment, reading = self.plan, self.experiment, self.reading * self.hours
        shards, parts, splits = len(plan.shards), len(plan.search_parts), len(plan.splits)
        analysis_mb = rates.JOB_MB + rates.LONGEST_HOUR_MB * self.longest_hours
        for _ in (recorded := experiment.recorded):
            stored = rates.SURVEY.hour_mb * self.hours
            yield Work("survey", reading + self._seconds(rates.SURVEY), shards, stored, analysis_mb)
        seconds = len(recorded) * (self._seconds(rates.SEARCH) + parts * self._seconds(rates.INDEX))
        index_mb = rates.INDEX_MB * self.hours * len(recorded)
        yield Work("search", seconds, parts, job_mb=rates.JOB_MB + index_mb)
        yield Work("check", self._seconds(rates.CHECK) * len(recorded) * splits, 2 * splits)
        plain = experiment.plain_conditions()
        heard = {(mic, experiment.band(*c[1:])) for c in plain for mic in c[1:]}
        for mic, _ in heard | {(mic, "wideband") for _, mic in self._listed()}:
            simulated = experiment.mics[mic].simulated
            seconds = reading + self._seconds(rates.FEATURES)
            seconds += simulated * self._seconds(rates.SIMULATION)
            stored = rates.FEATURES.hour_mb * self.hours + simulated * rates.ROOM_MB
            yield Work("features", seconds, shards + simulated, stored)

    def _systems(self) -> Iterator[Work]:
        experiment, speakers = self.experiment, self.speakers
        clips: dict[tuple[Any, ...], float] = {}  # the hours in each file of answers

        def extract(system: str, side: str, place: tuple[str, ...], hours: float) -> None:
            own = self.plan.systems[system]
            kind = own["training"] if side == "train" else side
            clips.update({(name, kind, *place): hours for name in own["caches"][side]})

        for folder in self.plan.splits:
            train, test, models = self.train, self.test, set()
            if folder == DEVELOPMENT:
                train, test = train * (1 - SAME_SESSION_SHARE), train * SAME_SESSION_SHARE
            for system, train_mic, test_mic in self._scored(folder):
                band, lengths = (
                    experiment.band(train_mic, test_mic),
                    len(experiment.lengths(system)),
                )
                extract(system, "test", (folder, band, test_mic), test * lengths)
                yield Work("score", self.costs[system].scoring(speakers, test, lengths), 1)
                models.add((system, band, train_mic))
            for system, band, train_mic in models:
                for mic in (mics := experiment.enrolling(train_mic, band)):
                    extract(system, "train", (folder, band, mic), train)
                own = self.costs[system]
                seconds = own.enrolling(speakers, train * len(mics))
                yield Work("enrol", seconds, 1, own.model_mb(speakers), own.rates.enrolment_mb)
        for system, mic in self._listed():
            extract(system, "test", ("whole", mic), self.hours)
            own = self.costs[system]
            seconds = own.enrolling(speakers, self.hours) + own.scoring(1, self.hours, 1)
            yield Work("score", seconds, 1, job_mb=own.rates.enrolment_mb)
        for (name, *_), hours in clips.items():
            each, most_hours = self._extraction(name)
            hours = min(hours, most_hours)
            yield Work("extract", each * hours, len(self.plan.shards), rates.ANSWERS_MB * hours)

    def _traits(self) -> Iterator[Work]:
        """As for two classes."""
        experiment, hours = self.experiment, min(self.hours, 2 * traits.CLASS_SECONDS / 3600)
        tested = min(self.hours, self.speakers * traits.TEST_SECONDS / 3600)
        lengths, mics = len(experiment.seconds), len(experiment.train_mics)
        for system in experiment.trait_systems() * len(experiment.traits):
            own, caches = self.costs[system], self.plan.systems[system]["caches"]["test"]
            seconds = traits.FOLDS * own.enrolling(2, hours) + own.scoring(2, tested, lengths)
            seconds += (hours + tested * lengths) * sum(
                self._extraction(name)[0] for name in caches
            )
            yield Work("trait", seconds * mics, mics, job_mb=own.rates.enrolment_mb)

    def _tables(self) -> Iterator[Work]:
        experiment, speakers = self.experiment, self.speakers
        for c in experiment.conditions() * len(self.plan.folds):
            own, lengths = self.costs[c.system], experiment.lengths(c.system)
            each = (self.files / self.hours if s == UTTERANCE else 3600 / s for s in lengths)
            scores = (trials := self.test * sum(each)) * speakers
            held_mb = rates.SCORE_MB * scores
            combined = bool(experiment.members(c)) or experiment.systems[c.system].derived
            yield Work(
                "score", 0, combined, own.scores_mb(speakers, trials), rates.JOB_MB + held_mb
            )
            yield Work("tables", rates.CONDITION_SECONDS + rates.SCORE_SECONDS * scores, 0)
        for pairs in experiment.control_conditions().values():
            yield Work("score", len(pairs) * self._seconds(rates.CONTROL), 1)
        drawn = len(experiment.test_mics) + len(experiment.voting_conditions()) / 2
        yield Work("tables", 0, 2)
        yield Work("figures", rates.FIGURES_SECONDS * drawn, 1, rates.REPORT_MB * drawn)

    def _scored(self, folder: str) -> set[Condition]:
        """The conditions that a system scores itself. A sweep's points stand for it."""
        experiment = self.experiment
        methods, wanted = experiment.systems, experiment.conditions()
        if folder == DEVELOPMENT:
            fusions = (m.settings for m in methods.values() if m.derived and not m.points)
            tuned = {name for own in fusions if not own["weights"] for name in own["of"]}
            tuned |= {name for name, m in methods.items() if m.points or m.segments}
            wanted = [experiment.held_out(c) for c in wanted if c.system in tuned]
        elif folder == "results":
            wanted = wanted + experiment.curve_conditions()
        return {
            c._replace(system=system)
            for c in wanted
            for system in list(methods[c.system].points) or [c.system]
            if system in self.plan.systems and not experiment.members(c)
        }

    def _listed(self) -> list[tuple[str, str]]:
        """The systems that hear a trial list's speech, each with its microphone."""
        experiment, mics = self.experiment, [own["mic"] for own in self.plan.trial_lists.values()]
        pairs = ((system, mic) for mic in mics for system in experiment.list_systems(mic))
        return [(system, mic) for system, mic in pairs if not experiment.systems[system].only_mic]

    def _time_cache(self, name: str) -> tuple[float, float]:
        """Its seconds for an hour of clips, and the most hours that it takes."""
        own, known = self.plan.caches[name], rates.EXTRACTION_SECONDS
        if each := known.get(name) or known.get(own["kind"]):
            return each, inf
        measured = timing.extraction_cost(extractor := from_recipe(own["recipe"][0]))
        each = self.reading + (measured / self.slowness if measured else rates.UNTIMED_SECONDS)
        if not isinstance(extractor, Derived):
            return each, inf
        seconds = SPEAKER_SECONDS if isinstance(extractor, Pieces) else COPY_SECONDS
        return each, self.speakers * seconds / 3600
