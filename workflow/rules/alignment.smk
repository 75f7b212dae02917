rule pronounce:
    """Look up every word of the transcripts."""
    output:
        paths.PRONUNCIATIONS,
    log:
        "logs/pronounce.log",
    resources:
        mem_mb=jobs.memory_mb(1000),
        runtime=jobs.runtime(0),
    params:
        key=jobs.transcripts_key("pronounce"),
    script:
        "../scripts/pronounce.py"


rule aligner:
    """Train speaker-independent phoneme models from a flat start, on training speech."""
    input:
        jobs.per_job(jobs.aligner_inputs),
    output:
        paths.ALIGNER,
    log:
        "logs/{root}/aligner/{band}/{train_mic}.log",
    resources:
        mem_mb=jobs.memory_mb(1500),
        runtime=jobs.runtime(2),
    params:
        key=jobs.transcripts_key("aligner"),
    script:
        "../scripts/aligner.py"


rule segments:
    """Find the phonemes of one side's utterances on one microphone."""
    input:
        jobs.per_job(jobs.segments_inputs),
    output:
        paths.SEGMENTS,
    log:
        "logs/{root}/segments/{band}/{train_mic}/{mic}/{side}.log",
    resources:
        mem_mb=jobs.memory_mb(1000, per_hour=5),
        runtime=jobs.runtime(2),
    params:
        key=jobs.transcripts_key("segments"),
    script:
        "../scripts/segments.py"
