"""A study in the native file. It holds the collection's texts, and is a model of word vectors too."""

from typing import Any

import numpy as np

from sparsewords._core.arrays import Array, Ints
from sparsewords._core.csr import Csr
from sparsewords._core.rows import SparseRows
from sparsewords.io import container
from sparsewords.io.container import Container
from sparsewords.io.streams import PathLike
from sparsewords.text import dates
from sparsewords.text.metadata import Metadata
from sparsewords.themes.data import DROPPED, HOLDS, Found, Passages, Strings, StudyData
from sparsewords.themes.model import ThemeModel
from sparsewords.themes.version1 import FirstModel
from sparsewords.vectors import storage as vector_storage
from sparsewords.vectors.data import saved_names


def _pack(name: str, strings: Strings) -> dict[str, Array]:
    return {f"{name}.indptr": strings.indptr, f"{name}.characters": strings.characters}


def write(path: PathLike, data: StudyData) -> None:
    found = data.found
    with_context = np.flatnonzero(data.contexts.any(axis=1))
    cells = [cell for column in (data.metadata.sources, *data.metadata.given.values()) for cell in column]
    description: dict[str, Any] = {
        "metadata": data.vectors.metadata,
        "study": data.record,
        "holds": HOLDS,
        "columns": list(data.metadata.given),
        "marks": found.marks,
        "names": saved_names(data.names),
    }
    if isinstance(found.model, FirstModel):  # An edited study stays in the version that its shares were made by.
        description["reserve"] = found.model.reserve
    tensors = {
        **vector_storage.to_tensors(data.vectors),
        **_pack("texts", data.passages.texts),
        **_pack("cells", Strings.of(cells)),
        **container.pack_rows("loadings", found.model.loadings),
        **container.pack_rows("found_vectors", found.vectors),
        **container.pack_rows("shares", found.shares),
        "tokens.indptr": data.passages.tokens.indptr,
        "tokens.indices": data.passages.tokens.indices,
        "lengths": data.passages.lengths,
        "documents": data.passages.documents,
        "word_weights": found.model.word_weights,
        "contexts": data.contexts[with_context],
        "contexts.words": with_context,
        "stability": found.stability,
        "owners": data.owners,
    }
    container.write(path, "study", description, tensors, 1 if "reserve" in description else None)


def _numbers(file: Container, name: str, dtype: Any, length: int | None, least: int, limit: float) -> Array:
    """A tensor whose values are at least `least`, and below `limit`."""
    values = file.array(name, dtype, length)
    if len(values) and not least <= values.min() <= values.max() < limit:
        raise file.damaged(f"the tensor {name!r} is out of range")
    return values


def _indptr(file: Container, name: str, total: int) -> Ints:
    indptr = file.array(f"{name}.indptr", np.int64, None)
    if len(indptr) < 2 or indptr[0] != 0 or indptr[-1] != total or (np.diff(indptr) < 0).any():
        raise file.damaged(f"its {name} are out of order")
    return indptr


def _strings(file: Container, name: str) -> Strings:
    characters = file.array(f"{name}.characters", np.uint8, None)
    return Strings(_indptr(file, name, len(characters)), characters)


def _by_theme(file: Container, name: str, count: int, themes: int) -> SparseRows:
    rows = file.rows(name, count)
    if not isinstance(rows, SparseRows) or rows.dim != themes or (rows.values < 0).any():
        raise file.damaged(f"{name!r} does not fit its themes")
    return rows


def _metadata(file: Container) -> Metadata:
    names = list(map(str, file.field("columns", list)))
    cells = _strings(file, "cells").all()
    documents, rest = divmod(len(cells), len(names) + 1)
    if rest:
        raise file.damaged("its columns differ in length")
    sources, *columns = (cells[start : start + documents] for start in range(0, len(cells), documents))
    record = file.field("study", dict)
    texts = record.get("text_columns", [])
    if not isinstance(texts, list) or record.get("date_order") not in (None, *dates.ORDERS):
        raise file.damaged("its options are malformed")
    return Metadata(dict(zip(names, columns, strict=True)), sources, texts, record.get("date_order"))


def _passages(file: Container, words: int, documents: int) -> Passages:
    texts = _strings(file, "texts")
    count = len(texts.indptr) - 1
    ids = _numbers(file, "tokens.indices", np.int32, None, 0, words)
    tokens = Csr(_indptr(file, "tokens", len(ids)), ids)
    if tokens.row_count != count:
        raise file.damaged("its tokens do not fit its texts")
    lengths = _numbers(file, "lengths", np.int64, count, 1, 2**40)
    return Passages(texts, tokens, lengths, _numbers(file, "documents", np.int64, count, 0, documents))


def from_container(file: Container) -> StudyData:
    vectors = vector_storage.from_container(file)
    words = len(vectors.words)
    themes = vectors.dim
    uses = _numbers(file, "counts", np.int64, words, 1, np.inf)
    metadata = _metadata(file)
    passages = _passages(file, words, len(metadata.sources))
    loadings = _by_theme(file, "loadings", words, themes)
    model = ThemeModel(_numbers(file, "word_weights", np.float32, words, 0, np.inf), loadings, uses)
    if "reserve" in file.description:
        model = FirstModel(model.word_weights, loadings, uses, max(file.field("reserve", float), 1e-9))
    marks = list(map(str, file.field("marks", list)))
    owners = _numbers(file, "owners", np.int64, themes, DROPPED, themes)
    left = owners[owners != DROPPED]
    if len(marks) != themes or not len(left) or (owners[left] != left).any():
        raise file.damaged("its list of themes is malformed")
    found_vectors = _by_theme(file, "found_vectors", words, themes)
    shares = _by_theme(file, "shares", len(passages.lengths), themes)
    found = Found(model, found_vectors, shares, file.array("stability", np.float64, themes), marks)
    with_context = _numbers(file, "contexts.words", np.int64, None, 0, words)
    stored = file.array("contexts", np.float32, len(with_context), None)
    contexts = np.zeros((words, stored.shape[1]), np.float32)
    contexts[with_context] = stored
    names = {int(key): str(name) for key, name in file.field("names", dict).items() if key.isdecimal()}
    return StudyData(file.field("study", dict), vectors.vocabulary, contexts, passages, metadata, found, owners, names)
