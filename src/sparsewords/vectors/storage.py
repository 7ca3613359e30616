"""Word vectors in the native file, and opening a vector file of any format."""

from typing import Any

import numpy as np

from sparsewords._core import checks
from sparsewords._core.arrays import Array
from sparsewords.io import container
from sparsewords.io.container import Container
from sparsewords.io.streams import PathLike, one_stream
from sparsewords.vectors.data import VectorData, section
from sparsewords.vectors.dictionary import Dictionary
from sparsewords.vectors.formats import registry


def to_tensors(data: VectorData) -> dict[str, Array]:
    tensors = {"words": container.pack_strings(data.words), **container.pack_rows("matrix", data.rows)}
    if data.vocabulary.counts is not None:
        tensors["counts"] = data.vocabulary.counts
    return tensors


def write(path: PathLike, data: VectorData) -> None:
    description: dict[str, Any] = {"metadata": data.metadata}
    tensors = to_tensors(data)
    if data.dictionary:
        description["dictionary"] = data.dictionary.description()
        tensors |= data.dictionary.tensors()
    # A release that knows only version 1 can use all other vectors, but would encode wrongly with such a dictionary.
    is_new = data.dictionary and (data.dictionary.nonzeros or data.dictionary.whitening is not None)
    container.write(path, "vectors", description, tensors, 2 if is_new else 1)


def from_container(file: Container) -> VectorData:
    """The vectors of a model, a checkpoint, a classifier or a study."""
    words = file.strings("words")
    metadata = file.field("metadata", dict)
    if file.kind == "classifier":  # Its vectors must not carry its example texts to other people.
        metadata = {"tokenizer": section(metadata, "tokenizer")}
    elif "pair_weights" in section(metadata, "training"):  # These vectors were saved with a classifier's examples.
        metadata.pop("examples", None)
    counts = file.array("counts", np.int64, len(words)) if "counts" in file.tensors else None
    rows = file.rows("matrix", len(words))
    dictionary = Dictionary.from_container(file, rows.shape[1]) if "dictionary" in file.tensors else None
    return VectorData.of(words, rows, counts, metadata, dictionary)


def open_file(path: PathLike, limit: int | None, encoding: str | None) -> tuple[str, VectorData, Container | None]:
    """Read a file once, as it may be a pipe. Returns its format's name, its vectors and, if it is native, the rest."""
    limit = None if limit is None else checks.whole("limit", int(checks.real("limit", limit)), 1, 2**63)
    with one_stream(path) as stream:
        if not container.is_container(stream.head):
            name, words, rows = registry.read(stream, limit, encoding)
            return name, VectorData.of(words, rows, None, {}), None
        file = container.read(stream, "vectors", "checkpoint", "classifier", "study")
    return "native" if file.kind == "vectors" else file.kind, from_container(file).first(limit), file
