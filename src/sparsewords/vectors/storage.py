"""Word vectors in the native file, and loading from any file."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from sparsewords._core.arrays import Array, Ints
from sparsewords._core.errors import OptionError
from sparsewords._core.rows import Rows, select
from sparsewords.io import container
from sparsewords.io.container import Container
from sparsewords.io.streams import PathLike, one_stream
from sparsewords.vectors.dictionary import Dictionary
from sparsewords.vectors.formats.imports import read_foreign

SECTIONS = ("tokenizer", "training", "coding", "names", "columns")  # These keys of the metadata are the package's own.


def section(metadata: Mapping[str, Any], name: str) -> dict[str, Any]:
    """One of the `SECTIONS`. A user may have put anything under its name, which is then kept but means nothing."""
    return metadata[name] if isinstance(metadata.get(name), dict) else {}


class Stored(NamedTuple):
    words: list[str]
    rows: Rows
    counts: Ints | None
    metadata: dict[str, Any]
    format: str = "native"
    dictionary: Dictionary | None = None


def to_tensors(stored: Stored) -> dict[str, Array]:
    tensors: dict[str, Array] = {
        "words": container.pack_strings(stored.words),
        **container.pack_rows("matrix", stored.rows),
    }
    if stored.counts is not None:
        tensors["counts"] = stored.counts
    return tensors


def write(path: PathLike, stored: Stored) -> None:
    description, tensors = {"metadata": stored.metadata}, to_tensors(stored)
    if stored.dictionary:
        description["dictionary"] = stored.dictionary.description()
        tensors |= {"dictionary": stored.dictionary.atoms, "dictionary.factors": stored.dictionary.factors}
    container.write(path, "vectors", description, tensors)


def from_container(file: Container) -> Stored:
    words, metadata = file.strings("words"), file.field("metadata", dict)
    if file.kind == "classifier":  # Its vectors must not carry its example texts, or its mistakes, to other people.
        metadata = {"tokenizer": section(metadata, "tokenizer")}
    elif "pair_weights" in section(metadata, "training"):  # These vectors were saved with a classifier's examples.
        metadata.pop("examples", None)
    counts = file.array("counts", np.int64, len(words)) if "counts" in file.tensors else None
    rows = file.rows("matrix", len(words))
    dictionary = Dictionary.from_container(file, rows.shape[1]) if "dictionary" in file.tensors else None
    return Stored(words, rows, counts, metadata, "native" if file.kind == "vectors" else file.kind, dictionary)


def open_any(path: PathLike, limit: int | None, encoding: str | None) -> Stored | Container:
    """Another tool's vectors, or one of our files that holds some."""
    if limit is not None and limit < 1:
        raise OptionError(f"limit must be at least 1; got {limit}")
    with one_stream(path) as stream:
        if container.is_container(stream.head):
            return container.read(stream, "vectors", "checkpoint", "classifier")
        format_name, words, rows = read_foreign(stream, limit, encoding)
    return Stored(words, rows, None, {}, format_name)


def read(path: PathLike, limit: int | None, encoding: str | None) -> Stored:
    opened = open_any(path, limit, encoding)
    return opened if isinstance(opened, Stored) else first_words(from_container(opened), limit)


def first_words(stored: Stored, limit: int | None) -> Stored:
    if limit is None or limit >= len(stored.words):
        return stored
    counts = None if stored.counts is None else stored.counts[:limit]
    return stored._replace(words=stored.words[:limit], rows=select(stored.rows, np.arange(limit)), counts=counts)
