"""Making the plan: the one place that lists the corpus."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from idiophone.corpus import download
from idiophone.corpus.reader import RESERVED_MICS, Corpus, read_corpus
from idiophone.planning.bundle import BUNDLE, demo_settings
from idiophone.planning.code import code_digest
from idiophone.planning.derived import development_rules, settle_files_and_fusions
from idiophone.planning.lists import Lists, into_shards, sizes_of
from idiophone.planning.mics import default_mic, known_mics, plan_mics
from idiophone.planning.plan import DEVELOPMENT, Plan
from idiophone.planning.questions import (
    check_traits,
    kept_copies,
    plan_breakdown,
    plan_transcripts,
    plan_trial_lists,
)
from idiophone.planning.roles import plan_roles, split_rules
from idiophone.planning.schema import Settings
from idiophone.planning.systems import plan_systems
from idiophone.protocol.experiment import Experiment, Method, Mic
from idiophone.protocol.roles import Roles
from idiophone.protocol.trials import UTTERANCE
from idiophone.support.errors import InputError
from idiophone.support.hashing import digest, file_digest
from idiophone.support.text import file_names, listed
from idiophone.support.validation import Locator, validated


class Planned(NamedTuple):
    plan: Plan
    corpus: Corpus
    roles: Roles  # of the main split
    lists: Lists


def read_settings(config: Mapping[str, Any], given: Sequence[str] = ()) -> tuple[Settings, bool]:
    """The settings, and whether they are the demo's. `given` keys win over the demo's."""
    config = {key: value for key, value in config.items() if key != "pathvars"}
    settings, defaults = validated(Settings, config), Settings()
    if settings.corpus not in (None, "demo"):
        return settings, False
    changed = [key for key in config if getattr(settings, key) != getattr(defaults, key)]
    own = {key: config[key] for key in (*changed, *given) if key in config and key != "corpus"}
    return validated(Settings, demo_settings() | own), True


def make_plan(
    config: Mapping[str, Any],
    folders: Sequence[str | Path],
    given: Sequence[str] = (),
    may_download: bool = True,
    workflow: Path = BUNDLE / "workflow",
) -> Planned:
    """Check the config and list the corpus. Relative paths are sought in `folders`."""
    settings, demo = read_settings(config, given)
    locate = Locator(folders)
    systems = plan_systems(settings, locate)
    _check_groups(settings, systems.methods)
    if (named := str(settings.corpus)).startswith(download.PREFIX):
        subset = named.removeprefix(download.PREFIX)
        named = str(download.librispeech(subset, Path("downloads"), may_download))
    settings.corpus = locate("corpus", named)
    corpus = read_corpus(settings.corpus, settings.pattern, settings.channel, default_mic(settings))
    roles = plan_roles(settings, corpus)
    main = roles["results"]
    notes = corpus.notes + main.notes
    mics, simulations = plan_mics(settings, corpus.recordings, main.by_key, locate, notes)
    able = main.train_mics if settings.train_mics else main.shared_mics or main.train_mics
    if lacking := [mic for mic in main.train_mics if mic not in able]:
        notes.append(
            f"Nothing is trained on {listed(lacking)}: some speakers have no speech there."
        )
    train_mics = _usable_mics("train_mics", settings.train_mics, mics, able)
    test_mics = _usable_mics("test_mics", settings.test_mics, mics, main.test_mics)
    _check_mic_groups(settings, mics, test_mics, main)
    check_traits(settings, corpus, notes)
    kept = kept_copies(settings, corpus, notes)
    transcripts = plan_transcripts(settings, corpus, locate) if systems.segmented() else {}
    for name in systems.segmented():
        systems.methods[name].segments = transcripts["source"]
    folder_names = file_names([*mics, *settings.mic_groups, *RESERVED_MICS])
    folder_names |= file_names([trait for trait in settings.traits if trait not in mics])
    seconds = {UTTERANCE if isinstance(s, str) else round(s, 2) for s in settings.test_seconds}
    breakdown = plan_breakdown(settings, corpus)
    folder_names = file_names(list(breakdown)) | folder_names
    experiment = Experiment(
        *(mics, train_mics, test_mics, main.groups, settings.mic_groups, systems.methods),
        *(sorted(seconds, reverse=True), settings.traits, folder_names, demo),
    )
    experiment.breakdown = list(breakdown)[: len(settings.breakdown)]
    trial_lists = plan_trial_lists(settings, experiment.recorded, locate)
    settle_files_and_fusions(experiment, bool(trial_lists))
    if derived := [n for n, own in experiment.systems.items() if own.derived and trial_lists]:
        notes.append(f"Fusions and sweeps take no part in the trial lists: {listed(derived)}.")
    if trial_lists and (segmented := systems.segmented()):
        notes.append(f"In the trial lists, en-mixed finds the phonemes for {listed(segmented)}.")
    splits = {
        folder: split_rules(own, experiment, settings, corpus) for folder, own in roles.items()
    }
    if development := development_rules(
        experiment, splits["results"], main, corpus.recordings, settings.folds
    ):
        roles[DEVELOPMENT], splits[DEVELOPMENT] = main, development
    shards = into_shards(corpus.recordings, settings.shards)
    lists = Lists(corpus, notes, shards, roles, settings.traits, breakdown)
    code = {script.stem: code_digest(script) for script in sorted(workflow.glob("scripts/*.py"))}
    plan = Plan(
        experiment=experiment,
        settings=settings.model_dump(mode="json"),
        kept_copies=kept,
        splits={folder: asdict(rules) for folder, rules in splits.items()},
        shards=list(shards),
        lists=lists.files,
        simulations=simulations,
        systems=systems.systems,
        caches=systems.caches,
        recognisers=systems.recognisers,
        encoders=systems.encoders,
        transcripts=transcripts,
        trial_lists=trial_lists,
        code=code | {"rules": digest([*map(file_digest, sorted(workflow.glob("rules/*.smk")))])},
        sizes=sizes_of(corpus.recordings, main),
    )
    return Planned(plan, corpus, main, lists)


def _usable_mics(key: str, chosen: list[str], mics: dict[str, Mic], able: list[str]) -> list[str]:
    usable = [name for name, mic in mics.items() if mic.source in able]
    for name in known_mics(key, chosen, list(mics)):
        if name not in usable:
            raise InputError(
                f"Config ({key}): '{name}' has no such speech. Choose from: {', '.join(usable)}."
            )
    return [name for name in usable if name in chosen or not chosen]


def _check_mic_groups(
    settings: Settings, mics: dict[str, Mic], test_mics: list[str], roles: Roles
) -> None:
    for name, members in settings.mic_groups.items():
        if name in mics or name.lower() in RESERVED_MICS:
            raise InputError(f"Config (mic_groups): the name '{name}' is taken. Choose another.")
        members[:] = known_mics(f"mic_groups, {name}", members, test_mics)
        if not any({mics[mic].source for mic in members} <= {*group} for group in roles.groups):
            raise InputError(
                f"Config (mic_groups, {name}): these microphones are not parallel. "
                "Give their recordings of one utterance the same `utterance`."
            )


def _check_groups(settings: Settings, systems: dict[str, Method]) -> None:
    for name, group in settings.recogniser_groups.items():
        where = f"Config (recogniser_groups, {name})"
        group.of = list(dict.fromkeys(group.of))
        if not any({*group.of} <= {*system.recognisers} for system in systems.values()):
            raise InputError(f"{where}: no system uses all of these. Add them to `recognisers`.")
        if (group.choose or 0) > len(group.of):
            raise InputError(f"{where}: `choose` is more than the {len(group.of)} in `of`.")
