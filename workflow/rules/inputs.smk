# Inputs and params that depend on a job's wildcards.


def source_of(wildcards):
    return experiment.mics[NAME[wildcards.mic]].source


def recordings_of(mics, shards):
    return [plan.lists[f"recordings {mic} {shard}"] for mic in mics for shard in shards]


def facts_of(mics, shards):
    return expand(rules.survey.output.facts, mic=folders_of(mics), shard=shards)


def splits_of(fold_dir):
    return expand(rules.split.output.split, fold_dir=fold_dir, shard=plan.shards)


def speech(fold_dir, band, mics, shards=plan.shards):
    """The inputs that `StoredSpeech` reads. The frames lead on to the audio."""
    simulated = [mic for mic in mics if experiment.mics[mic].simulated]
    return {
        "split": expand(rules.split.output.split, fold_dir=fold_dir, shard=shards),
        "frames": expand(
            rules.features.output.frames, band=band, mic=folders_of(mics), shard=shards
        ),
        "rooms": expand(rules.microphone.output.room, mic=folders_of(simulated)),
    }


def answers(system, side, clips, mics, shards=plan.shards, **names):
    """The files that cache what a system's extractors of one side give for a kind of clips."""
    makers = {
        "phones": rules.decode,
        "embeddings": rules.embed,
        "segments": rules.segments,
        "imported": rules.import_file,
    }
    names |= {"clips": clips, "side": side, "mic": folders_of(mics), "shard": shards}
    names["part"] = sizes.embedding_parts
    return [
        file
        for cache in plan.systems[system]["caches"][side]
        for file in expand(makers[plan.caches[cache]["kind"]].output.answers, cache=cache, **names)
    ]


def of_conditions(output, conditions, fold_dirs=["results"]):
    return [
        output.format(fold_dir=fold_dir, system=system, train_mic=FOLDER[a], test_mic=FOLDER[b])
        for fold_dir in fold_dirs
        for system, a, b in conditions
    ]


def condition_of(wildcards):
    return Condition(wildcards.system, NAME[wildcards.train_mic], NAME[wildcards.test_mic])


def band_of(wildcards):
    return experiment.band(*condition_of(wildcards)[1:])


def training_mics(wildcards):
    return experiment.enrolling(NAME[wildcards.train_mic], wildcards.band)


def training_shards(wildcards):
    if not (part := wildcards.get("speakers")):
        return plan.shards
    return sizes.enrolment_parts(wildcards.system, len(training_mics(wildcards)))[part]


def model_of(system, train_mic, band, fold_dir="results"):
    """Its one file; or, if it is large, any background and the parts with the speakers."""
    names = {"fold_dir": fold_dir, "system": system, "band": band, "train_mic": FOLDER[train_mic]}
    if not (parts := sizes.enrolment_parts(system, len(experiment.enrolling(train_mic, band)))):
        return [rules.enrol.output.model.format(**names)]
    return background_of(names) + expand(rules.enrol_part.output.model, speakers=parts, **names)


def background_of(names):
    learns = plan.systems[names["system"]]["background"]
    return [rules.background.output.model.format(**names)] if learns else []


def segments_of(train_mic, mic, side, band):
    names = {"train_mic": FOLDER[train_mic], "mic": FOLDER[mic], "side": side, "band": band}
    return rules.segments.output.answers.format(fold_dir="results", **names)


def get_recordings(wildcards):
    return recordings_of([source_of(wildcards)], plan.shards)


def get_training_speech(wildcards):
    mics, shards = training_mics(wildcards), training_shards(wildcards)
    return speech(wildcards.fold_dir, wildcards.band, mics, shards)


def get_test_speech(wildcards):
    return speech(wildcards.fold_dir, band_of(wildcards), [NAME[wildcards.test_mic]])


def control_conditions(wildcards):
    return experiment.control_conditions()[wildcards.band, NAME[wildcards.train_mic]]


def get_control_speech(wildcards):
    mics = {mic for _, *pair in control_conditions(wildcards) for mic in pair}
    return speech("results", wildcards.band, sorted(mics))


def get_training_answers(wildcards):
    clips = plan.systems[wildcards.system]["training"]
    mics, shards = training_mics(wildcards), training_shards(wildcards)
    return answers(side="train", clips=clips, mics=mics, shards=shards, **wildcards)


def get_test_answers(wildcards):
    mics, band = [NAME[wildcards.test_mic]], band_of(wildcards)
    clips = {"whole-test" if seconds == UTTERANCE else "test" for seconds in experiment.seconds}
    return answers(side="test", clips=sorted(clips), mics=mics, band=band, **wildcards)


def get_utterance_vectors(wildcards):
    mic = experiment.mics[NAME[wildcards.mic]]
    return answers(wildcards.system, "test", WHOLES, [mic.name], fold_dir="results", band=mic.band)


def get_all_speech(wildcards):
    """Of one microphone, in its own band."""
    mic = experiment.mics[NAME[wildcards.mic]]
    return speech("results", mic.band, [mic.name])


def get_system(wildcards):
    return plan.systems[wildcards.system]["recipe"]


def get_system_files(wildcards):
    return plan.systems[wildcards.system]["files"]


