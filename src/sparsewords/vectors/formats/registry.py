"""The vector formats of other tools. To add one, write its reader or its writer, and list it in `FORMATS`.

`exchange` has what readers and writers usually need, such as a matrix that grows within the machine's memory.
"""

import io
import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sparsewords._core.errors import InputError, OptionError, excerpt, listing
from sparsewords._core.matrices import Array, Rows, SparseRows, blocks, is_finite
from sparsewords.io.outputs import atomic_file, check_kind
from sparsewords.io.streams import PathLike, Stream
from sparsewords.text.vocabulary import Vocabulary
from sparsewords.vectors.formats import text, word2vec_binary
from sparsewords.vectors.formats.exchange import drop_duplicates
from sparsewords.vectors.formats.text import formatted_rows

# --- What `scipy.sparse.load_npz` reads, with the words as one more array.


def write_npz(path: PathLike, words: Sequence[str], rows: Rows) -> None:
    if word := next((word for word in words if word.endswith("\0")), None):
        raise InputError(
            f"the npz format cannot hold the word {excerpt(word)}, which ends in a zero; use the native format"
        )
    csr = (rows if isinstance(rows, SparseRows) else SparseRows.from_blocks(blocks(rows), rows.shape[1])).as_matrix()
    arrays = {"data": csr.data, "indices": csr.indices, "indptr": csr.indptr, "shape": np.array(csr.shape)}
    archive = io.BytesIO()  # A zip archive is written with seeks, which a compressed file does not allow.
    np.savez_compressed(archive, format=np.array(b"csr"), _is_array=np.array(True), words=np.array(words), **arrays)
    with atomic_file(path) as file:
        file.write(archive.getbuffer())


# --- A file of values and a file of words, neither with a header, as the TensorBoard projector wants them.


def words_path(path: PathLike) -> Path:
    return Path(path).with_name(f"{Path(path).stem}.metadata.tsv")


def write_projector(path: PathLike, words: Sequence[str], rows: Rows) -> None:
    for word in words:
        if not word.strip() or re.search("[\t\r\n\ud800-\udfff]", word):
            raise InputError(f"the projector format cannot hold the word {excerpt(word)}; use the native or npz format")
    with atomic_file(path) as file:
        file.writelines(f"{values}\n".encode() for values in formatted_rows(rows, "\t"))
        file.flush()  # If the values do not fit on the disk, the earlier file of words must survive too.
        with atomic_file(words_path(path)) as labels:
            labels.writelines(f"{word}\n".encode() for word in words)


# --- Exchanging vectors with gensim, in memory.


def to_gensim(vocabulary: Vocabulary, rows: Rows) -> Any:
    from gensim.models import KeyedVectors

    keyed = KeyedVectors(rows.shape[1])
    keyed.add_vectors(vocabulary.words, rows.take(slice(None)))
    if vocabulary.counts is not None:
        keyed.allocate_vecattrs(["count"], [np.int64])
        keyed.expandos["count"][:] = vocabulary.counts
    return keyed


def from_gensim(model: Any) -> tuple[list[str], Array, Array | None]:
    """The words, their matrix, and their counts if those are real."""
    keyed = getattr(model, "wv", model)
    counts = keyed.expandos.get("count")
    if counts is not None and (np.diff(counts[: len(keyed)]) == -1).all():
        counts = None  # For a file with no counts, gensim invents them by counting down.
    return list(map(str, keyed.index_to_key)), np.array(keyed.vectors), counts


# --- The list of formats.


class Format(NamedTuple):
    write: Callable[[PathLike, Sequence[str], Rows], None] | None = None
    suffixes: tuple[str, ...] = ()  # `convert` chooses the format by these.
    recognises: Callable[[bytes], bool] | None = None  # It is given the file's first bytes, after decompression.
    read: Callable[[Stream, int | None, str | None], tuple[list[str], Rows]] | None = None  # With limit and encoding.


# A file that none of these recognises is read as text, which covers word2vec and glove.
FORMATS = {
    "word2vec": Format(partial(text.write, header=True), (".txt", ".vec")),
    "word2vec-binary": Format(word2vec_binary.write, (".bin",), word2vec_binary.recognises, word2vec_binary.read),
    "glove": Format(partial(text.write, header=False)),
    "npz": Format(write_npz, (".npz",)),
    "projector": Format(write_projector, (".tsv",)),
}
WRITERS = {name: each.write for name, each in FORMATS.items() if each.write}
WRITTEN = ("native", *WRITERS)
NATIVE_SUFFIXES = (".safetensors", ".st", ".model", ".native", ".vectors")


def format_for(path: PathLike) -> str:
    """The format that a file's name suggests. A name that promises one that cannot be written is refused."""
    suffix = Path(re.sub(r"\.(gz|bz2|xz)$", "", str(path).lower())).suffix
    named = next((name for name, each in FORMATS.items() if suffix in each.suffixes), None)
    if not named and suffix not in NATIVE_SUFFIXES and re.fullmatch(r"\.[a-z][a-z0-9]{0,9}", suffix):
        raise OptionError(
            f"{path}: no format that can be written ends in {suffix}; give `format`, one of {listing(WRITTEN)}"
        )
    return named or "native"


def write(path: PathLike, format: str, words: Sequence[str], rows: Rows, force: bool) -> None:
    check_kind(path, "exported vectors", force)
    if format == "projector" and not Path(path).exists():  # Its file of words belongs to the vectors beside it.
        check_kind(words_path(path), None, force)
    WRITERS[format](path, words, rows)


def _read(stream: Stream, limit: int | None, encoding: str | None) -> tuple[str, tuple[list[str], Rows]]:
    for name, each in FORMATS.items():
        if each.recognises and each.read and each.recognises(stream.head):
            return name, each.read(stream, limit, encoding)
    return text.read(stream, limit, encoding)


def read(stream: Stream, limit: int | None, encoding: str | None) -> tuple[str, list[str], Rows]:
    """The format's name, the first `limit` words, and their rows."""
    name, (words, rows) = _read(stream, limit, encoding)
    if not is_finite(rows):
        raise InputError(f"{stream.name}: the file has a value that is not finite")
    return name, *drop_duplicates(stream.name, words, rows)
