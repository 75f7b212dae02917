rule microphone:
    """Compute a simulated microphone's room response and gather its noise."""
    input:
        response=lambda w: plan.simulations[NAME[w.mic]]["response"] or [],
        noise=lambda w: plan.simulations[NAME[w.mic]]["noise_files"],
    output:
        room="results/microphones/{mic}.npz",
    log:
        "logs/idiophone/microphone/{mic}.log",
    wildcard_constraints:
        mic=one_of(folders_of(plan.simulations)),
    priority: 5
    resources:
        mem_mb=memory_mb(1500),
        runtime=runtime(0),
    params:
        simulation=lambda w: plan.simulations[NAME[w.mic]],
        code=plan.code["microphone"],
    script:
        "../scripts/microphone.py"


rule features:
    """Cache the static frames of one microphone in one shard."""
    input:
        recordings=lambda w: recordings_of([source_of(w)], [w.shard])[0],
        facts=lambda w: facts_of([source_of(w)], w.shard)[0],
        room=lambda w: rules.microphone.output.room if NAME[w.mic] in plan.simulations else [],
    output:
        frames="results/features/{band}/{mic}/{shard}.npz",
    log:
        "logs/idiophone/features/{band}/{mic}/{shard}.log",
    priority: 5
    resources:
        mem_mb=memory_mb(800, longest_hour=700),
        runtime=runtime(10),
    params:
        mic=lambda w: NAME[w.mic],
        code=plan.code["features"],
    script:
        "../scripts/features.py"
