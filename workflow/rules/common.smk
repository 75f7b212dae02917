# The plan, and the few helpers that all rules use.

import re
from dataclasses import asdict
from pathlib import Path

from idiophone.extractors.onnx_files import has_gpu
from idiophone.planning.engine import options
from idiophone.planning.lists import CURRENT_ORIGINS
from idiophone.planning.plan import DEVELOPMENT
from idiophone.planning.rates import INDEX_MB
from idiophone.planning.session import Session
from idiophone.planning.sizes import Sizes
from idiophone.protocol.experiment import ANY, FUSION, OTHERS, POOLED, Condition
from idiophone.protocol.trials import UTTERANCE
from idiophone.recognisers.trained import BUILT_IN
from idiophone.signal.layout import BANDS

HERE = Path(workflow.current_basedir.get_path_or_uri(secret_free=True))
session = Session(workflow, config, HERE.parent)
plan = session.plan
experiment = plan.experiment
sizes = Sizes(plan)

# A microphone or a trait may have any name. Wildcards hold its folder.
FOLDER = experiment.folders
NAME = {folder: name for name, folder in FOLDER.items()}
FUSIONS = [name for name, own in experiment.systems.items() if own.type == FUSION]
# Whole utterances are cached by side, so that each is extracted once for all its uses.
WHOLES = ["whole-train", "whole-test", "whole-other"]
SWEPT = [name for name, own in experiment.systems.items() if own.points]
MODELS = {own["path"] for own in plan.encoders.values()}
# The models that come from the hub, by the path that they are fetched to
FETCHED = {
    own["path"]: own["recipe"]
    for own in plan.encoders.values()
    if own["path"].startswith("results/")
}
# The systems whose scoring is too large for one job
DIVIDED = [name for name in plan.systems if sizes.scoring_parts(name)]
UTTERANCE_MB = 0.003  # what a job keeps about each utterance on each microphone


def one_of(names):
    """A wildcard constraint; with no names it matches nothing."""
    return "|".join(map(re.escape, names)) or "(?!)"


def folders_of(names):
    return [FOLDER[name] for name in names]


def caches_of(kind):
    return one_of(name for name, cache in plan.caches.items() if cache["kind"] == kind)


ANY_TRAIN_MIC = one_of(folders_of([*experiment.train_mics, ANY, POOLED, OTHERS]))
ANY_TEST_MIC = one_of(folders_of([*experiment.test_mics, *experiment.mic_groups]))


wildcard_constraints:
    fold_dir=one_of(plan.splits),  # results, results/folds/N or results/dev
    shard=one_of(plan.shards),
    speakers=r"\d+of\d+",  # a part of them
    trials=r"\d+of\d+",
    band=one_of(BANDS),
    side="train|test",
    clips=one_of(["train", "test", *WHOLES]),  # training clips, or trials of a fixed length
    mic=one_of(folders_of(experiment.mics)),
    train_mic=one_of(folders_of([*experiment.train_mics, POOLED])),
    test_mic=one_of(folders_of(experiment.test_mics)),
    system=one_of(experiment.systems),
    trait=one_of(folders_of(experiment.traits)),
    list=one_of(plan.trial_lists),
    recogniser=one_of(plan.recognisers),


def share_of(part):
    """Of a wildcard such as 2of5, if the rule has it."""
    return 1 / int(part.partition("of")[2]) if part else 1


def speech_share(wildcards):
    """How much speech a job reads, in whole microphones."""
    mics = len(experiment.train_mics) if wildcards.get("train_mic") == POOLED else 1
    mics = 1 if wildcards.get("test_mic") else mics
    return mics * share_of(wildcards.get("shard") or wildcards.get("speakers"))


def memory_mb(base, per_hour=0, scores=0, per_speaker=0, longest_hour=0):
    """It grows with the job's speech and its lists of utterances, and doubles at each retry.

    `scores` counts arrays of trials by speakers. `longest_hour` goes by the longest utterance.
    """
    speech = per_hour * sizes.hours + UTTERANCE_MB * plan.sizes["utterances"]
    fixed = base + longest_hour * plan.sizes["longest_seconds"] / 3600

    def megabytes(wildcards, attempt):
        need = fixed + speech * speech_share(wildcards)
        need += per_speaker * plan.sizes["speakers"] * share_of(wildcards.get("speakers"))
        need += scores * 4e-6 * sizes.cells * share_of(wildcards.get("trials"))
        return round(need * 2 ** (attempt - 1))

    return megabytes


def runtime(minutes_per_hour, per_million_scores=0):
    """Minutes on a node several times slower than a desktop, doubled at each retry."""

    def minutes(wildcards, attempt):
        need = minutes_per_hour * sizes.hours * speech_share(wildcards)
        need += per_million_scores * sizes.cells / 1e6
        return round((10 + need * share_of(wildcards.get("trials"))) * 2 ** (attempt - 1))

    return minutes
