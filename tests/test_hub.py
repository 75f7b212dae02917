"""Fetching models, from a stand-in for the hub on the loopback address and from the hub itself."""

import hashlib
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from huggingface_hub import constants

from idiophone.extractors import hub
from idiophone.extractors.encoder import Encoder
from idiophone.support.errors import InputError

CONTENT = b"weights" * 1000
SHA256 = hashlib.sha256(CONTENT).hexdigest()
GIT_DIGEST = hashlib.sha1(b"blob 7000\0" + CONTENT).hexdigest()
NAME = "hf:maker/voices/onnx/model.onnx"


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        server = self.server
        server.paths.append(self.path)
        self.send_response(server.status)
        headers = {"X-Repo-Commit": server.commit, "ETag": f'"{server.etag}"'}
        for name, value in (
            headers | {"Content-Length": 7000, "X-Error-Code": server.code}
        ).items():
            self.send_header(name, value)
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(self.server.content)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def private_cache(tmp_path, monkeypatch):
    """huggingface_hub reads its settings once, on import, and waits between its tries."""
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
    monkeypatch.setattr(time, "sleep", lambda _: None)


@pytest.fixture
def server(monkeypatch):
    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.status, server.code, server.paths = 200, "", []
    server.content, server.etag, server.commit = CONTENT, SHA256, "c" * 40
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    address = f"http://127.0.0.1:{server.server_port}"
    template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "ENDPOINT", address)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    yield server
    stop(server)


def stop(server):
    server.shutdown()
    server.server_close()


def test_names():
    assert hub.parse("models/hf.onnx") is None
    assert hub.parse(NAME) == ("maker/voices", "onnx/model.onnx", "main")
    assert hub.parse(f"{NAME}@refs/pr/1").revision == "refs/pr/1"
    for name in ("", "a/b", "a/b/", "a/b/../c", "a/b/c@", "a/b/c@../d", "//a/b/c", "a/b@v1/c"):
        with pytest.raises(InputError, match="Write hf:OWNER/NAME/FILE"):
            hub.parse(f"hf:{name}")


@pytest.mark.parametrize("etag", [SHA256, GIT_DIGEST, "a-mirrors-own"])
def test_a_fetched_file_needs_no_network_again(tmp_path, server, etag):
    server.etag = etag
    hub.fetch(f"{NAME}@v1", tmp_path / "new/first.onnx")
    assert set(server.paths) == {"/maker/voices/resolve/v1/onnx/model.onnx"}
    stop(server)
    hub.fetch(f"{NAME}@v1", tmp_path / "new/second.onnx")
    assert [p.read_bytes() for p in (tmp_path / "new").iterdir() if not p.is_symlink()] == [
        CONTENT
    ] * 2
    with pytest.raises(InputError, match=r"cannot be reached.*where there is a network"):
        hub.fetch(NAME, tmp_path / "third.onnx")


def test_offline_mode_asks_nobody(tmp_path, server, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(InputError, match="not in its cache"):
        hub.fetch(NAME, tmp_path / "m.onnx")
    assert not server.paths


@pytest.mark.parametrize(
    ("status", "code", "message"),
    [
        (404, "EntryNotFound", "has no file 'onnx/model.onnx'"),
        (401, "RepoNotFound", "no model maker/voices"),
        (404, "RevisionNotFound", "no revision 'main'"),
        (403, "GatedRepo", "is gated.*HF_TOKEN"),
        (403, "", "the hub answers 403"),
        (503, "", "the hub answers 503"),
    ],
)
def test_refusals(tmp_path, server, status, code, message):
    server.status, server.code = status, code
    with pytest.raises(InputError, match=message):
        hub.fetch(NAME, tmp_path / "m.onnx")
    assert not (tmp_path / "m.onnx").exists()


@pytest.mark.parametrize(
    ("etag", "content", "message"),
    [
        (SHA256, CONTENT[::-1], "is damaged"),
        (GIT_DIGEST, CONTENT[::-1], "is damaged"),
        (SHA256, CONTENT[:100], "try again"),
    ],
    ids=["large", "small", "cut off"],
)
def test_a_damaged_download_is_refused_and_not_kept(tmp_path, server, etag, content, message):
    server.etag, server.content = etag, content
    with pytest.raises(InputError, match=message):
        hub.fetch(NAME, tmp_path / "m.onnx")
    assert not (tmp_path / "m.onnx").exists()
    server.content = CONTENT
    hub.fetch(NAME, tmp_path / "m.onnx")
    assert (tmp_path / "m.onnx").read_bytes() == CONTENT


def test_the_default_is_pinned(tmp_path, server, monkeypatch):
    server.commit = hub.parse(hub.DEFAULT_MODEL).revision
    with pytest.raises(InputError, match="is damaged"):
        hub.fetch(hub.DEFAULT_MODEL, tmp_path / "m.onnx")
    assert set(server.paths) == {
        "/Wespeaker/wespeaker-voxceleb-resnet34-LM/resolve/"
        "f0c48c298fd835726c27956a5d617bad7115627e/voxceleb_resnet34_LM.onnx"
    }
    monkeypatch.setattr(hub, "KNOWN_MODELS", {SHA256: {"source": hub.DEFAULT_MODEL}})
    server.paths.clear()
    hub.fetch(hub.DEFAULT_MODEL, tmp_path / "m.onnx")
    assert not server.paths and (tmp_path / "m.onnx").read_bytes() == CONTENT


def test_a_text_model_from_the_hub_is_fetched_and_refused(tmp_path):
    try:
        hub.fetch("hf:Xenova/all-MiniLM-L6-v2/onnx/model_quantized.onnx", tmp_path / "m.onnx")
    except InputError as error:
        if "not in its cache" not in str(error):
            raise
        pytest.skip(str(error))
    with pytest.raises(InputError, match=r"not a speaker encoder.*input_ids"):
        Encoder(model=str(tmp_path / "m.onnx")).check()


def test_a_read_only_cache_gives_what_it_holds_and_stops_no_download(tmp_path, server, monkeypatch):
    hub.fetch(f"{NAME}@v1", tmp_path / "first.onnx")
    monkeypatch.setattr(hub, "is_writable", lambda _: False)  # root can write anywhere
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "spare"))
    before = sorted((tmp_path / "cache").rglob("*"))
    hub.fetch("hf:maker/other/model.onnx", tmp_path / "other.onnx")
    stop(server)
    hub.fetch(f"{NAME}@v1", tmp_path / "second.onnx")
    assert [path.read_bytes() for path in tmp_path.glob("*.onnx")] == [CONTENT] * 3
    assert sorted((tmp_path / "cache").rglob("*")) == before
