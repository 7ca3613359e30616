"""Finding a sentence encoder's files, in a folder or on the Hugging Face hub. Only data is read, and no code."""

import errno
import hashlib
import json
import mmap
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from sparsewords._core.errors import InputError, excerpt, import_extra, warn, without_credentials
from sparsewords.io.streams import PathLike

EXAMPLE = "sentence-transformers/all-MiniLM-L6-v2"
ONNX_COPY = "Xenova/all-MiniLM-L6-v2"  # Many models have such a copy, under the same name.
NETWORKS = ("onnx/model.onnx", "model.onnx")
PROMPTS = "config_sentence_transformers.json"
SETTINGS = ["tokenizer.json", "modules.json", "*Pooling/config.json"]
# These are the names of sentence-transformers, in the order in which it joins several poolings.
POOLING_FLAGS = {
    "cls": "pooling_mode_cls_token",
    "max": "pooling_mode_max_tokens",
    "mean": "pooling_mode_mean_tokens",
    "mean_sqrt_len_tokens": "pooling_mode_mean_sqrt_len_tokens",
    "weightedmean": "pooling_mode_weightedmean_tokens",
    "lasttoken": "pooling_mode_lasttoken",
}
KNOWN_MODULES = ("Transformer", "Pooling", "Normalize")
SIMILARITY_PROMPTS = ("sts", "sentence-similarity")
DOCUMENT_PROMPTS = ("document", "passage", "corpus")


class EncoderFiles(NamedTuple):
    name: str
    revision: str  # This is the hub's commit, or for a folder a digest of the network and its data.
    folder: Path
    network: Path
    data: dict[str, Path]  # The network keeps weights in these files, and calls them by these names.


def _network_in(folder: Path) -> Path | None:
    return next((folder / place for place in NETWORKS if (folder / place).is_file()), None)


def _data_of(name: str, network: Path) -> dict[str, Path]:
    try:
        locations = data_files(network)
    except (OSError, ValueError) as error:
        raise InputError(f"{name}: cannot load the encoder ({network.name}: {error}); download it again") from error
    for location in locations:
        path = PurePosixPath(location)
        # On Windows, a backslash parts folders and a colon names a drive.
        if path.is_absolute() or not path.parts or ".." in path.parts or re.search(r"[\\:\0]", location):
            raise InputError(
                f"{name}: its network asks for {excerpt(location, 80)}, which is no file inside the network's folder; "
                "choose another model"
            )
    return {location: network.parent / location for location in locations}


