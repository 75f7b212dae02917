rule export_scores:
    """Every trial's utterances, columns and score for every speaker, as a table."""
    input:
        scores="{fold_dir}/conditions/{system}/{train_mic}/{test_mic}/scores.npz",
        columns=plan.lists["columns"],
    output:
        table="{fold_dir}/conditions/{system}/{train_mic}/{test_mic}/scores.tsv",
    log:
        "logs/idiophone/{fold_dir}/export/scores/{system}/{train_mic}/{test_mic}.log",
    wildcard_constraints:
        train_mic=ANY_TRAIN_MIC,
        test_mic=ANY_TEST_MIC,
    resources:
        mem_mb=memory_mb(600, scores=2),
        runtime=runtime(0, per_million_scores=0.5),
    params:
        code=plan.code["export_scores"],
    script:
        "../scripts/export_scores.py"


rule export_phones:
    """One recogniser's phone strings of whole utterances, as CTM."""
    input:
        unpack(get_all_speech),
        recordings=get_recordings,
        files=lambda w: plan.recognisers[w.recogniser]["files"],
    output:
        ctm="results/exports/phones/{recogniser}/{mic}.ctm",
    log:
        "logs/idiophone/export/phones/{recogniser}/{mic}.log",
    resources:
        mem_mb=memory_mb(1000, per_hour=20),
        runtime=runtime(10),
    params:
        recogniser=lambda w: plan.recognisers[w.recogniser]["recipe"],
        digest=lambda w: plan.recognisers[w.recogniser]["digest"],
        code=plan.code["export_phones"],
    script:
        "../scripts/export_phones.py"


rule export_plms:
    """Each speaker's trigram model for each recogniser, as ARPA."""
    input:
        model=lambda w: model_of(
            w.system, NAME[w.train_mic], experiment.own_band(NAME[w.train_mic])
        ),
        files=get_system_files,
    output:
        index="results/exports/plms/{system}/{train_mic}/index.tsv",
    log:
        "logs/idiophone/export/plms/{system}/{train_mic}.log",
    resources:
        mem_mb=memory_mb(1000, per_speaker=0.5),
        runtime=runtime(1),
    params:
        system=get_system,
        code=plan.code["export_plms"],
    script:
        "../scripts/export_plms.py"


rule export_textgrids:
    """One microphone's phoneme segments, as TextGrids."""
    input:
        unpack(get_segmented_speech),
        recordings=get_recordings,
    output:
        index="results/exports/textgrids/{mic}/index.tsv",
    log:
        "logs/idiophone/export/textgrids/{mic}.log",
    resources:
        mem_mb=memory_mb(1000, per_hour=20),
        runtime=runtime(1),
    params:
        code=plan.code["export_textgrids"],
    script:
        "../scripts/export_textgrids.py"


rule export_vectors:
    """One system's embedding of each whole utterance, for Kaldi and for NumPy."""
    input:
        unpack(get_all_speech),
        answers=get_utterance_vectors,
        recordings=get_recordings,
        files=get_system_files,
    output:
        ark="results/exports/vectors/{system}/{mic}.ark",
        scp="results/exports/vectors/{system}/{mic}.scp",
        npz="results/exports/vectors/{system}/{mic}.npz",
    log:
        "logs/idiophone/export/vectors/{system}/{mic}.log",
    wildcard_constraints:
        system=one_of(
            name
            for name, own in experiment.systems.items()
            if "backend" in own.settings and not (own.derived or own.only_mic)
        ),
    resources:
        mem_mb=memory_mb(1500, per_hour=5),
        runtime=runtime(1),
    params:
        system=get_system,
        code=plan.code["export_vectors"],
    script:
        "../scripts/export_vectors.py"
