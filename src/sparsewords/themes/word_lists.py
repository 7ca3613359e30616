"""The user's stop words and seed words, from a file or from Python."""

import os
import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple, TypeAlias

import numpy as np

from sparsewords._core.errors import InputError, excerpt, listing, warn
from sparsewords._core.matrices import Ints
from sparsewords.io.documents import as_texts
from sparsewords.io.streams import PathLike, Text, one_stream
from sparsewords.text.vocabulary import Vocabulary

StopWords: TypeAlias = PathLike | Iterable[str]
SeedWords: TypeAlias = PathLike | Mapping[str, Iterable[str]] | Iterable[Iterable[str]]

# "#Words to leave out" and "#school: pupil" are comments, unlike "#bakeoff, #bread".
_COMMENT = re.compile(r"(?:(?<!\S)#(?!\w)|^\s*#\w+(?=:| +[^#|\s])|\|).*")
_TITLE = re.compile(r"[^,;\t#*:]+:|[^\W\d_a-z]\w*(?: [\w'’-]+)+\.?")
_ENTRY = re.compile(r"\S+|.*[,;\t#*:].*")  # One word, or several with signs between them.


class Seeds(NamedTuple):
    place: str
    name: str  # This is empty if the user gave none.
    words: list[str]


def _lines(path: PathLike) -> list[tuple[str, str]]:
    """Each line with its place, less comments. A first line is a title if it reads as one, and no other does."""
    with one_stream(path) as stream:
        contents = (_COMMENT.sub("", line).strip() for line in Text(stream, None).lines())
        lines = [(f"{stream.name}, line {number}", line) for number, line in enumerate(contents, 1) if line]
    if lines[1:] and _TITLE.fullmatch(lines[0][1]) and all(_ENTRY.fullmatch(line) for _, line in lines[1:]):
        warn(f"{lines[0][0]}: took {excerpt(lines[0][1])} for a title; if it lists words, put commas between them")
        return lines[1:]
    return lines


def _words(line: str) -> list[str]:
    """Words are parted by commas, semicolons or tabs, so that a phrase can be one; or else by spaces."""
    parts = re.split("[,;\t]", line) if re.search("[,;\t]", line) else line.split()
    return [word for part in parts if (word := part.strip().strip('"'))]


def read_stop_words(source: StopWords) -> list[str]:
    if isinstance(source, str | os.PathLike):
        return [word for _, line in _lines(source) for word in _words(line)]
    return as_texts(source)


def read_seed_words(source: SeedWords) -> list[Seeds]:
    """A file has a line for each theme, such as "railways: railroad, freight, track"; the name may be left out."""
    if isinstance(source, str | os.PathLike):
        lines = [(place, *line.rpartition(":")) for place, line in _lines(source)]
        planted = [Seeds(place, name.strip().strip('"'), _words(words)) for place, name, _, words in lines]
        if not planted:
            raise InputError(f"{source}: there are no seed words")
        return planted
    named = source.items() if isinstance(source, Mapping) else (("", words) for words in source)
    return [
        Seeds(f"`seed_words`, theme {number}", name, _words(words) if isinstance(words, str) else as_texts(words))
        for number, (name, words) in enumerate(named, 1)
    ]


def _rows_of_seed(vocabulary: Vocabulary, seed: str) -> list[int]:
    """The word, or all that immigr* starts, and the phrases with those. Of words that are no phrase, the rarest."""
    spelled = "_".join(vocabulary.tokens(seed))
    if seed.endswith("*"):
        rows = [row for row, word in enumerate(vocabulary.words) if spelled and f"_{spelled}" in f"_{word}"]
    else:
        rows = vocabulary.rows_holding(spelled)
    known = vocabulary.rows_in(seed)
    parts = [row for row in known if not vocabulary.words[row][0].isdigit()]
    is_whole = len(known) >= len(vocabulary.tokens(seed)) and not seed.endswith("*")
    return rows or sorted(parts)[-1:] * is_whole


def seed_rows(vocabulary: Vocabulary, seeds: Seeds) -> Ints:
    rows = {word: _rows_of_seed(vocabulary, word) for word in seeds.words}
    if not any(rows.values()):
        cause = f"none of {listing(seeds.words)} is" if seeds.words else f"{excerpt(seeds.name)} has no word that is"
        raise InputError(f"{seeds.place}: {cause} frequent enough in the collection to grow a theme")
    if unknown := [word for word in rows if not rows[word]]:
        warn(f"{seeds.place}: left out {listing(unknown)}, as too rare in the collection")
    return np.unique([row for found in rows.values() for row in found])
