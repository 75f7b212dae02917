rule decode:
    """Cache a recogniser's phones, or a built-in family's, for one kind of clips in one shard."""
    input:
        unpack(lambda w: speech(w.fold_dir, w.band, [NAME[w.mic]], [w.shard])),
        files=lambda w: plan.caches[w.cache]["files"],
    output:
        answers="{fold_dir}/phones/{cache}/{band}/{mic}/{clips}/{shard}.npz",
    log:
        "logs/idiophone/{fold_dir}/decode/{cache}/{band}/{mic}/{clips}/{shard}.log",
    wildcard_constraints:
        cache=caches_of("phones"),
    resources:
        mem_mb=memory_mb(1500, per_hour=50, longest_hour=700),
        runtime=runtime(120),
    params:
        extractors=lambda w: plan.caches[w.cache]["recipe"],
        seconds=lambda w: [s for s in experiment.seconds if w.clips == "test" and s != UTTERANCE],
        digest=lambda w: plan.caches[w.cache]["digest"],
        code=plan.code["extract"],
    script:
        "../scripts/extract.py"


use rule decode as embed with:
    output:
        answers="{fold_dir}/embeddings/{cache}/{band}/{mic}/{clips}/{shard}.{part}.npz",
    log:
        "logs/idiophone/{fold_dir}/embed/{cache}/{band}/{mic}/{clips}/{shard}.{part}.log",
    wildcard_constraints:
        cache=caches_of("embeddings"),
        part=one_of(sizes.embedding_parts),
    resources:
        mem_mb=memory_mb(1500, per_hour=50, longest_hour=700),
        runtime=runtime(120),
        gpu=lambda w: int(bool(MODELS & {*plan.caches[w.cache]["files"]}) and has_gpu()),


rule import_file:
    """Join another toolkit's vectors or scores to the utterances of one microphone."""
    input:
        unpack(lambda w: speech(w.fold_dir, w.band, [NAME[w.mic]])),
        recordings=get_recordings,
        checked=rules.check_corpus.output.checked,
        files=lambda w: plan.caches[w.cache]["files"],
    output:
        answers="{fold_dir}/imported/{cache}/{band}/{mic}.npz",
    log:
        "logs/idiophone/{fold_dir}/import/{cache}/{band}/{mic}.log",
    wildcard_constraints:
        cache=caches_of("imported"),
    priority: 5
    resources:
        mem_mb=memory_mb(1500, scores=4),
        runtime=runtime(0.1),
    params:
        extractor=lambda w: plan.caches[w.cache]["recipe"][0],
        digest=lambda w: plan.caches[w.cache]["digest"],
        code=plan.code["import_file"],
    script:
        "../scripts/import_file.py"


rule fetch_model:
    """Download a model from the hub, on the machine that submits the jobs and has a network."""
    output:
        model="results/encoders/{model}",
    log:
        "logs/idiophone/fetch/{model}.log",
    wildcard_constraints:
        model=one_of(path.removeprefix("results/encoders/") for path in FETCHED),
    priority: 10
    localrule: True
    params:
        name=lambda w: FETCHED[f"results/encoders/{w.model}"]["settings"]["model"],
    script:
        "../scripts/fetch_model.py"


rule train_built_in:
    """Train a built-in recogniser again. Needs espeak-ng and wordfreq."""
    output:
        recogniser="results/recognisers/{name}.npz",
    log:
        "logs/idiophone/rebuild/{name}.log",
    wildcard_constraints:
        name=one_of(BUILT_IN),
    resources:
        mem_mb=memory_mb(1500),
        runtime=runtime(0),
    script:
        "../scripts/rebuild.py"


rule built_in_recognisers:
    """A target: all built-in recognisers, from synthetic speech."""
    input:
        expand(rules.train_built_in.output.recogniser, name=BUILT_IN),
