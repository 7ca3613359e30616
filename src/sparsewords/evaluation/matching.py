"""Benchmarks ignore case. Where a vocabulary has several cases of a word, the earliest stands for all."""

from collections.abc import Sequence
from itertools import chain

from sparsewords._core.errors import excerpt, warn
from sparsewords.io.streams import PathLike
from sparsewords.text.tags import without_tags
from sparsewords.text.vocabulary import Vocabulary


def match(vocabulary: Vocabulary, path: PathLike, entries: Sequence[Sequence[str]]) -> list[list[int] | None]:
    """The rows of each pair's or question's words, or None unless all of them are known."""
    words = list(dict.fromkeys(chain.from_iterable(entries)))
    rows = list(map(vocabulary.find_plain, words))
    if rows.count(None) > len(rows) / 2 and (bare := without_tags(words)):
        warn(f"{path}: its words carry tags, as {excerpt(words[0])} does, which the vectors lack; they were ignored")
        rows = list(map(vocabulary.find_plain, bare))
    known = {word: row for word, row in zip(words, rows, strict=True) if row is not None}
    return [[known[word] for word in entry] if all(word in known for word in entry) else None for entry in entries]
