"""What a model file says of a system, and how the files that it names are found again."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from idiophone.extractors.hub import cached, parse
from idiophone.support.errors import InputError
from idiophone.support.hashing import stamp
from idiophone.systems.base import System
from idiophone.systems.registry import system_class

WEIGHT_KEYS = ("model", "file", "files", "sphinx")  # settings that name a file or a folder
OWN_SETTINGS = ("en-us", "idiophone.systems.resemblyzer:resemblyzer_embedding")


@dataclass
class Recipe:
    kind: str
    settings: dict[str, Any]
    digests: dict[str, str]  # SHA-256 of the weights, by the path or hub name in `settings`
    _places: dict[str, Path] = field(default_factory=dict)  # where those are now

    @classmethod
    def of(cls, kind: str, system: System) -> "Recipe":
        recipe = cls(kind, asdict(system), {})

        def note(key: str, written: str) -> str:
            if key in WEIGHT_KEYS:
                recipe._places[written] = cached(written) if parse(written) else Path(written)
                recipe.digests[written] = _digest(recipe._places[written])
            return written

        _rewritten(recipe.settings, note)
        return recipe

    def header(self) -> dict[str, Any]:
        return {"kind": self.kind, "settings": self.settings, "digests": self.digests}

    def system(self, functions: Sequence[str] | None = None) -> System:
        """With its weights where they are now.

        A file is never trusted to name code. For a stored recipe, `functions` are those that the
        user has named, and each takes the place of a stored one with the same name.
        """

        def place(key: str, written: str) -> str:
            if key in WEIGHT_KEYS:
                return str(self._places[written])
            if functions is None:
                return written
            for function in functions:
                if function.rpartition(":")[2] == written.rpartition(":")[2]:
                    return function
            raise InputError(
                f"This model was enrolled with the Python function {written!r}, and code never runs "
                "on a file's word. If you trust it, name it with --function."
            )

        return system_class(self.kind)(**_rewritten(self.settings, place))

    def find_weights(self, model: Path, given: Sequence[str | Path]) -> None:
        """Among those given, where they were, or beside the model file. Only the content counts."""
        for written, digest in self.digests.items():
            tried = [*map(Path, given), Path(written), model.with_name(Path(written).name)]
            present = [path for path in tried if _is_weights(path)]
            found = next((path for path in present if _digest(path) == digest), None)
            if not found and parse(written) and not given:
                present = [cached(written)]
                found = present[0] if _digest(present[0]) == digest else None
            if not found:
                fault = f"{present[0]} holds other weights" if present else "that is not there"
                raise InputError(
                    f"{model} was enrolled with {written} (SHA-256 digest {digest}), and {fault}. "
                    "Name the right file with --weights, or enrol again."
                )
            self._places[written] = found.absolute()

    def require_same_weights(self) -> None:
        """An extractor would load a replaced file afresh, and its vectors would mean nothing."""
        for written, path in self._places.items():
            if not _is_weights(path) or _digest(path) != self.digests[written]:
                raise InputError(f"{path} no longer holds this model's weights. Put them back.")


def _rewritten(value: Any, change: Callable[[str, str], str], key: str = "") -> Any:
    """The settings, with each name of weights or of a user's function changed."""
    if isinstance(value, Mapping):
        return {name: _rewritten(own, change, name) for name, own in value.items()}
    if isinstance(value, list | tuple):
        return [_rewritten(own, change, key) for own in value]
    outside = value and key in (*WEIGHT_KEYS, "function") and value not in OWN_SETTINGS
    return change(key, value) if outside else value


def _is_weights(path: Path) -> bool:
    """A file, or the folder of a Sphinx model."""
    return path.is_file() or (path / "mdef").is_file()


def _digest(path: Path) -> str:
    if path.is_file():
        return _file_digest(path, stamp(path.stat()))
    inside = (_digest(file) for file in sorted(path.iterdir()) if file.is_file())
    return hashlib.sha256("".join(inside).encode()).hexdigest()


@lru_cache(maxsize=64)
def _file_digest(path: Path, version: str) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
