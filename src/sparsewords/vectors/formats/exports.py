"""Writing the formats of other tools."""

import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import IO

import numpy as np

from sparsewords._core.errors import InputError, OptionError, excerpt
from sparsewords._core.rows import Rows, SparseRows, blocks
from sparsewords.io.atomic import atomic_file
from sparsewords.io.streams import PathLike
from sparsewords.vectors.formats import text_vectors, word2vec_binary

FORMATS = ("native", "word2vec", "word2vec-binary", "glove", "npz", "projector")

_BY_SUFFIX = {".bin": "word2vec-binary", ".txt": "word2vec", ".vec": "word2vec", ".npz": "npz", ".tsv": "projector"}


def format_for(path: PathLike) -> str:
    """The format that a file name suggests."""
    return _BY_SUFFIX.get(Path(re.sub(r"\.(gz|bz2|xz)$", "", str(path).lower())).suffix, "native")


def projector_metadata_path(path: PathLike) -> Path:
    return Path(path).with_name(f"{Path(path).stem}.metadata.tsv")


def export(path: PathLike, format_name: str, words: Sequence[str], rows: Rows) -> None:
    if format_name not in FORMATS[1:]:
        raise OptionError(f"format must be one of {', '.join(FORMATS)}; got {format_name!r}")
    with atomic_file(path) as file:
        if format_name == "word2vec-binary":
            word2vec_binary.write(file, words, rows)
        elif format_name == "npz":
            _write_npz(file, words, rows)
        elif format_name == "projector":
            _write_projector(file, projector_metadata_path(path), words, rows)
        else:
            text_vectors.write(file, words, rows, header=format_name == "word2vec")


def _write_npz(file: IO[bytes], words: Sequence[str], rows: Rows) -> None:
    """What `scipy.sparse.load_npz` reads, with the words as one more array."""
    if word := next((word for word in words if word.endswith("\0")), None):
        raise InputError(
            f"the npz format cannot hold the word {excerpt(word)}, which ends in a zero; use the native format"
        )
    csr = (rows if isinstance(rows, SparseRows) else SparseRows.from_blocks(blocks(rows), rows.shape[1])).as_matrix()
    arrays = {"data": csr.data, "indices": csr.indices, "indptr": csr.indptr, "shape": np.array(csr.shape)}
    archive = io.BytesIO()  # A zip archive is written with seeks, which a compressed file does not allow.
    np.savez_compressed(archive, format=np.array(b"csr"), _is_array=np.array(True), words=np.array(words), **arrays)
    file.write(archive.getbuffer())


def _write_projector(file: IO[bytes], metadata: Path, words: Sequence[str], rows: Rows) -> None:
    """A file of values and a file of words, neither with a header, as the TensorBoard projector wants them."""
    if (
        word := next((word for word in words if not word.strip() or re.search("[\t\r\n\ud800-\udfff]", word)), None)
    ) is not None:
        raise InputError(f"the projector format cannot hold the word {excerpt(word)}; use the native or npz format")
    file.writelines(f"{values}\n".encode() for values in text_vectors.formatted_rows(rows, "\t"))
    file.flush()
    with atomic_file(metadata) as labels:
        labels.writelines(f"{word}\n".encode() for word in words)
