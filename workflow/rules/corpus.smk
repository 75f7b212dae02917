rule survey:
    """Read one microphone's files in one shard: lengths, fingerprints, faults."""
    input:
        get_guard,
    output:
        paths.SURVEY,
    log:
        "logs/survey/{mic}/{shard}.log",
    resources:
        mem_mb=jobs.memory_mb(1000),
        runtime=jobs.runtime(5, sharded=True),
    params:
        key=jobs.per_job(jobs.survey_key),
    script:
        "../scripts/survey.py"


rule split:
    """Give each utterance of a shard its side."""
    input:
        jobs.per_job(jobs.surveys),
    output:
        paths.SPLIT,
    log:
        "logs/{root}/split/{shard}.log",
    localrule: True
    params:
        key=jobs.per_job(jobs.split_key),
    script:
        "../scripts/split.py"


rule check_corpus:
    """Report all faults at once, or describe the corpus and its trials."""
    input:
        jobs.per_job(jobs.splits),
    output:
        summary=paths.CHECK,
        utterances=paths.UTTERANCES,
    log:
        "logs/{root}/check.log",
    localrule: True
    params:
        key=jobs.summary_key("check"),
    script:
        "../scripts/check.py"


rule check:
    """A target: the check alone."""
    input:
        paths.CHECK.format(root=ROOT),
