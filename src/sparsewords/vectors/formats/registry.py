"""The vector formats of other tools. To add one, write a module in this folder and list it in `FORMATS`.

`exchange` has what readers and writers usually need, such as a matrix that grows within the machine's memory.
"""

import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from sparsewords._core.errors import InputError, OptionError, listing
from sparsewords._core.rows import Rows, is_finite
from sparsewords.io.outputs import check_kind
from sparsewords.io.streams import PathLike, Stream
from sparsewords.vectors.formats import npz, projector, text_layouts, text_vectors, word2vec_binary
from sparsewords.vectors.formats.exchange import drop_duplicates


class Format(NamedTuple):
    write: Callable[[PathLike, Sequence[str], Rows], None] | None = None
    suffixes: tuple[str, ...] = ()  # `convert` chooses the format by these.
    recognises: Callable[[bytes], bool] | None = None  # It is given the file's first bytes, after decompression.
    read: Callable[[Stream, int | None, str | None], tuple[list[str], Rows]] | None = None  # With limit and encoding.


# A file that none of these recognises is read as text, which covers word2vec and glove.
FORMATS = {
    "word2vec": Format(partial(text_vectors.write, header=True), (".txt", ".vec")),
    "word2vec-binary": Format(word2vec_binary.write, (".bin",), word2vec_binary.recognises, word2vec_binary.read),
    "glove": Format(partial(text_vectors.write, header=False)),
    "npz": Format(npz.write, (".npz",)),
    "projector": Format(projector.write, (".tsv",)),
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


def check_kind_for(path: PathLike, format: str, force: bool) -> None:
    """The projector's file of words belongs to the vectors beside it."""
    check_kind(path, "vectors" if format == "native" else "exported vectors", force)
    if format == "projector" and not Path(path).exists():
        check_kind(projector.words_path(path), None, force)


def _read(stream: Stream, limit: int | None, encoding: str | None) -> tuple[str, tuple[list[str], Rows]]:
    for name, each in FORMATS.items():
        if each.recognises and each.read and each.recognises(stream.head):
            return name, each.read(stream, limit, encoding)
    return text_layouts.read(stream, limit, encoding)


def read(stream: Stream, limit: int | None, encoding: str | None) -> tuple[str, list[str], Rows]:
    """The format's name, the first `limit` words, and their rows."""
    name, (words, rows) = _read(stream, limit, encoding)
    if not is_finite(rows):
        raise InputError(f"{stream.name}: the file has a value that is not finite")
    return name, *drop_duplicates(stream.name, words, rows)
