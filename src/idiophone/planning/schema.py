"""The config's keys, types and defaults. `docs/configuration.md` describes them."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, StrictBool

from idiophone.support.validation import Many, Name, Section, Text, as_list, lower
from idiophone.systems.entries import (
    DEFAULT_RECOGNISERS,
    BandName,
    Entries,
    Lengths,
    Recognisers,
    Seconds,
)


def _flag_or_list(value: Any) -> Any:
    """A speaker may be called 1 or no, so only true and false are flags."""
    return {"true": True, "false": False}.get(str(value).lower(), as_list(value))


Lower = BeforeValidator(lower)
Side = Annotated[float, Field(ge=1.5, le=100)]
Metres = Annotated[float, Field(gt=0, le=100)]


class Room(Section):
    size_m: tuple[Side, Side, Side] = (6.0, 4.5, 2.8)
    rt60_seconds: Annotated[float, Field(gt=0, le=5)] = 0.4


class Simulated(Section):
    name: Text = ""
    preset: Annotated[Literal["studies"], Lower] | None = None
    source: Text | None = None
    distance_m: Metres | None = None
    room: Room = Room()
    response: Text | None = None
    noise: Text | None = None
    snr_db: Annotated[float, Field(ge=-20, le=100)] | None = None
    telephone: bool = False


class Group(Section):
    of: Annotated[list[Text], Many, Field(min_length=1)]
    choose: Annotated[int, Field(ge=1)] | None = None


class Breakdown(Section):
    column: Text
    bins: Annotated[list[float], Many] | None = None


class TrialListEntry(Section):
    file: Text
    enrolment: Text | None = None
    as_norm: Annotated[int, Field(ge=2)] | None = None
    mic: Text | None = None


class Transcripts(Section):
    language: Text | None = None
    lexicon: Text | None = None
    alignments: Text | None = None
    recogniser: Annotated[Text, Lower] = "en-mixed"


def _short_for(key: str) -> BeforeValidator:
    """An entry may be just the value of its main key."""
    return BeforeValidator(lambda value: value if isinstance(value, dict) else {key: value})


class Settings(Section):
    corpus: Text | None = None
    pattern: Text | None = None
    channel: Annotated[int, Field(ge=0)] | None = None
    band: BandName = "auto"
    skip_bad_files: bool = False
    parallel_tolerance_seconds: Annotated[float, Field(ge=0)] = 0.5
    test_session: Text | dict[Text, Text] | None = None
    strangers: Annotated[StrictBool | list[Text], BeforeValidator(_flag_or_list)] = False
    keep_copies: Annotated[list[Text], Many] = []
    folds: Annotated[int, Field(ge=0, le=50)] = 0
    test_seconds: Lengths = [*(60.0, 40.0, 10.0, 5.0, 3.0, 1.0)]
    systems: Entries = [{"name": "plm-pp"}, {"name": "gmm"}, {"name": "robust"}]
    recognisers: Recognisers = DEFAULT_RECOGNISERS
    simulate: Annotated[list[Simulated], Many] = []
    distances_m: dict[Text, Annotated[float, Field(ge=0)]] = {}
    train_mics: Annotated[list[Text], Many] = []
    test_mics: Annotated[list[Text], Many] = []
    mic_groups: dict[Name, Annotated[list[Text], Many, Field(min_length=2)]] = {}
    recogniser_groups: dict[Text, Annotated[Group, _short_for("of")]] = {}
    training_curve_seconds: Annotated[list[Seconds], Many] = []
    traits: Annotated[list[Annotated[Text, Lower]], Many] = []
    breakdown: Annotated[list[Annotated[Breakdown, _short_for("column")]], Many] = []
    trial_lists: dict[Name, Annotated[TrialListEntry, _short_for("file")]] = {}
    transcripts: Transcripts = Transcripts()
    shards: Annotated[int, Field(ge=1, le=1024)] | None = None
    seed: int = 0
