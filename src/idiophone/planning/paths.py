"""Where every file of a run lies. The rules and the jobs share these templates."""

from idiophone.planning.plan import Plan

# Written before any job starts
RECORDINGS = "results/corpus/recordings/{mic}/{shard}.json"
ROLES = "{root}/corpus/roles/{shard}.json"

SURVEY = "results/corpus/survey/{mic}/{shard}.json"
SPLIT = "{root}/corpus/split/{shard}.json"
CHECKED = "{root}/corpus/checked"
DESCRIPTION = "{root}/corpus/description.json"
UTTERANCES = "{root}/corpus/utterances.tsv"
MICROPHONE = "results/microphones/{mic}.npz"
FEATURES = "results/features/{band}/{mic}/{shard}.npz"
HEARD = "{root}/{kind}/{listener}/{band}/{mic}/{side}/{shard}.npz"
PRONUNCIATIONS = "results/transcripts/pronunciations.json"
ALIGNER = "{root}/aligners/{band}/{train_mic}.npz"
SEGMENTS = "{root}/segments/{band}/{train_mic}/{mic}/{side}.npz"
MODEL = "{root}/models/{system}/{band}/{train_mic}.npz"
CONDITION = "{root}/conditions/{system}/{train_mic}/{test_mic}"
SCORES = f"{CONDITION}/scores.npz"
CONDITION_ACCURACY = f"{CONDITION}/accuracy.tsv"
VOTING = f"{CONDITION}/voting.tsv"
TRAIT = "results/traits/{trait}/{system}/{mic}.tsv"
ACCURACY = "{root}/accuracy.tsv"
TABLES = "results/tables"
FIGURES = "results/figures"
REPORT = "results/report.html"
FAULTS = "logs/faults.txt"

_NAMED = {"mic", "train_mic", "test_mic", "trait"}


def path(plan: Plan, template: str, **names: str) -> str:
    """Fill a template, with each microphone's and trait's name turned into its folder."""
    for key in names.keys() & _NAMED:
        names[key] = plan.folders[names[key]]
    return template.format(**names)


def names(plan: Plan, wildcards: dict[str, str]) -> dict[str, str]:
    """The reverse of `path`: wildcards with each folder turned back into its name."""
    return {key: plan.named(value) if key in _NAMED else value for key, value in wildcards.items()}
