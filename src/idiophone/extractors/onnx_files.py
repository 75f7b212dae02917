"""Opening an ONNX file so that it can neither read other files nor run code of its own."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import redirect_stdout
from functools import cache
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from idiophone.support.errors import InputError

LARGEST_MODEL_BYTES = 1 << 30
DEEPEST_NESTING = 100  # protobuf's own limit
CUDA = "CUDAExecutionProvider"

# For each message of onnx.proto, the numbers of the fields that lead to a node or a tensor. The
# `onnx` package would read them by name, but takes longer to import than a model takes to load.
NESTING = {
    "Model": {7: "Graph", 20: "TrainingInfo", 25: "Function"},
    "TrainingInfo": {1: "Graph", 2: "Graph"},
    "Graph": {1: "Node", 5: "Tensor", 15: "SparseTensor"},
    "Function": {7: "Node", 11: "Attribute"},
    "Node": {5: "Attribute"},
    "Attribute": {5: "Tensor", 6: "Graph", 10: "Tensor", 11: "Graph"}
    | {22: "SparseTensor", 23: "SparseTensor"},
    "SparseTensor": {1: "Tensor", 2: "Tensor"},
    "Tensor": {},
}
EXTERNAL_DATA, NODE_DOMAIN, FUNCTION_DOMAIN = ("Tensor", 13), ("Node", 7), ("Function", 10)
STANDARD_DOMAINS = {b"", b"ai.onnx", b"ai.onnx.ml"}
RUNTIME_DOMAINS = (b"com.microsoft", b"com.ms.", b"org.pytorch")  # some of these load native code


def read_model(path: str) -> bytes:
    """The file's content, if it holds all its weights and uses only standard operators."""
    from google.protobuf.message import DecodeError

    if not Path(path).is_file():
        raise InputError(f"There is no model file at {path}. Name an ONNX file.")
    if Path(path).stat().st_size > LARGEST_MODEL_BYTES:
        raise InputError(f"{path} is over the limit of 1 GB for a model. Use a smaller one.")
    try:
        content = Path(path).read_bytes()
        found = list(_marks(content, "Model", 0))
    except OSError as error:
        raise InputError(f"{path} cannot be read ({error.strerror}). Check the path.") from None
    except DecodeError:
        raise InputError(
            f"{path} is damaged or is not an ONNX model. Download it again; a Git LFS pointer or a "
            "PyTorch checkpoint will not do."
        ) from None
    if any(field == EXTERNAL_DATA for field, _ in found):
        raise InputError(
            f"{path} keeps weights in other files, and those are never read. "
            "Export it as one file, without external data."
        )
    own = {d for f, d in found if f == FUNCTION_DOMAIN and not d.startswith(RUNTIME_DOMAINS)}
    if foreign := {d for field, d in found if field == NODE_DOMAIN} - own - STANDARD_DOMAINS:
        raise InputError(
            f"{path} uses operators from '{min(foreign).decode(errors='replace')}', and those are "
            "never run. Export it with standard ONNX operators only."
        )
    return content


def _marks(content: bytes, message: str, depth: int) -> Iterator[tuple[tuple[str, int], bytes]]:
    """Every reference to external data and every domain, at any depth."""
    from google.protobuf.empty_pb2 import Empty
    from google.protobuf.message import DecodeError
    from google.protobuf.unknown_fields import UnknownFieldSet

    if depth > DEEPEST_NESTING:
        raise DecodeError
    for field in UnknownFieldSet(Empty.FromString(content)):
        number, value = field.field_number, field.data
        if not isinstance(value, bytes):
            continue
        if (message, number) in (EXTERNAL_DATA, NODE_DOMAIN, FUNCTION_DOMAIN):
            yield (message, number), value
        elif inner := NESTING[message].get(number):
            yield from _marks(value, inner, depth + 1)


@cache
def has_gpu() -> bool:
    """Whether onnxruntime's GPU build is installed. A cluster's submitting node need have no GPU."""
    return any(True for _ in distributions(name="onnxruntime-gpu"))


def open_session(path: str, content: bytes, gpu: bool, threads: int = 1) -> Any:
    """An onnxruntime session, on a GPU if that is allowed and there."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # its wheels report to Microsoft otherwise
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.enable_mem_pattern = False  # it would keep a plan of memory for every length of clip
    options.log_severity_level = 4  # errors are raised as well
    options.add_session_config_entry("session.load_model_format", "ONNX")  # as it was checked
    providers: list[Any] = ["CPUExecutionProvider"]
    try:
        with redirect_stdout(sys.stderr):  # it prints a notice when it falls back to the CPU
            if gpu and CUDA in onnxruntime.get_available_providers():
                onnxruntime.preload_dlls()
                # Full precision, and no search for the fastest kernel at every new length.
                providers.insert(0, (CUDA, {"use_tf32": 0, "cudnn_conv_algo_search": "HEURISTIC"}))
            session = onnxruntime.InferenceSession(content, options, providers)
    except Exception as error:  # its errors share no narrower base
        raise InputError(
            f"{path} is damaged or is not a model that onnxruntime can load ({cause_of(error)}). "
            "Download or export it again."
        ) from None
    session.disable_fallback()
    return session


def cause_of(error: Exception) -> str:
    """onnxruntime's message on one line, without its codes."""
    text = re.sub(r"^\[ONNXRuntimeError\] : \d+ : \w+ : ", "", " ".join(str(error).split()))
    return text.rstrip(".") if len(text) < 300 else f"...{text[-300:]}"
