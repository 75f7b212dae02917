# Reading and decoding do not wait for the check, or any new speaker would redo all shards.


rule survey:
    """Read one microphone's files in one shard: lengths, faults, speech and sound prints."""
    input:
        recordings=lambda w: plan.lists[f"recordings {NAME[w.mic]} {w.shard}"],
    output:
        facts="results/corpus/survey/{mic}/{shard}.json",
        prints="results/corpus/survey/{mic}/{shard}.prints",
    log:
        "logs/idiophone/survey/{mic}/{shard}.log",
    wildcard_constraints:
        mic=one_of(folders_of(experiment.recorded)),
    priority: 10
    resources:
        mem_mb=memory_mb(800, per_hour=5, longest_hour=700),
        runtime=runtime(5),
    params:
        code=plan.code["survey"],
    script:
        "../scripts/survey.py"


rule split:
    """Give each utterance of a shard its side."""
    input:
        recordings=lambda w: recordings_of(experiment.recorded, [w.shard]),
        facts=lambda w: facts_of(experiment.recorded, w.shard),
        roles=lambda w: plan.lists[f"roles {w.fold_dir} {w.shard}"],
    output:
        split="{fold_dir}/corpus/split/{shard}.json",
    log:
        "logs/idiophone/{fold_dir}/split/{shard}.log",
    priority: 10
    localrule: True
    params:
        rules=lambda w: plan.splits[w.fold_dir],
        code=plan.code["split"],
    script:
        "../scripts/split.py"


rule search:
    """Seek the recordings of some shards in the whole corpus, for copies and posing microphones."""
    input:
        recordings=lambda w: recordings_of(experiment.recorded, plan.search_parts[w.part]),
        prints=expand(
            rules.survey.output.prints, mic=folders_of(experiment.recorded), shard=plan.shards
        ),
    output:
        findings="results/corpus/search/{part}.json",
    log:
        "logs/idiophone/search/{part}.log",
    wildcard_constraints:
        part=one_of(plan.search_parts),
    priority: 10
    resources:
        mem_mb=memory_mb(500, per_hour=INDEX_MB * len(experiment.recorded)),
        runtime=runtime(len(experiment.recorded) / 20),
    params:
        kept_copies=lambda w: plan.kept_copies,
        for_microphones=plan.copies_refused() != "none",
        code=plan.code["search"],
    script:
        "../scripts/search.py"


rule check_corpus:
    """Report all faults at once, and leave out copies. Enrolment waits for this."""
    input:
        recordings=recordings_of(experiment.recorded, plan.shards),
        origins=CURRENT_ORIGINS,
        facts=facts_of(experiment.recorded, plan.shards),
        findings=expand(rules.search.output.findings, part=plan.search_parts),
        split=lambda w: splits_of(w.fold_dir),
        recognisers=list(plan.trained_recognisers().values()),
    output:
        checked="{fold_dir}/corpus/checked.json",
    log:
        "logs/idiophone/{fold_dir}/check.log",
    priority: 10
    resources:
        mem_mb=memory_mb(500, per_hour=2 * len(experiment.recorded)),
        runtime=runtime(len(experiment.recorded) / 4),
    params:
        chosen_bands=plan.chosen_bands(),
        copies_refused=plan.copies_refused(),
        recognisers={name: plan.recognisers[name]["digest"] for name in plan.trained_recognisers()},
        code=plan.code["check"],
    script:
        "../scripts/check.py"


rule describe:
    """Check any transcripts, count the speech and the trials, and list each utterance's side."""
    input:
        checked=rules.check_corpus.output.checked,
        split=lambda w: splits_of(w.fold_dir),
        origins=plan.lists["origins"],
        account=plan.lists["account"],
        recordings=recordings_of(experiment.recorded, plan.shards),
        texts=plan.lists["texts"],
        transcripts=plan.transcripts.get("files", []),
    output:
        summary="{fold_dir}/corpus/description.json",
        utterances="{fold_dir}/corpus/utterances.tsv",
    log:
        "logs/idiophone/{fold_dir}/describe.log",
    priority: 10
    localrule: True
    params:
        experiment=asdict(experiment) | {"systems": {}},
        transcripts=plan.transcripts,
        needs_trials=lambda w: w.fold_dir == "results" and not plan.trial_lists,
        code=plan.code["describe"],
    script:
        "../scripts/describe.py"


rule check:
    """A target: the check alone."""
    input:
        "results/corpus/description.json",
