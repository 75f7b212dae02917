rule accuracy:
    """Join the conditions' tables."""
    input:
        conditions=lambda w: of_conditions(
            rules.score.output.accuracy, experiment.conditions(), [w.fold_dir]
        ),
        described=rules.describe.output.summary,
    output:
        table="{fold_dir}/accuracy.tsv",
    log:
        "logs/idiophone/{fold_dir}/accuracy.log",
    localrule: True
    params:
        code=plan.code["accuracy"],
    script:
        "../scripts/accuracy.py"


rule summarise:
    """What some conditions give to the tables, where they are too many or too large for one job."""
    input:
        scores=get_summarised_scores,
        breakdown=plan.lists["breakdown"],
    output:
        summaries="results/summaries/{part}.json",
    log:
        "logs/idiophone/summarise/{part}.log",
    wildcard_constraints:
        part=one_of(sizes.summary_parts),
    resources:
        mem_mb=memory_mb(1000, scores=3.5),
        runtime=runtime(0, per_million_scores=1),
    params:
        experiment=asdict(experiment),
        conditions=summarised,
        stored=stored_for_summaries,
        recogniser_groups=plan.settings["recogniser_groups"],
        code=plan.code["summarise"],
    script:
        "../scripts/summarise.py"


rule tables:
    """All further tables, from stored scores."""
    input:
        rooms=expand(rules.microphone.output.room, mic=folders_of(plan.simulations)),
        control=[
            rules.control.output.table.format(band=band, train_mic=FOLDER[mic])
            for band, mic in experiment.control_conditions()
        ],
        description="results/corpus/description.json",
        breakdown=plan.lists["breakdown"],
        checked="results/corpus/checked.json",
        pairs=expand(rules.read_list.output.pairs, list=plan.trial_lists),
        measures=get_list_measures,
        accuracy=expand(rules.accuracy.output.table, fold_dir=plan.folds),
        scores=get_summarised_scores,
        summaries=expand(rules.summarise.output.summaries, part=sizes.summary_parts),
        curves=of_conditions(rules.score.output.scores, experiment.curve_conditions()),
        voting=of_conditions(rules.voting.output.voting, experiment.voting_conditions()),
        held_out_voting=get_held_out_voting,
        sweeps=expand(rules.sweep.output.points, system=SWEPT if experiment.seconds else []),
        traits=expand(
            rules.trait.output.table,
            trait=folders_of(experiment.traits),
            system=experiment.trait_systems(),
            mic=folders_of(experiment.train_mics),
        ),
        trigrams=get_trigrams,
        recognisers=[file for own in plan.recognisers.values() for file in own["files"]],
        words=rules.pronounce.output.words if plan.transcripts.get("source") == "text" else [],
        segments=get_voting_segments,
        imported=get_imported,
        models=sorted(MODELS),
    output:
        index="results/tables/index.tsv",
    log:
        "logs/idiophone/tables.log",
    resources:
        mem_mb=memory_mb(1000, scores=2 if sizes.summary_parts else 14, per_speaker=0.6),
        runtime=runtime(0.1, per_million_scores=1),
    params:
        experiment=asdict(experiment),
        conditions=summarised,
        stored=stored_for_summaries,
        recogniser_groups=plan.settings["recogniser_groups"],
        recognisers=list(plan.recognisers.values()),
        trial_lists=list(plan.trial_lists),
        encoders=get_encoders,
        trigram_system=next(map(get_system, first_trigram_condition()), None),
        code=plan.code["tables"],
    script:
        "../scripts/tables.py"


rule figures:
    """All figures, from the tables."""
    input:
        tables=rules.tables.output.index,
    output:
        index="results/figures/index.tsv",
    log:
        "logs/idiophone/figures.log",
    resources:
        mem_mb=memory_mb(1000),
        runtime=runtime(0),
    params:
        experiment=asdict(experiment),
        code=plan.code["figures"],
    script:
        "../scripts/figures.py"


rule page:
    """The report."""
    input:
        description="results/corpus/description.json",
        tables=rules.tables.output.index,
        figures=rules.figures.output.index,
    output:
        page=report("results/report.html", category="Results"),
    log:
        "logs/idiophone/report.log",
    localrule: True
    params:
        experiment=asdict(experiment),
        settings=plan.settings,
        split_given=plan.splits["results"]["given"],
        code=plan.code["report"],
    script:
        "../scripts/report.py"
