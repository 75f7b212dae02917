rule accuracy:
    """Join the conditions' tables."""
    input:
        jobs.per_job(jobs.accuracy_inputs),
        paths.DESCRIPTION,
    output:
        paths.ACCURACY,
    log:
        "logs/{root}/accuracy.log",
    localrule: True
    params:
        key=jobs.summary_key("accuracy"),
    script:
        "../scripts/accuracy.py"


rule tables:
    """All further tables, from stored scores."""
    input:
        jobs.per_job(jobs.tables_inputs),
    output:
        report(directory(paths.TABLES), patterns=["{table}.tsv"], category="Tables"),
    log:
        "logs/tables.log",
    resources:
        mem_mb=jobs.memory_mb(1000, per_hour=5, scores=4),
        runtime=jobs.runtime(2),
    params:
        key=jobs.summary_key("tables"),
    script:
        "../scripts/tables.py"


rule figures:
    """All figures, from the tables."""
    input:
        paths.TABLES,
    output:
        report(directory(paths.FIGURES), patterns=["{figure}.png"], category="Figures"),
    log:
        "logs/figures.log",
    resources:
        mem_mb=jobs.memory_mb(1000),
        runtime=jobs.runtime(0),
    params:
        key=jobs.summary_key("figures"),
    script:
        "../scripts/figures.py"


rule page:
    """The report."""
    input:
        paths.TABLES,
        paths.FIGURES,
    output:
        report(paths.REPORT, category="Results"),
    log:
        "logs/report.log",
    localrule: True
    params:
        key=jobs.summary_key("report"),
    script:
        "../scripts/report.py"
