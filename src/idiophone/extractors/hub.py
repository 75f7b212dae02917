"""Models on the Hugging Face hub, named `hf:OWNER/NAME/FILE` or `hf:OWNER/NAME/FILE@REVISION`."""

import hashlib
import re
import shutil
from pathlib import Path
from typing import Any, NamedTuple

from idiophone.support.caches import is_writable, spare_cache
from idiophone.support.errors import InputError
from idiophone.support.hashing import digest
from idiophone.support.storage import replacing

_DEFAULT_REPOSITORY = "Wespeaker/wespeaker-voxceleb-resnet34-LM"
DEFAULT_MODEL = (
    f"hf:{_DEFAULT_REPOSITORY}/voxceleb_resnet34_LM.onnx@f0c48c298fd835726c27956a5d617bad7115627e"
)
# By SHA-256, the metadata that these files lack. A download of `source` must have that digest.
KNOWN_MODELS = {
    "7bb2f06e9df17cdf1ef14ee8a15ab08ed28e8d0ef5054ee135741560df2ec068": {
        "source": DEFAULT_MODEL,
        "name": _DEFAULT_REPOSITORY,
        "framework": "wespeaker",
        "license": "CC BY 4.0",
    }
}


class HubFile(NamedTuple):
    repository: str
    file: str
    revision: str


def parse(name: str) -> HubFile | None:
    """The parts of a hub name, or None for a local path."""
    if not name.startswith("hf:"):
        return None
    found = re.fullmatch(r"hf:(\w[\w.-]*/\w[\w.-]*)/([^@\\]+)(?:@([\w./-]+))?", name, re.ASCII)
    if not found or {"", ".", ".."} & set(f"{found[2]}/{found[3]}".split("/")):
        raise InputError(
            f"'{name}' does not name a file on the hub. Write hf:OWNER/NAME/FILE, and add "
            "@REVISION if you want one version."
        )
    return HubFile(found[1], found[2], found[3] or "main")


def fetched_path(name: str) -> str | None:
    """Where a run keeps a hub file, or None for a local path."""
    file = parse(name) and re.sub(r"[^\w.-]", "_", name.partition("@")[0].rpartition("/")[2])
    return f"results/encoders/{digest(name)}/{file}" if file else None


def cached(name: str) -> Path:
    """A hub file in huggingface_hub's cache. Once it is there, no network is needed."""
    if not _intact(name, path := _download(name, afresh=False)) and not _intact(
        name, path := _download(name, afresh=True)
    ):
        raise InputError(
            f"The download of {name} is damaged: its digest is not the published one. Try again, "
            "or check the mirror that HF_ENDPOINT names."
        )
    return path


def fetch(name: str, target: str | Path) -> None:
    path = cached(name)
    with replacing(Path(target)) as partial:
        partial.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, partial)


def _download(name: str, afresh: bool) -> Path:
    from huggingface_hub import constants, errors, hf_hub_download, try_to_load_from_cache

    wanted = parse(name)
    assert wanted
    repository, file, revision = wanted
    try:
        held = not afresh and try_to_load_from_cache(repository, file, revision=revision)
        usual = held or is_writable(Path(constants.HF_HUB_CACHE))
        options: dict[str, Any] = {} if usual else {"cache_dir": spare_cache("idiophone-hub")}
        options |= {"revision": revision, "force_download": afresh}
        return Path(hf_hub_download(repository, file, **options))
    except errors.GatedRepoError:
        fault = "the model is gated. Accept its terms on its page, then set HF_TOKEN to your token"
    except errors.RepositoryNotFoundError:
        fault = f"the hub has no model {repository}. Check the name; a private one needs HF_TOKEN"
    except errors.RevisionNotFoundError:
        fault = f"{repository} has no revision '{revision}'. Correct what follows the @"
    except errors.RemoteEntryNotFoundError:
        fault = f"{repository} has no file '{file}'. See the list of files on its page"
    except errors.LocalEntryNotFoundError as error:
        answer = getattr(error.__cause__, "response", None)
        cause = "cannot be reached" if answer is None else f"answers {answer.status_code}"
        fault = (
            f"the hub {cause}, and the file is not in its cache. Run this step where there is a "
            "network, or download the file yourself and give its path as `model`"
        )
    except (
        Exception
    ) as error:  # a transfer that broke off, a full disk, a name that the hub forbids
        cause = "the cached copy is damaged, and a new one failed" if afresh else "it failed"
        fault = (
            f"{cause} ({' '.join(str(error).split())}). Check the name and network, and try again"
        )
    raise InputError(f"{name} cannot be fetched: {fault}.")


def _intact(name: str, path: Path) -> bool:
    """The cache links to a file named by the hub's digest: SHA-256, or Git's for a small file."""
    pinned = [sha256 for sha256, facts in KNOWN_MODELS.items() if facts["source"] == name]
    stated = pinned[0] if pinned else path.readlink().name if path.is_symlink() else ""
    if re.fullmatch("[0-9a-f]{64}", stated):
        start = hashlib.sha256()
    elif re.fullmatch("[0-9a-f]{40}", stated):
        start = hashlib.sha1(b"blob %d\0" % path.stat().st_size)
    else:
        return True
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: start).hexdigest() == stated
