"""What each kind of work costs. Seconds are of CPU time on the benchmarks' machine."""

from typing import NamedTuple

from idiophone.protocol.augmenting import COPY_SECONDS
from idiophone.protocol.experiment import Method

PLANNING_SECONDS, JOB_SECONDS = 2.0, 0.45  # to start a run, and each job
LONGEST_JOB_SECONDS = 120  # about; longer steps are divided among jobs
JOB_MB, SCORE_MB = 280, 2e-5  # a job with its libraries, and each score of the condition in it
FILE_MB, LONGEST_HOUR_MB = 0.0015, 500  # to list a file, and to analyse the longest utterance
INDEX_MB = 3  # for an hour, in each job of the search for copies


class Rate(NamedTuple):
    """Beside decoding the audio."""

    hour_seconds: float
    file_seconds: float = 0
    hour_mb: float = 0  # on disk


SURVEY, SEARCH, INDEX = Rate(1.0, 1.5e-3, 2.4), Rate(0.55, 5e-4), Rate(0.05)
CHECK, CONTROL = Rate(0, 1e-4), Rate(0.1)
FEATURES, SIMULATION, ROOM_MB = Rate(1.2, 6e-4, 25), Rate(1.2), 10
# For an hour of clips, by a cache's name or kind. Any other extractor is timed, if it is at hand.
EXTRACTION_SECONDS = {
    **{"built-in@default": 0.95, "built-in@languages": 0.6, "built-in@engines": 3.6},
    **{"segments": 2.0, "imported": 0.01},
}
UNTIMED_SECONDS, ANSWERS_MB = 55.0, 1.5
# In the tables, for a condition and for each score; and for each microphone's figures
CONDITION_SECONDS, SCORE_SECONDS, FIGURES_SECONDS, REPORT_MB = 0.06, 4e-7, 1.0, 1


class SystemRates(NamedTuple):
    """Of a type of system, with its default settings."""

    enrolment_seconds: float = 0.1
    training_hour_seconds: float = 0.05  # degraded copies count as speech
    trial_hour_seconds: float = 0.05
    speaker_hour_seconds: float = 0  # for an hour of trials and each enrolled speaker
    model_mb: tuple[float, float] = (0.5, 0.003)  # on disk: the background, and each speaker
    enrolment_mb: float = JOB_MB
    shares_frames: bool = False  # whether all lengths of trials cost as much as one
    grows_with: tuple[str, int] = ("", 1)  # a setting, and its default


SYSTEMS = {
    "gmm": SystemRates(0.3, 0.65, 0.1, 0.008, (0, 0.005), JOB_MB, True, ("components", 32)),
    "plm-pp": SystemRates(0.1, 0.03, 0.04, 3e-4, (0, 0.07), grows_with=("recognisers", 8)),
    "plm-score": SystemRates(0.2, 0.03, 0.1, 0.23, (0, 0.07), grows_with=("recognisers", 8)),
    "plm-adapted": SystemRates(3, 2.7, 0.25, 1e-3, (40, 0.7), 1100),
    "robust": SystemRates(4, 2.0, 0.75, 1e-3, (7, 0.08), 800),
    "phone-hmm": SystemRates(2.5, 0.8, 0.2, 0.03, (0, 0.15), 550, True, ("gaussians", 2)),
    "encoder": SystemRates(enrolment_mb=500),
}


class SystemCosts:
    def __init__(self, method: Method) -> None:
        self.settings, self.rates = method.settings, SYSTEMS.get(method.type, SystemRates())
        setting, default = self.rates.grows_with
        value = self.settings.get(setting, default)
        self.size = (value if isinstance(value, int) else len(value)) / default
        self.streams = len(value) if setting == "recognisers" else 0  # beside the total

    def enrolling(self, speakers: int, hours: float) -> float:
        if most := self.settings.get("train_seconds"):
            hours = min(hours, speakers * most / 3600)
        hours += self.settings.get("copies", 0) * min(hours, speakers * COPY_SECONDS / 3600)
        return self.rates.enrolment_seconds + self.rates.training_hour_seconds * hours * self.size

    def scoring(self, speakers: int, hours: float, lengths: int) -> float:
        rates = self.rates
        shared = rates.shares_frames and self.settings.get("normalise", "none") == "none"
        each = rates.trial_hour_seconds + rates.speaker_hour_seconds * speakers * self.size
        return each * hours * (1 if shared else lengths)

    def model_mb(self, speakers: int) -> float:
        background, each = self.rates.model_mb
        return background + each * speakers * self.size

    def scores_mb(self, speakers: int, trials: float) -> float:
        """On disk, where many speakers' scores are stored with fewer digits."""
        each = (4 if speakers <= 200 else 1.9) + self.streams * (4 if speakers <= 50 else 1.45)
        return trials * (100 + speakers * each) / 1e6