@contextmanager
def _fetching(hub: Any, name: str, what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The hub lets through the errors of requests, httpx or Xet, whichever it uses.
        causes: list[BaseException] = [error]
        while causes[-1].__cause__:
            causes.append(causes[-1].__cause__)
        answers = {getattr(getattr(each, "response", None), "status_code", None) for each in causes}
        if 404 in answers and isinstance(error, hub.errors.EntryNotFoundError):
            raise InputError(f"{name}: the model needs {what}, which the Hugging Face hub does not have") from error
        if isinstance(error, hub.errors.HFValidationError) or {401, 403, 404} & answers:
            raise InputError(
                f"{name}: this is no folder, and no model that the Hugging Face hub lets you read; give a full name, "
                f"such as {EXAMPLE}, and for a private model set HF_TOKEN"
            ) from error
        # A file's address is signed in its query, and requests shows addresses without their scheme.
        detail = re.sub(r"\?\S+", "", without_credentials(str(causes[-1]))).strip().partition("\n")[0]
        advice = "check the network and try again, or download it elsewhere and give its folder"
        raise InputError(
            f"{name}: {what} could not be fetched from the Hugging Face hub ({type(causes[-1]).__name__}: {detail}); "
            f"{'free some space on the disk' if getattr(error, 'errno', None) == errno.ENOSPC else advice}"
        ) from error


def _snapshot(hub: Any, name: str) -> Path:
    """The folder of the newest revision, with its settings. Without the hub it is the cached one, whole or not."""
    try:
        with _fetching(hub, name, "it"):
            return Path(hub.snapshot_download(name, allow_patterns=[*SETTINGS, PROMPTS]))
    except InputError:
        # Whatever filled the cache may have had no use for the prompts, and most models have none.
        with suppress(OSError, ValueError):
            folder = Path(hub.snapshot_download(name, allow_patterns=SETTINGS, local_files_only=True))
            if _network_in(folder):
                warn(f"{name} is read from the cache, without any prompt, as its {PROMPTS} could not be fetched")
                return folder
        raise


def _download(name: str) -> Path:
    """The network comes after all the settings, so a cache that has it lacks none that could be taken for absent."""
    hub = import_extra("huggingface_hub", "encoders", "using a sentence encoder")
    folder = _snapshot(hub, name)

    def fetch(file: str) -> None:
        if not (folder / file).is_file():
            with _fetching(hub, name, excerpt(file, 80)):
                hub.hf_hub_download(name, file, revision=folder.name)

    if not _network_in(folder):
        with _fetching(hub, name, "it"):
            listed = hub.list_repo_files(name, revision=folder.name)
        settings = [file for file in listed if any(fnmatchcase(file, pattern) for pattern in [*SETTINGS, PROMPTS])]
        for file in settings + [place for place in NETWORKS if place in listed][:1]:
            fetch(file)
    if network := _network_in(folder):
        for path in _data_of(name, network).values():
            fetch(path.relative_to(folder).as_posix())
    return folder


def _digest(paths: list[Path]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                digest.update(block)
    return f"sha256:{digest.hexdigest()}"


def locate(encoder: PathLike) -> EncoderFiles:
    name = os.fspath(encoder)
    is_local = os.path.isdir(name)
    if not is_local and (isinstance(encoder, os.PathLike) or os.path.exists(name)):
        raise InputError(f"{name}: an encoder is a folder, or a name on the Hugging Face hub, such as {EXAMPLE}")
    folder = Path(name) if is_local else _download(name)
    network = _network_in(folder)
    if network is None or not (folder / "tokenizer.json").is_file():
        missing = "ONNX file (onnx/model.onnx)" if network is None else "tokenizer.json"
        raise InputError(
            f"{name}: the model has no {missing}; choose one that has, such as {ONNX_COPY}, or export it with "
            "`optimum-cli export onnx` and give that folder"
        )
    data = _data_of(name, network)
    if not is_local:
        return EncoderFiles(name, folder.name, folder, network, data)
    # A folder of the hub's cache holds only links, which lead as far out as the network's own does.
    home = next(filter(folder.resolve().is_relative_to, network.resolve().parents), network.resolve().parent)
    for location, path in data.items():
        if not os.path.isfile(path):
            raise InputError(f"{name}: the model needs {excerpt(location, 80)} beside its network; copy that file too")
        if not path.resolve().is_relative_to(home):
            raise InputError(f"{name}: {excerpt(location, 80)} is a link out of the model's folder; copy the file in")
    return EncoderFiles(folder.resolve().name, _digest([network, *data.values()]), folder, network, data)


def _json_of(path: Path) -> Any:
    return json.loads(path.read_bytes())


def prompt_of(files: EncoderFiles) -> str:
    """The text that the model's makers put before one that is to be compared with its like."""
    if not (files.folder / PROMPTS).is_file():
        return ""
    try:
        settings = _json_of(files.folder / PROMPTS)
        prompts = {name: text or "" for name, text in (settings.get("prompts") or {}).items()}
        if not all(isinstance(text, str) for text in prompts.values()):
            raise TypeError("a prompt is not text")
        if default := settings.get("default_prompt_name"):
            return str(prompts[default])
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{files.name}: cannot read its prompt from {PROMPTS} ({error!r})") from error
    named: dict[str, str] = {name.lower(): text for name, text in prompts.items()}
    # A model that marks both queries and documents has never seen a bare text. One that marks only queries has.
    marks_all = any(map(named.get, DOCUMENT_PROMPTS))
    choices = (*SIMILARITY_PROMPTS, "query") if marks_all else SIMILARITY_PROMPTS
    return next((named[name] for name in choices if name in named), "")


def _pooling_settings(folder: Path) -> tuple[list[str], Any]:
    """The kinds of the model's steps, and the settings of the one that pools."""
    modules = {each["type"].rpartition(".")[2]: each["path"] for each in _json_of(folder / "modules.json")}
    return list(modules), _json_of(folder / modules["Pooling"] / "config.json")


def pools_prompt(files: EncoderFiles) -> bool:
    # A network that pools by itself needs no such settings, and for any other `poolings` reports their faults.
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        return bool(_pooling_settings(files.folder)[1]["include_prompt"])
    return True


def poolings(files: EncoderFiles) -> list[str]:
    """How the model's makers turn its tokens' vectors into one."""
    if not (files.folder / "modules.json").is_file():
        if files.name != ONNX_COPY:  # The original of this one says so.
            warn(
                f"{files.name} does not say how it pools its tokens, so their mean is taken, which suits most encoders"
            )
        return ["mean"]
    try:
        modules, settings = _pooling_settings(files.folder)
        named = settings.get("pooling_mode") or [mode for mode, flag in POOLING_FLAGS.items() if settings.get(flag)]
        modes = [named] if isinstance(named, str) else list(named)
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{files.name}: cannot read how it pools its tokens from modules.json ({error!r})") from error
    unknown = [*(kind for kind in modules if kind not in KNOWN_MODULES), *(m for m in modes if m not in POOLING_FLAGS)]
    if unknown or not modes:
        raise InputError(
            f"{files.name}: its step {unknown[0] if unknown else 'Pooling'} is not in its ONNX file, and cannot be run "
            "here; export the whole model with `optimum-cli export onnx`, and give that folder"
        )
    return modes


# --- The files in which an ONNX network keeps its weights. The package onnx is large, and would copy the whole network.

# For each message of onnx.proto that can hold a tensor, these are the numbers of the fields that lead to one.
HOLDERS = {
    "model": {7: "graph", 25: "function"},
    "graph": {1: "node", 5: "tensor", 15: "sparse tensor"},
    "function": {7: "node", 11: "attribute"},
    "node": {5: "attribute"},
    "attribute": {5: "tensor", 6: "graph", 10: "tensor", 11: "graph", 22: "sparse tensor", 23: "sparse tensor"},
    "sparse tensor": {1: "tensor", 2: "tensor"},
    "tensor": {13: "external data"},
}
KEY = 1
VALUE = 2
# These are the wire types of Protocol Buffers.
VARINT = 0
DELIMITED = 2
FIXED_SIZES = {1: 8, 5: 4}


def _varint(data: mmap.mmap, at: int, end: int) -> tuple[int, int]:
    value = 0
    for count, byte in enumerate(data[at : min(at + 10, end)]):
        value |= (byte & 0x7F) << 7 * count
        if byte < 0x80:
            return value, at + count + 1
    raise ValueError("it is cut short")


def _fields(data: mmap.mmap, span: slice) -> Iterator[tuple[int, slice]]:
    """The number and the place of each field that is a message or a string."""
    at = span.start
    while at < span.stop:
        tag, at = _varint(data, at, span.stop)
        number, wire_type = divmod(tag, 8)
        if wire_type == VARINT:
            _, at = _varint(data, at, span.stop)
        elif wire_type in FIXED_SIZES:
            at += FIXED_SIZES[wire_type]
        elif wire_type == DELIMITED:
            size, start = _varint(data, at, span.stop)
            at = start + size
            if at > span.stop:
                raise ValueError("it is cut short")
            yield number, slice(start, at)
        else:
            raise ValueError("it is no ONNX file")


def data_files(network: Path) -> list[str]:
    """The names of the external data, unchecked and relative to the network's folder. Damage is a ValueError."""
    names = set()
    with network.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        pending = [("model", slice(0, len(data)))]
        while pending:
            kind, span = pending.pop()
            if kind in HOLDERS:
                inner = HOLDERS[kind]
                pending.extend((inner[number], place) for number, place in _fields(data, span) if number in inner)
                continue
            entry = {number: data[place] for number, place in _fields(data, span)}
            if entry.get(KEY) == b"location":
                names.add(entry.get(VALUE, b"").decode())
    return sorted(names)
