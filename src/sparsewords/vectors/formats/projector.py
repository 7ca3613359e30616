"""A file of values and a file of words, neither with a header, as the TensorBoard projector wants them."""

import re
from collections.abc import Sequence
from pathlib import Path

from sparsewords._core.errors import InputError, excerpt
from sparsewords._core.rows import Rows
from sparsewords.io.atomic import atomic_file
from sparsewords.io.streams import PathLike
from sparsewords.vectors.formats.text_vectors import formatted_rows


def words_path(path: PathLike) -> Path:
    return Path(path).with_name(f"{Path(path).stem}.metadata.tsv")


def write(path: PathLike, words: Sequence[str], rows: Rows) -> None:
    for word in words:
        if not word.strip() or re.search("[\t\r\n\ud800-\udfff]", word):
            raise InputError(f"the projector format cannot hold the word {excerpt(word)}; use the native or npz format")
    with atomic_file(path) as file:
        file.writelines(f"{values}\n".encode() for values in formatted_rows(rows, "\t"))
        file.flush()  # If the values do not fit on the disk, the earlier file of words must survive too.
        with atomic_file(words_path(path)) as labels:
            labels.writelines(f"{word}\n".encode() for word in words)
