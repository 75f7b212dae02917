rule read_list:
    """Join a trial list's ids to the corpus."""
    input:
        file=lambda w: plan.trial_lists[w.list]["file"],
        enrolment=lambda w: plan.trial_lists[w.list]["enrolment"] or [],
        recordings=get_list_recordings,
    output:
        pairs="results/trial_lists/{list}/pairs.npz",
    log:
        "logs/idiophone/read_list/{list}.log",
    priority: 10
    resources:
        mem_mb=memory_mb(2000),
        runtime=runtime(0),
    params:
        digest=lambda w: plan.trial_lists[w.list]["digest"],
        code=plan.code["read_list"],
    script:
        "../scripts/read_list.py"


rule score_list:
    """Write scores.txt and the figures of one system on one list, or say why it cannot."""
    input:
        unpack(get_list_speech),
        pairs=rules.read_list.output.pairs,
        recordings=get_list_recordings,
        answers=get_list_answers,
        files=get_system_files,
    output:
        index="results/trial_lists/{list}/{system}/index.tsv",
        measures="results/trial_lists/{list}/{system}/measures.json",
    log:
        "logs/idiophone/score_list/{list}/{system}.log",
    wildcard_constraints:
        system=one_of(plan.systems),
    resources:
        mem_mb=memory_mb(2000, per_hour=5),
        runtime=runtime(10),
    params:
        system=get_system,
        as_norm=lambda w: plan.trial_lists[w.list]["as_norm"],
        digest=get_system_digest,
        code=plan.code["score_list"],
    script:
        "../scripts/score_list.py"


rule trial_lists:
    """A target: the lists' scores, without the experiment in identification."""
    input:
        get_list_measures,
