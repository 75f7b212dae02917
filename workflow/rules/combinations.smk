# Conditions that are arithmetic on other conditions' stored scores


rule unknown_distance:
    """Take each speaker's best score over the training microphones."""
    input:
        scores=get_members,
    output:
        scores="{fold_dir}/conditions/{system}/{train_mic}/{test_mic}/scores.npz",
        accuracy="{fold_dir}/conditions/{system}/{train_mic}/{test_mic}/accuracy.tsv",
    log:
        "logs/idiophone/{fold_dir}/combine/{system}/{train_mic}/{test_mic}.log",
    wildcard_constraints:
        system=one_of(plan.systems),
        train_mic=one_of([ANY, OTHERS]),
    resources:
        mem_mb=memory_mb(400, scores=5),
        runtime=runtime(0, per_million_scores=0.5),
    params:
        by=lambda w: "sum" if NAME[w.test_mic] in experiment.mic_groups else "best",
        labels=get_labels,
        code=plan.code["combine"],
    script:
        "../scripts/combine.py"


use rule unknown_distance as several_microphones with:
    wildcard_constraints:
        system=one_of(plan.systems),
        train_mic=one_of(folders_of(experiment.train_mics)),
        test_mic=one_of(folders_of(experiment.mic_groups)),


rule fuse:
    """Add up systems' stored scores, with weights from the config or from held-out speech."""
    input:
        members=get_ingredients,
        held_out=get_held_out_ingredients,
    output:
        scores="{fold_dir}/conditions/{system}/{train_mic}/{test_mic}/scores.npz",
        accuracy="{fold_dir}/conditions/{system}/{train_mic}/{test_mic}/accuracy.tsv",
    log:
        "logs/idiophone/{fold_dir}/fuse/{system}/{train_mic}/{test_mic}.log",
    wildcard_constraints:
        system=one_of(FUSIONS),
        train_mic=ANY_TRAIN_MIC,
        test_mic=ANY_TEST_MIC,
    resources:
        mem_mb=memory_mb(500, scores=8),
        runtime=runtime(0, per_million_scores=0.2),
    params:
        weights=lambda w: experiment.systems[w.system].settings["weights"],
        seconds=lambda w: experiment.lengths(w.system),
        labels=get_labels,
        code=plan.code["fuse"],
    script:
        "../scripts/fuse.py"


rule sweep:
    """Choose a point of a system's grid on held-out speech."""
    input:
        held_out=lambda w: of_conditions(
            rules.score.output.scores, experiment.sweep_conditions(w.system), [DEVELOPMENT]
        ),
    output:
        points="results/sweeps/{system}.json",
    log:
        "logs/idiophone/sweep/{system}.log",
    wildcard_constraints:
        system=one_of(SWEPT),
    resources:
        mem_mb=memory_mb(500, scores=4),
        runtime=runtime(0.1, per_million_scores=0.2),
    params:
        points=lambda w: experiment.systems[w.system].points,
        code=plan.code["sweep"],
    script:
        "../scripts/sweep.py"


rule chosen:
    """Report the scores of the point that a sweep chose."""
    input:
        points=rules.sweep.output.points,
        members=get_ingredients,
    output:
        scores="{fold_dir}/conditions/{system}/{train_mic}/{test_mic}/scores.npz",
        accuracy="{fold_dir}/conditions/{system}/{train_mic}/{test_mic}/accuracy.tsv",
    log:
        "logs/idiophone/{fold_dir}/chosen/{system}/{train_mic}/{test_mic}.log",
    wildcard_constraints:
        system=one_of(SWEPT),
        train_mic=ANY_TRAIN_MIC,
        test_mic=ANY_TEST_MIC,
    resources:
        mem_mb=memory_mb(500, scores=3),
        runtime=runtime(0, per_million_scores=0.2),
    params:
        labels=get_labels,
        code=plan.code["chosen"],
    script:
        "../scripts/chosen.py"
