"""The user's stop words and seed words, from a file or from Python."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple, TypeAlias

import numpy as np

from sparsewords._core.arrays import Array, Ints
from sparsewords._core.errors import InputError, excerpt, listing, warn
from sparsewords.io.decoding import Text
from sparsewords.io.streams import PathLike, one_stream
from sparsewords.text.corpus import as_texts
from sparsewords.text.vocabulary import Vocabulary

StopWords: TypeAlias = PathLike | Iterable[str]
SeedWords: TypeAlias = PathLike | Mapping[str, Iterable[str]] | Iterable[Iterable[str]]


class Seeds(NamedTuple):
    place: str
    name: str  # This is empty if the user gave none.
    words: list[str]


def _lines(path: PathLike) -> Iterator[tuple[str, str]]:
    """Each line with its place. What follows # is a comment, as is what follows | in Snowball's lists."""
    with one_stream(path) as stream:
        for number, line in enumerate(Text(stream, None).lines(), 1):
            if content := re.split("[#|]", line)[0].strip():
                yield f"{stream.name}, line {number}", content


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
        lines = ((place, *line.rpartition(":")) for place, line in _lines(source))
        planted = [Seeds(place, name.strip().strip('"'), _words(words)) for place, name, _, words in lines]
        if not planted:
            raise InputError(f"{source}: there are no seed words")
        return planted
    named = source.items() if isinstance(source, Mapping) else (("", words) for words in source)
    return [
        Seeds(f"`seed_words`, theme {number}", name, _words(words) if isinstance(words, str) else as_texts(words))
        for number, (name, words) in enumerate(named, 1)
    ]


def allowed_words(vocabulary: Vocabulary, stop_words: Iterable[str]) -> Array:
    """Figures, lone letters and stop words are in no theme, nor is a phrase that starts or ends with a stop word."""
    stopped = {"_".join(vocabulary.tokens(word)) for word in stop_words}

    def is_allowed(word: str) -> bool:
        parts = word.split("_")
        is_letter = len(word) == 1 and word != word.upper()
        has_letters = any(map(str.isalpha, word)) and not word[0].isdigit()
        return has_letters and not is_letter and stopped.isdisjoint((word, parts[0], parts[-1]))

    return np.array(list(map(is_allowed, vocabulary.words)))


def seed_rows(vocabulary: Vocabulary, seeds: Seeds) -> Ints:
    rows = {word: vocabulary.rows_in(word) for word in seeds.words}
    if not any(rows.values()):
        cause = f"none of {listing(seeds.words)} is" if seeds.words else f"{excerpt(seeds.name)} has no word that is"
        raise InputError(f"{seeds.place}: {cause} frequent enough in the collection to grow a theme")
    if unknown := [word for word in rows if not rows[word]]:
        warn(f"{seeds.place}: left out {listing(unknown)}, as too rare in the collection")
    return np.unique([row for found in rows.values() for row in found])
