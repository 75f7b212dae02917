# For each hour of the corpus. The slowest system, plm-score, searches every trial for every speaker.
SCORING_MINUTES = sizes.tested_share * len(experiment.seconds) * (2 + plan.sizes["speakers"] / 50)


rule enrol:
    """Enrol all speakers for one system and training microphone."""
    input:
        unpack(get_training_speech),
        answers=get_training_answers,
        files=get_system_files,
        checked=rules.check_corpus.output.checked,
    output:
        model="{fold_dir}/models/{system}/{band}/{train_mic}.npz",
    log:
        "logs/idiophone/{fold_dir}/enrol/{system}/{band}/{train_mic}.log",
    wildcard_constraints:
        system=one_of(plan.systems),
    priority: 3  # the longest jobs
    resources:
        mem_mb=memory_mb(2000, per_hour=3, per_speaker=0.5),
        runtime=runtime(10),
    params:
        system=get_system,
        digest=get_system_digest,
        code=plan.code["enrol"],
    script:
        "../scripts/enrol.py"


# A large enrolment is a background, and then a job for each part of the speakers.
use rule enrol as background with:
    output:
        model="{fold_dir}/models/{system}/{band}/{train_mic}/background.npz",
    log:
        "logs/idiophone/{fold_dir}/background/{system}/{band}/{train_mic}.log",
    priority: 4
    resources:
        mem_mb=memory_mb(2000, per_hour=1),
        runtime=runtime(0.5),
    params:
        system=get_system,
        digest=get_system_digest,
        code=plan.code["enrol"],
        step="background",


use rule enrol as enrol_part with:
    input:
        unpack(get_training_speech),
        answers=get_training_answers,
        background=lambda w: background_of(dict(w.items())),
        files=get_system_files,
        checked=rules.check_corpus.output.checked,
    output:
        model="{fold_dir}/models/{system}/{band}/{train_mic}/{speakers}.npz",
    log:
        "logs/idiophone/{fold_dir}/enrol/{system}/{band}/{train_mic}/{speakers}.log",
    params:
        system=get_system,
        digest=get_system_digest,
        code=plan.code["enrol"],
        step="speakers",


rule score:
    """Score every trial of one condition against every speaker."""
    input:
        unpack(get_test_speech),
        model=lambda w: model_of(w.system, NAME[w.train_mic], band_of(w), w.fold_dir),
        answers=get_test_answers,
        files=get_system_files,
        checked=rules.check_corpus.output.checked,
    output:
        scores="{fold_dir}/conditions/{system}/{train_mic}/{test_mic}/scores.npz",
        accuracy="{fold_dir}/conditions/{system}/{train_mic}/{test_mic}/accuracy.tsv",
    log:
        "logs/idiophone/{fold_dir}/score/{system}/{train_mic}/{test_mic}.log",
    wildcard_constraints:
        system=one_of(name for name in plan.systems if name not in DIVIDED),
    resources:
        mem_mb=memory_mb(800, per_hour=1, scores=16, per_speaker=0.5, longest_hour=400),
        runtime=runtime(SCORING_MINUTES, per_million_scores=0.5),
    params:
        system=get_system,
        seconds=lambda w: experiment.lengths(w.system),
        labels=get_labels,
        code=plan.code["score"],
    script:
        "../scripts/score.py"


# A large scoring is a job for each part of the trials.
use rule score as score_part with:
    output:
        scores=temp("{fold_dir}/conditions/{system}/{train_mic}/{test_mic}/{trials}.npz"),
    log:
        "logs/idiophone/{fold_dir}/score/{system}/{train_mic}/{test_mic}/{trials}.log",
    wildcard_constraints:
        system=one_of(DIVIDED),


rule join_scores:
    """Put the parts of a condition's trials together."""
    input:
        parts=lambda w: expand(
            rules.score_part.output.scores, trials=sizes.scoring_parts(w.system), **w
        ),
    output:
        scores="{fold_dir}/conditions/{system}/{train_mic}/{test_mic}/scores.npz",
        accuracy="{fold_dir}/conditions/{system}/{train_mic}/{test_mic}/accuracy.tsv",
    log:
        "logs/idiophone/{fold_dir}/join/{system}/{train_mic}/{test_mic}.log",
    wildcard_constraints:
        system=one_of(DIVIDED),
    priority: 6  # it frees the parts' disk
    resources:
        mem_mb=memory_mb(400, scores=4),
        runtime=runtime(0, per_million_scores=0.2),
    params:
        # The parts are gone by the next run, and Snakemake then does not look at their params.
        seconds=lambda w: experiment.lengths(w.system),
        labels=get_labels,
        code=[plan.code["score"], plan.code["join_scores"]],
    script:
        "../scripts/join_scores.py"


rule control:
    """Identify the speakers from their pauses alone, on the same trials."""
    input:
        unpack(get_control_speech),
        checked="results/corpus/checked.json",
    output:
        table="results/control/{band}/{train_mic}.tsv",
    log:
        "logs/idiophone/control/{band}/{train_mic}.log",
    resources:
        mem_mb=memory_mb(600, per_hour=2 + len(experiment.mics), scores=2),
        runtime=runtime(1),
    params:
        conditions=lambda w: [*map(experiment.mic_labels, control_conditions(w))],
        seconds=experiment.seconds,
        code=plan.code["control"],
    script:
        "../scripts/control.py"


rule voting:
    """Accuracy against the number of phonemes, from stored scores."""
    input:
        scores=rules.score.output.scores,
    output:
        voting="{fold_dir}/conditions/{system}/{train_mic}/{test_mic}/voting.tsv",
    log:
        "logs/idiophone/{fold_dir}/voting/{system}/{train_mic}/{test_mic}.log",
    resources:
        mem_mb=memory_mb(700, per_hour=20, scores=16),
        runtime=runtime(0.2),
    params:
        code=plan.code["voting"],
    script:
        "../scripts/voting.py"


rule trait:
    """Identify a trait of speakers who are not in the training set."""
    input:
        unpack(get_all_speech),
        classes=lambda w: plan.lists[f"trait {NAME[w.trait]}"],
        files=get_system_files,
        checked="results/corpus/checked.json",
    output:
        table="results/traits/{trait}/{system}/{mic}.tsv",
    log:
        "logs/idiophone/trait/{trait}/{system}/{mic}.log",
    resources:
        mem_mb=memory_mb(1500, per_hour=20),
        runtime=runtime(30),
    params:
        system=get_system,
        seconds=experiment.seconds,
        labels=lambda w: {"trait": NAME[w.trait], "system": w.system, "mic": NAME[w.mic]},
        digest=get_system_digest,
        code=plan.code["trait"],
    script:
        "../scripts/trait.py"
