from idiophone.recognisers.trained import BUILT_IN

if jobs.listeners(alone=False):

    rule decode:
        """Decode one side of one shard with all built-in recognisers."""
        input:
            jobs.per_job(jobs.listen_inputs),
        output:
            expand(
                paths.HEARD,
                kind="phones",
                listener=jobs.listeners(alone=False),
                allow_missing=True,
            ),
        log:
            "logs/{root}/decode/{band}/{mic}/{side}/{shard}.log",
        resources:
            mem_mb=jobs.memory_mb(1000),
            runtime=jobs.runtime(20, sharded=True),
        params:
            key=jobs.per_job(jobs.listen_key),
        script:
            "../scripts/listen.py"


rule listen:
    """Run one of the user's recognisers or embeddings on one side of one shard."""
    input:
        jobs.per_job(jobs.listen_inputs),
    output:
        paths.HEARD,
    log:
        "logs/{root}/{kind}/{listener}/{band}/{mic}/{side}/{shard}.log",
    wildcard_constraints:
        listener=one_of(jobs.listeners(alone=True)),
    resources:
        mem_mb=jobs.memory_mb(2000),
        runtime=jobs.runtime(120, sharded=True),
    params:
        key=jobs.per_job(jobs.listen_key),
    script:
        "../scripts/listen.py"


rule train_built_in:
    """Train a built-in recogniser again. Needs espeak-ng and wordfreq."""
    output:
        "results/recognisers/{name}.npz",
    log:
        "logs/rebuild/{name}.log",
    wildcard_constraints:
        name=one_of(BUILT_IN),
    resources:
        mem_mb=jobs.memory_mb(1500),
        runtime=jobs.runtime(0),
    params:
        key=jobs.code["rebuild"],
    script:
        "../scripts/rebuild.py"


rule built_in_recognisers:
    """A target: all built-in recognisers, from synthetic speech."""
    input:
        expand("results/recognisers/{name}.npz", name=BUILT_IN),
