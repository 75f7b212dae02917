"""Arrays on disk: plain `.npz` archives with a JSON header, never pickles."""

import json
import threading
import weakref
import zipfile
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np

from idiophone.support.errors import InputError

Arrays = dict[str, np.ndarray]
CHUNK_BYTES = 1 << 20


@dataclass(frozen=True)
class Layers:
    """An array that is too large to hold. Each item of its first axis is made when it is asked for."""

    count: int
    make: Callable[[int], np.ndarray]

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> np.ndarray:
        return self.make(range(self.count)[index])

    def __iter__(self) -> Iterator[np.ndarray]:
        return map(self.make, range(self.count))


Member = np.ndarray | Layers | bytes


def save_arrays(
    path: str | Path,
    arrays: Mapping[str, Member] | Iterable[tuple[str, Member]],
    header: dict[str, Any] | None = None,
    deflated: Collection[str] = (),
) -> None:
    """Write arrays one at a time. The same arrays always give the same bytes."""
    with zipfile.ZipFile(path, "w", compresslevel=2) as archive:
        if header is not None:
            archive.writestr(zipfile.ZipInfo("header.json"), json.dumps(header))
        for name, array in arrays.items() if isinstance(arrays, Mapping) else arrays:
            if isinstance(array, bytes):
                archive.writestr(zipfile.ZipInfo(name), array)
                continue
            archive.compression = zipfile.ZIP_DEFLATED if name in deflated else zipfile.ZIP_STORED
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                if isinstance(array, Layers):
                    _write_layers(member, array)
                else:
                    np.lib.format.write_array(member, np.asarray(array), allow_pickle=False)


def _write_layers(member: IO[bytes], layers: Layers) -> None:
    for index in range(len(layers)):
        layer = np.ascontiguousarray(layers[index])
        if not index:
            facts = np.lib.format.header_data_from_array_1_0(layer)
            shape = (len(layers), *layer.shape)
            np.lib.format.write_array_header_1_0(member, facts | {"shape": shape})
        member.writelines(_chunks(layer))
        del layer


def _chunks(array: np.ndarray) -> Iterator[memoryview]:
    flat = array.reshape(-1).view(np.uint8).data
    return (flat[first : first + CHUNK_BYTES] for first in range(0, len(flat), CHUNK_BYTES))


def without_floats(arrays: Mapping[str, Any]) -> set[str]:
    """The names of those that are worth deflating."""
    return {name for name, own in arrays.items() if np.asarray(own).dtype.kind != "f"}


def load_arrays(path: str | Path, but: Collection[str] = ()) -> tuple[Arrays, dict[str, Any]]:
    """Read what `save_arrays` wrote: the arrays and the header."""
    with np.load(path, allow_pickle=False) as archive:
        arrays = {name: archive[name] for name in archive if name not in but}
    return arrays, json.loads(arrays.pop("header.json", "{}"))


def open_layers(path: str | Path, name: str) -> Layers:
    """One array of `save_arrays`. It is quickest to read in order."""
    with zipfile.ZipFile(path) as archive:
        member = archive.open(f"{name}.npy")  # keeps the file open by itself
    np.lib.format.read_magic(member)
    (count, *shape), _, dtype = np.lib.format.read_array_header_1_0(member)
    start = member.tell()

    def read(index: int) -> np.ndarray:
        layer = np.empty(shape, dtype)
        member.seek(start + index * layer.nbytes)
        for chunk in _chunks(layer):
            chunk[:] = member.read(len(chunk))
        return layer

    layers = Layers(count, read)
    weakref.finalize(layers, member.close)
    return layers


def load_header(path: str | Path) -> dict[str, Any]:
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read("header.json"))


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A file to write that then takes `path`'s place. A failure leaves `path` as it was."""
    partial = path.with_name(f".{path.name}.{threading.get_native_id()}.partial")
    try:
        yield partial
        partial.replace(path)
    except OSError as error:
        raise InputError(f"{path} cannot be written ({error.strerror}).") from None
    finally:
        partial.unlink(missing_ok=True)


def save_versioned(
    path: str | Path, kind: str, version: int, arrays: Arrays, header: dict[str, Any]
) -> None:
    """Write a file that users keep."""
    with replacing(Path(path)) as partial:
        save_arrays(partial, arrays, {"format": f"idiophone {kind}", "version": version, **header})


@contextmanager
def open_versioned(
    path: str | Path, kind: str, version: int
) -> Iterator[tuple[Arrays, dict[str, Any]]]:
    """Read a file of `save_versioned`. Content that the caller cannot use counts as damage."""
    if not Path(path).is_file():
        raise InputError(f"There is no {kind} file at {path}. Check the path.")
    try:
        arrays, header = load_arrays(path)
        if header["format"] != f"idiophone {kind}":
            raise InputError(f"{path} is an {header['format']} file, not a {kind}.")
        if header["version"] > version:
            raise InputError(
                f"{path} has format version {header['version']}, and this idiophone reads up to "
                f"version {version}. Upgrade idiophone."
            )
        if not all(np.isfinite(own).all() for own in arrays.values() if own.dtype.kind != "U"):
            raise ValueError
        yield arrays, header
    except InputError:
        raise
    except Exception:  # zipfile, zlib, json and numpy each have errors of their own
        raise InputError(
            f"{path} is damaged or is not an idiophone {kind}. Copy or build it again."
        ) from None


def many(files: str | Iterable[str]) -> list[str]:
    """Snakemake gives a single file as a string."""
    return [files] if isinstance(files, str) else list(files)


def nest(prefix: str, arrays: Arrays) -> Arrays:
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def unnest(prefix: str, arrays: Arrays) -> Arrays:
    start = f"{prefix}/"
    return {k.removeprefix(start): v for k, v in arrays.items() if k.startswith(start)}


def save_json(path: str | Path, value: Any) -> None:
    Path(path).write_text(json.dumps(value), encoding="utf-8")


def load_json(path: str | Path) -> Any:
    return json.loads(Path(path).read_text(encoding="utf-8"))


@dataclass(frozen=True)
class Ragged:
    """Arrays of different lengths, end to end: item i is `values[bounds[i]:bounds[i + 1]]`."""

    values: np.ndarray
    bounds: np.ndarray

    @classmethod
    def join(cls, items: Sequence[np.ndarray]) -> "Ragged":
        bounds = np.cumsum([0, *map(len, items)])
        full = [item for item in items if len(item)] or items[:1] or [np.zeros(0, np.int32)]
        return cls(np.concatenate(full), bounds)

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def __getitem__(self, index: int) -> np.ndarray:
        return self.values[self.bounds[index] : self.bounds[index + 1]]
