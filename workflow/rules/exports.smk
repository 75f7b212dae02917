rule export_scores:
    """Every trial's score for every speaker, as a table."""
    input:
        paths.SCORES,
    output:
        f"{paths.CONDITION}/scores.tsv",
    log:
        "logs/{root}/export/scores/{system}/{train_mic}/{test_mic}.log",
    wildcard_constraints:
        train_mic=jobs.mics([*plan.train_mics, ANY, POOLED, OTHERS]),
        test_mic=jobs.mics([*plan.test_mics, *plan.mic_groups]),
    resources:
        mem_mb=jobs.memory_mb(1000, per_hour=20),
        runtime=jobs.runtime(0.5),
    params:
        key=jobs.code["exports"],
    script:
        "../scripts/export_scores.py"


rule export_phones:
    """One recogniser's phone strings of whole utterances, as CTM."""
    input:
        jobs.per_job(jobs.own_frames),
    output:
        "results/exports/phones/{listener}/{mic}.ctm",
    log:
        "logs/export/phones/{listener}/{mic}.log",
    resources:
        mem_mb=jobs.memory_mb(1000),
        runtime=jobs.runtime(10),
    params:
        key=jobs.per_job(jobs.export_key),
    script:
        "../scripts/export_phones.py"


rule export_plms:
    """Each speaker's trigram model for each recogniser, as ARPA."""
    input:
        jobs.per_job(jobs.own_model),
    output:
        directory("results/exports/plms/{system}/{train_mic}"),
    log:
        "logs/export/plms/{system}/{train_mic}.log",
    resources:
        mem_mb=jobs.memory_mb(1000),
        runtime=jobs.runtime(1),
    params:
        key=jobs.code["exports"],
    script:
        "../scripts/export_plms.py"


rule export_textgrids:
    """One microphone's phoneme segments, as TextGrids."""
    input:
        jobs.per_job(jobs.own_segments),
    output:
        directory("results/exports/textgrids/{mic}"),
    log:
        "logs/export/textgrids/{mic}.log",
    resources:
        mem_mb=jobs.memory_mb(1000),
        runtime=jobs.runtime(1),
    params:
        key=jobs.code["exports"],
    script:
        "../scripts/export_textgrids.py"