def get_system_digest(wildcards):
    return plan.systems[wildcards.system]["digest"]


def get_labels(wildcards):
    return experiment.labels(condition_of(wildcards))


def get_members(wildcards):
    members = sorted(experiment.members(condition_of(wildcards)))
    return of_conditions(rules.score.output.scores, members, [wildcards.fold_dir])


def ingredients(condition, fold_dir):
    """The same condition's scores by the members of a fusion, or by the points of a sweep."""
    method = experiment.systems[condition.system]
    each = [condition._replace(system=name) for name in method.points or method.settings["of"]]
    return of_conditions(rules.score.output.scores, each, [fold_dir])


def get_ingredients(wildcards):
    return ingredients(condition_of(wildcards), wildcards.fold_dir)


def get_held_out_ingredients(wildcards):
    given = experiment.systems[wildcards.system].settings["weights"]
    return [] if given else ingredients(experiment.held_out(condition_of(wildcards)), DEVELOPMENT)


def get_held_out_voting(wildcards):
    conditions = experiment.voting_conditions() if experiment.development_mics else []
    return of_conditions(
        rules.voting.output.voting, [*map(experiment.held_out, conditions)], [DEVELOPMENT]
    )


def summarised(wildcards):
    """The rule `tables` takes the conditions itself, unless they are divided into parts."""
    if part := wildcards.get("part"):
        return sizes.summary_parts[part]
    return [] if sizes.summary_parts else experiment.conditions()


def stored_for_summaries(wildcards):
    """A group of recognisers is tried on the members of `any`."""
    own, grouped = summarised(wildcards), plan.settings["recogniser_groups"]
    members = [m for c in own if grouped and c.train_mic == ANY for m in experiment.members(c)]
    return list(dict.fromkeys(own + members))


def get_summarised_scores(wildcards):
    return of_conditions(rules.score.output.scores, stored_for_summaries(wildcards), plan.folds)


def get_trigrams(wildcards):
    conditions = first_trigram_condition()
    return [file for c in conditions for file in model_of(*c[:2], experiment.band(*c[1:]))]


def get_segment_source(wildcards):
    source = plan.transcripts.get("source")
    if source == "text":
        aligner = rules.aligner.output.aligner.format(**wildcards)
        return {"words": rules.pronounce.output.words, "aligner": aligner}
    recordings = get_recordings(wildcards)
    return {source: plan.transcripts["files"][0], "recordings": recordings} if source else {}


def get_segmented_speech(wildcards):
    """A microphone that trains is aligned by its own aligner, and any other by the first."""
    mic = NAME[wildcards.mic]
    train_mic = mic if mic in experiment.train_mics else experiment.train_mics[0]
    band = experiment.band(train_mic, mic)
    segments = [segments_of(train_mic, mic, side, band) for side in ("train", "test")]
    return speech("results", band, [mic]) | {"answers": segments}


def get_voting_segments(wildcards):
    files = (
        segments_of(train_mic, mic, side, experiment.band(train_mic, test_mic))
        for _, train_mic, test_mic in experiment.voting_conditions()
        for mic, side in ((train_mic, "train"), (test_mic, "test"))
    )
    return list(dict.fromkeys(files))


def get_list_recordings(wildcards):
    return recordings_of([plan.trial_lists[wildcards.list]["mic"]], plan.shards)


def get_list_speech(wildcards):
    """Another toolkit's file needs no audio, unless its speech is capped. Audio is checked first."""
    method, mic = experiment.systems[wildcards.system], plan.trial_lists[wildcards.list]["mic"]
    if method.only_mic and not method.settings.get("train_seconds"):
        return {}
    return speech("results", "wideband", [mic]) | {"verdict": "results/corpus/checked.json"}


def get_list_answers(wildcards):
    """Phonemes and imported files are cached by the sides of the split, which a list does not use."""
    mics = [plan.trial_lists[wildcards.list]["mic"]]
    files = answers(
        wildcards.system, "test", WHOLES, mics, fold_dir="results", band="wideband", train_mic=""
    )
    return [file for file in files if file.split("/")[1] in ("phones", "embeddings")]


def get_list_measures(wildcards):
    return [
        rules.score_list.output.measures.format(list=name, system=system)
        for name, own in plan.trial_lists.items()
        for system in experiment.list_systems(own["mic"])
    ]


def get_imported(wildcards):
    files = (
        answers(
            name,
            "test",
            "test",
            [own.only_mic],
            fold_dir="results",
            band=experiment.mics[own.only_mic].band,
        )
        for name, own in experiment.systems.items()
        if own.only_mic and name in plan.systems and not own.lists_only
    )
    return sorted({file for own in files for file in own})


def get_encoders(wildcards):
    return [own["recipe"] for own in plan.encoders.values()]


def first_trigram_condition():
    """In a list, if there is one. Its model gives the table of markers."""
    plain = experiment.plain_conditions()
    return [
        c for c in plain if experiment.systems[c.system].type == "plm-pp" and c.system not in SWEPT
    ][:1]


def reported(folder, suffix):
    """A folder of results, if Snakemake is writing its own report."""
    flagged = report(f"results/{folder}", patterns=[f"{{name}}.{suffix}"], category=folder.title())
    return flagged if options().report else []
