"""The settings that name a part of the corpus: traits, text, kept copies and trial lists."""

from typing import Any

from idiophone.corpus.ids import Names
from idiophone.corpus.reader import Corpus
from idiophone.planning.schema import Settings
from idiophone.protocol.breakdown import Values, breakdown_values
from idiophone.recognisers.trained import BUILT_IN, DATA
from idiophone.support.errors import InputError, suggestion
from idiophone.support.hashing import digest, file_digest
from idiophone.support.text import listed
from idiophone.support.validation import Locator


def check_traits(settings: Settings, corpus: Corpus, notes: list[str]) -> None:
    settings.traits = list(dict.fromkeys(settings.traits))
    for trait in list(settings.traits):
        values: dict[str, str] = {}
        for r in corpus.recordings:
            value = r.traits.get(trait, "").lower()
            if value and values.setdefault(r.speaker, value) != value:
                raise InputError(
                    f"{r.origin}: `{trait}` is '{value}', but '{values[r.speaker]}' elsewhere for "
                    "this speaker. Give each speaker one value."
                )
        if not values and trait == "gender":  # so that the study's config suits any corpus
            settings.traits.remove(trait)
            notes.append("The corpus gives no gender, so that experiment is left out.")
        elif not values:
            known = sorted({name for r in corpus.recordings for name in r.traits})
            hint = suggestion(trait, known) if known else "Add it."
            raise InputError(f"Config (traits): the corpus has no column '{trait}'. {hint}")


def kept_copies(settings: Settings, corpus: Corpus, notes: list[str]) -> list[str]:
    if not settings.keep_copies:
        return []
    names, kept = Names(corpus.recordings), set()
    for name in settings.keep_copies:
        if len(keys := {r.key for r in names.find(name)}) != 1:
            raise InputError(
                f"Config (keep_copies): '{name}' fits {len(keys)} utterances. Name one, by its "
                "path or as the check lists it."
            )
        kept |= keys
    notes.append(f"Not compared for copies, as `keep_copies` asks: {listed(sorted(kept))}.")
    return sorted(kept)


def plan_transcripts(settings: Settings, corpus: Corpus, locate: Locator) -> dict[str, Any]:
    """Where phoneme segments come from, and the files that they are made of."""
    own = settings.transcripts
    own.lexicon = own.lexicon and locate.input("transcripts, lexicon", own.lexicon)
    own.alignments = own.alignments and locate.input("transcripts, alignments", own.alignments)
    if own.alignments:
        if own.lexicon or own.language:
            raise InputError("Config (transcripts): `alignments` need no `lexicon` or `language`.")
        source, files = "alignments", [own.alignments]
    elif any(recording.text for recording in corpus.recordings):
        source, files = "text", [own.lexicon] if own.lexicon else []
    elif own.lexicon or own.language:
        raise InputError("Config (transcripts): the corpus has no `text` to pronounce. Add it.")
    elif own.recogniser not in BUILT_IN:
        hint = suggestion(own.recogniser, BUILT_IN)
        raise InputError(f"Config (transcripts): '{own.recogniser}' is not built in. {hint}")
    else:
        source, files = "recogniser", [str(DATA / f"{own.recogniser}.npz")]
    content = digest([*map(file_digest, files)])
    return {"source": source, "language": own.language, "files": files, "digest": content}


def plan_breakdown(settings: Settings, corpus: Corpus) -> Values:
    columns: dict[str, dict[str, str]] = {}
    for r in corpus.recordings:
        columns.setdefault(r.key, {}).update(r.traits)
    speakers, sessions = (
        {r.key: getattr(r, name) for r in corpus.recordings} for name in ("speaker", "session")
    )
    return breakdown_values(
        columns, speakers, [e.model_dump() for e in settings.breakdown], sessions
    )


def plan_trial_lists(
    settings: Settings, recorded: list[str], locate: Locator
) -> dict[str, dict[str, Any]]:
    planned = {}
    for name, own in settings.trial_lists.items():
        where = f"trial_lists, {name}"
        own.file = locate.input(where, own.file)
        own.enrolment = own.enrolment and locate.input(f"{where}, enrolment", own.enrolment)
        own.mic = recorded_mic(where, own.mic, recorded)
        content = digest([file_digest(file) for file in (own.file, own.enrolment) if file])
        planned[name] = own.model_dump() | {"digest": content}
    return planned


def recorded_mic(where: str, named: str | None, recorded: list[str]) -> str:
    """The one that a file belongs to."""
    if (mic := named or (recorded[0] if len(recorded) == 1 else "")) not in recorded:
        raise InputError(
            f"Config ({where}): give the file's recorded `mic`: one of {', '.join(recorded)}."
        )
    return mic
