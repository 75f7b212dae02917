rule microphone:
    """Compute a simulated microphone's room response and gather its noise."""
    output:
        paths.MICROPHONE,
    log:
        "logs/microphone/{mic}.log",
    priority: 5
    resources:
        mem_mb=jobs.memory_mb(1500),
        runtime=jobs.runtime(0),
    params:
        key=jobs.per_job(jobs.microphone_key),
    script:
        "../scripts/microphone.py"


rule features:
    """Cache the static frames of one microphone in one shard."""
    input:
        jobs.per_job(jobs.audio),
    output:
        paths.FEATURES,
    log:
        "logs/features/{band}/{mic}/{shard}.log",
    priority: 5
    resources:
        mem_mb=jobs.memory_mb(1500),
        runtime=jobs.runtime(10, sharded=True),
    params:
        key=jobs.code["features"],
    script:
        "../scripts/features.py"
