"""Systems that lean on others: files from other toolkits, fusions and sweeps."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from idiophone.corpus.recording import Recording
from idiophone.planning.questions import recorded_mic
from idiophone.protocol.experiment import FUSION, Experiment, Method
from idiophone.protocol.roles import CROSS_SESSION, DEV, OPEN, SAME_SESSION, TRAIN, Roles
from idiophone.protocol.split import LEAST_SESSION_HOLDERS, Rules
from idiophone.protocol.trials import UTTERANCE
from idiophone.support.errors import InputError, suggestion
from idiophone.systems.entries import check_fusion


def settle_files_and_fusions(experiment: Experiment, has_lists: bool) -> None:
    """Check their settings, and give `only_mic` to those that have one."""
    for name, method in experiment.systems.items():
        if "mic" in method.settings:
            _settle_file(f"systems, {name}", method, experiment, has_lists)
    for name, method in experiment.systems.items():
        if method.type == FUSION:
            method.only_mic = _fusion_mic(f"Config (systems, {name})", method, experiment)


def _settle_file(where: str, method: Method, experiment: Experiment, has_lists: bool) -> None:
    """A file of scores holds either a trial list's pairs or all speakers', and a list comes first."""
    mic = method.only_mic = recorded_mic(where, method.settings["mic"], experiment.recorded)
    whole = UTTERANCE in experiment.seconds
    method.lists_only = has_lists and (method.type == "scores" or not whole)
    if not whole and not has_lists:
        raise InputError(
            f"Config ({where}): a file covers whole utterances. Add `utterance` to `test_seconds`."
        )
    if (mic, mic) not in experiment.matched_pairs() and not method.lists_only:
        raise InputError(
            f"Config ({where}): '{mic}' must be among both `train_mics` and `test_mics`."
        )


def _fusion_mic(where: str, method: Method, experiment: Experiment) -> str | None:
    names, weights = method.settings["of"], method.settings["weights"]
    known = [
        n
        for n, own in experiment.systems.items()
        if own.type != FUSION and own.reported and not own.lists_only
    ]
    for name in names:
        if name not in known or names.count(name) > 1:
            hint = suggestion(name, [n for n in known if n != name])
            raise InputError(
                f"{where}: `of` names each member once, and no fusion; not '{name}'. {hint}"
            )
    members = [experiment.systems[name] for name in names]
    check_fusion(where, len(names), weights)
    if not weights and any(member.type == "scores" for member in members):
        raise InputError(f"{where}: scores from a file cover no held-out speech. Give `weights`.")
    if len(mics := {member.only_mic for member in members} - {None}) > 1:
        raise InputError(f"{where}: its members' files belong to different microphones.")
    return next(iter(mics), None)


def development_rules(
    experiment: Experiment, main: Rules, roles: Roles, recordings: Sequence[Recording], folds: int
) -> Rules | None:
    """A split that tests `dev` speech, or else a held-out part of the training speech.

    Fusion weights, sweeps and the voting rule's N are chosen on it. Without those there is none.
    """
    methods = experiment.systems.items()
    needing = [n for n, own in methods if own.derived and not own.settings.get("weights")]
    if not experiment.seconds or not (needing or experiment.voting_conditions()):
        return None
    sessions, mics = defaultdict(set), defaultdict(set)
    for r in recordings:
        sessions[roles.by_key[r.key], r.speaker].add(r.session)
        mics[roles.by_key[r.key]].add(r.mic)
    speakers = {speaker for role, speaker in sessions if role in (TRAIN, OPEN)}
    # One of the open sessions will be the test session.
    counts = [len(sessions[TRAIN, s]) + max(len(sessions[OPEN, s]) - 1, 0) for s in speakers]
    if any(sessions[DEV, speaker] for speaker in speakers):
        how, able = DEV, mics[DEV]
    elif needing and folds:
        raise InputError(
            f"Config (folds): the folds would test the speech that {needing[0]} is tuned on. Mark "
            "some rows of the corpus as `dev`, or give that system its settings or `weights`."
        )
    else:
        several = (
            main.protocol == CROSS_SESSION and sum(n > 1 for n in counts) >= LEAST_SESSION_HOLDERS
        )
        how, able = CROSS_SESSION if several else SAME_SESSION, {*roles.train_mics}
    groups = [own for group in main.test_groups if (own := [m for m in group if m in able])]
    if needing and not groups:
        raise InputError(
            f"Config (systems, {needing[0]}): no tested microphone has training or `dev` speech to "
            "choose on. Add such a microphone to `test_mics`, or give the settings or `weights`."
        )
    experiment.development_mics = [
        m for m in experiment.test_mics if experiment.mics[m].source in able
    ]
    return replace(main, test_groups=groups, development=how) if groups else None
