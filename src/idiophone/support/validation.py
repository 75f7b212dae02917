"""Turning what the user typed into checked values and found files."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import yaml
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    model_validator,
)

from idiophone.support.errors import InputError, raise_faults, suggestion
from idiophone.support.text import clean, read_text


def as_list(value: Any) -> Any:
    """`--config systems=gmm,plm-pp` arrives as text."""
    if isinstance(value, str):
        return [item.strip() for item in value.split(",") if item.strip()]
    return value if isinstance(value, list | tuple) else [value]


def _as_text(value: Any) -> Any:
    return clean(str(value)) if type(value) in (str, int, float) else value


def lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


Many = BeforeValidator(as_list)
Text = Annotated[str, BeforeValidator(_as_text)]
Name = Annotated[Text, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.+-]{0,59}$")]
Paths = Annotated[list[Text], Many]


class Section(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, value: Any) -> Any:
        """A key with no value has its default."""
        if not isinstance(value, dict):
            return value
        for key in value:
            if key not in cls.model_fields:
                hint = suggestion(str(key), list(cls.model_fields))
                raise ValueError(f"there is no setting '{key}'. {hint}")
        return {key: item for key, item in value.items() if item is not None}


def read_config(path: str | Path) -> dict[str, Any]:
    try:
        return dict(yaml.safe_load(read_text(path)) or {})
    except (yaml.YAMLError, TypeError, ValueError) as error:
        raise InputError(f"{path} is not a YAML mapping of settings: {error}") from None


def validated(kind: Any, value: Any, where: str = "") -> Any:
    """The value as `kind`, or an error that names each wrong setting."""
    try:
        return TypeAdapter(kind).validate_python(value)
    except ValidationError as error:
        faults: dict[str, str] = {}
        for fault in error.errors():
            steps = [where] if where else []
            steps += [f"entry {s + 1}" if isinstance(s, int) else s for s in fault["loc"]]
            # Past the user's keys, a union's branches are named by their types.
            place = ", ".join(
                s for s in steps if "[" not in s and s not in ("str", "float", "constrained-float")
            )
            cause = fault["msg"].removeprefix("Value error, ")
            if fault["type"] == "string_pattern_mismatch":
                cause = "a name has only letters, digits and _ . + -"
            if fault["type"] not in ("value_error", "missing"):
                cause = f"{cause[0].lower()}{cause[1:]}, but it is {fault['input']!r:.80}."
            faults.setdefault(place, f"Config{f' ({place})' if place else ''}: {cause}")
        raise_faults(list(faults.values()))
        raise


class Locator:
    """Finds a relative path beside a config file, in the launch folder or in the working one."""

    def __init__(self, folders: Sequence[str | Path]) -> None:
        self.folders = list(dict.fromkeys(Path(folder).absolute() for folder in folders))

    def __call__(self, key: str, written: str) -> str:
        path = Path(written.replace("\\", "/")).expanduser()
        tried = list(dict.fromkeys(folder / path for folder in self.folders))
        # A linked table keeps its own folder, which is where its paths start.
        found = {p.resolve(): p.parent.resolve() / p.name for p in tried if p.exists()}
        if not found:
            places = " or ".join(map(str, tried))
            raise InputError(f"Config ({key}): there is nothing at {places}. Correct the path.")
        if len(found) > 1:
            places = " and ".join(map(str, found))
            raise InputError(f"Config ({key}): '{written}' fits {places}. Give the whole path.")
        target, named = found.popitem()
        return str(target if target.is_dir() else named)

    def input(self, key: str, written: str) -> str:
        """A file or folder that a rule names as its input."""
        if re.search(r"\{.*\}", path := self(key, written)):
            raise InputError(f"Config ({key}): Snakemake cannot read {path}. Remove its braces.")
        return path

    def function(self, key: str, written: str) -> str:
        """`module:name` as it is, and `file.py:name` with the file found."""
        source, _, name = written.rpartition(":")
        if not source or not name.isidentifier():
            raise InputError(f"Config ({key}): write '{written}' as file.py:name or module:name.")
        return f"{self.input(key, source)}:{name}" if source.endswith(".py") else written
