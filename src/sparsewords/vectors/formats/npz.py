"""What `scipy.sparse.load_npz` reads, with the words as one more array."""

import io
from collections.abc import Sequence

import numpy as np

from sparsewords._core.errors import InputError, excerpt
from sparsewords._core.rows import Rows, SparseRows, blocks
from sparsewords.io.atomic import atomic_file
from sparsewords.io.streams import PathLike


def write(path: PathLike, words: Sequence[str], rows: Rows) -> None:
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
