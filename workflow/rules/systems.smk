from idiophone.planning.plan import ANY, OTHERS, POOLED


rule enrol:
    """Enrol all speakers for one system and training microphone."""
    input:
        jobs.per_job(jobs.enrol_inputs),
        paths.CHECKED,
    output:
        paths.MODEL,
    log:
        "logs/{root}/enrol/{system}/{band}/{train_mic}.log",
    priority: 3  # the longest jobs
    resources:
        mem_mb=jobs.memory_mb(2000, per_hour=20),
        runtime=jobs.runtime(10),
    params:
        key=jobs.per_job(jobs.enrol_key),
    script:
        "../scripts/enrol.py"


rule score:
    """Score every trial of one condition against every speaker."""
    input:
        jobs.per_job(jobs.score_inputs),
        paths.CHECKED,
    output:
        scores=paths.SCORES,
        accuracy=paths.CONDITION_ACCURACY,
    log:
        "logs/{root}/score/{system}/{train_mic}/{test_mic}.log",
    resources:
        mem_mb=jobs.memory_mb(1200, per_hour=5, scores=4),
        runtime=jobs.runtime(5),
    params:
        key=jobs.per_job(jobs.condition_key),
    script:
        "../scripts/score.py"


rule unknown_distance:
    """Take each speaker's best score over the training microphones."""
    input:
        jobs.per_job(jobs.combine_inputs),
    output:
        scores=paths.SCORES,
        accuracy=paths.CONDITION_ACCURACY,
    log:
        "logs/{root}/combine/{system}/{train_mic}/{test_mic}.log",
    wildcard_constraints:
        train_mic=one_of([ANY, OTHERS]),
    resources:
        mem_mb=jobs.memory_mb(500, scores=5),
        runtime=jobs.runtime(0),
    params:
        key=jobs.per_job(jobs.condition_key),
    script:
        "../scripts/combine.py"


use rule unknown_distance as several_microphones with:
    wildcard_constraints:
        train_mic=jobs.mics(plan.train_mics),
        test_mic=jobs.mics(plan.mic_groups),


rule voting:
    """Accuracy against the number of phonemes, from stored scores."""
    input:
        paths.SCORES,
    output:
        paths.VOTING,
    log:
        "logs/{root}/voting/{system}/{train_mic}/{test_mic}.log",
    resources:
        mem_mb=jobs.memory_mb(700, per_hour=20),
        runtime=jobs.runtime(0.2),
    params:
        key=jobs.code["voting"],
    script:
        "../scripts/voting.py"


rule trait:
    """Identify a trait of speakers who are not in the training set."""
    input:
        jobs.per_job(jobs.own_frames),
        paths.CHECKED.format(root=ROOT),
    output:
        paths.TRAIT,
    log:
        "logs/trait/{trait}/{system}/{mic}.log",
    resources:
        mem_mb=jobs.memory_mb(1500, per_hour=20),
        runtime=jobs.runtime(30),
    params:
        key=jobs.per_job(jobs.trait_key),
    script:
        "../scripts/trait.py"
