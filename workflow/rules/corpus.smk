# Reading and decoding do not depend on the check, or any new speaker would redo all shards.
# ancient() is no way round that: Snakemake then overlooks changed params downstream of it.


rule survey:
    """Read one microphone's files in one shard: lengths, fingerprints, faults."""
    input:
        get_guard,
    output:
        paths.SURVEY,
    log:
        "logs/survey/{mic}/{shard}.log",
    priority: 10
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
    priority: 10
    localrule: True
    params:
        key=jobs.per_job(jobs.split_key),
    script:
        "../scripts/split.py"


rule check_corpus:
    """Report all faults at once. Enrolment waits for this, and priority puts it before the rest."""
    input:
        jobs.per_job(jobs.splits),
    output:
        paths.CHECKED,
    log:
        "logs/{root}/check.log",
    priority: 10
    localrule: True
    params:
        key=jobs.check_key(),
    script:
        "../scripts/check.py"


rule describe:
    """Count the speech and the trials, and list each utterance's side."""
    input:
        paths.CHECKED,
    output:
        summary=paths.DESCRIPTION,
        utterances=paths.UTTERANCES,
    log:
        "logs/{root}/describe.log",
    priority: 10
    localrule: True
    params:
        key=jobs.summary_key("describe"),
    script:
        "../scripts/describe.py"


rule check:
    """A target: the check alone."""
    input:
        paths.DESCRIPTION.format(root=ROOT),
