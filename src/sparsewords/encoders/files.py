"""Finding a sentence encoder's files, in a folder or on the Hugging Face hub. Only data is read, and no code."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any, NamedTuple

from sparsewords._core.errors import InputError, import_extra, warn
from sparsewords.io.streams import PathLike

EXAMPLE = "sentence-transformers/all-MiniLM-L6-v2"
ONNX_COPY = "Xenova/all-MiniLM-L6-v2"  # Many models have such a copy, under the same name.
NETWORKS = ("onnx/model.onnx", "model.onnx")
DOWNLOADED = [
    *NETWORKS,
    "onnx/model.onnx_data",
    "model.onnx_data",
    "tokenizer.json",
    "modules.json",
    "*Pooling/config.json",
]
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


class EncoderFiles(NamedTuple):
    name: str
    revision: str  # This is the hub's commit, or for a folder a digest of the network.
    folder: Path
    network: Path


def _download(name: str) -> Path:
    hub = import_extra("huggingface_hub", "encoders", "using a sentence encoder")
    try:
        return Path(hub.snapshot_download(name, allow_patterns=DOWNLOADED))
    except (OSError, ValueError, hub.errors.EntryNotFoundError) as error:
        answers = (getattr(getattr(each, "response", None), "status_code", None) for each in (error, error.__cause__))
        if isinstance(error, hub.errors.HFValidationError) or {401, 403, 404} & set(answers):
            raise InputError(
                f"{name}: this is no folder, and no model that the Hugging Face hub lets you read; give a full name, "
                f"such as {EXAMPLE}, and for a private model set HF_TOKEN"
            ) from error
        raise InputError(
            f"{name}: it could not be fetched from the Hugging Face hub ({type(error).__name__}); check the network, "
            "or download it elsewhere and give its folder"
        ) from error


def locate(encoder: PathLike) -> EncoderFiles:
    name = os.fspath(encoder)
    is_local = os.path.isdir(name)
    if not is_local and (isinstance(encoder, os.PathLike) or os.path.exists(name)):
        raise InputError(f"{name}: an encoder is a folder, or a name on the Hugging Face hub, such as {EXAMPLE}")
    folder = Path(name) if is_local else _download(name)
    network = next((folder / place for place in NETWORKS if (folder / place).is_file()), None)
    if network is None or not (folder / "tokenizer.json").is_file():
        missing = "ONNX file (onnx/model.onnx)" if network is None else "tokenizer.json"
        raise InputError(
            f"{name}: the model has no {missing}; choose one that has, such as {ONNX_COPY}, or export it with "
            "`optimum-cli export onnx` and give that folder"
        )
    if not is_local:
        return EncoderFiles(name, folder.name, folder, network)
    with network.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return EncoderFiles(folder.resolve().name, f"sha256:{digest}", folder, network)


def _json_of(path: Path) -> Any:
    return json.loads(path.read_bytes())


def poolings(files: EncoderFiles) -> list[str]:
    """How the model's makers turn its tokens' vectors into one."""
    if not (files.folder / "modules.json").is_file():
        warn(f"{files.name} does not say how it pools its tokens, so their mean is taken, which suits most encoders")
        return ["mean"]
    try:
        modules = {each["type"].rpartition(".")[2]: each["path"] for each in _json_of(files.folder / "modules.json")}
        settings = _json_of(files.folder / modules["Pooling"] / "config.json")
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
