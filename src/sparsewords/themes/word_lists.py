"""The user's stop words and seed words, from a file or from Python."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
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

# "#Words to leave out" is a comment too, as a hashtag has no space in it.
_COMMENT = re.compile(r"(?:(?<!\S)#(?!\w)|^\s*#\w+(?= \w+ \w)|\|).*")


class Seeds(NamedTuple):
    place: str
    name: str  # This is empty if the user gave none.
    words: list[str]


def _lines(path: PathLike) -> Iterator[tuple[str, str]]:
    """Each line with its place. What follows a # that starts no hashtag is a comment, as is Snowball's |."""
    with one_stream(path) as stream:
        for number, line in enumerate(Text(stream, None).lines(), 1):
            if content := _COMMENT.sub("", line).strip():
                yield f"{stream.name}, line {number}", content


def _words(line: str) -> list[str]:
    """Words are parted by commas, semicolons or tabs, so that a phrase can be one; or else by spaces."""
    parts = re.split("[,;\t]", line) if re.search("[,;\t]", line) else line.split()
    return [word for part in parts if (word := part.strip().strip('"'))]


def read_stop_words(source: StopWords) -> list[str]:
    if isinstance(source, str | os.PathLike):
        lines = [_words(line) for _, line in _lines(source)]
        has_title = len(lines) > 2 and len(lines[0]) > 2 and all(len(words) == 1 for words in lines[1:])
        return [word for words in lines[has_title:] for word in words]
    return as_texts(source)


def read_seed_words(source: SeedWords) -> list[Seeds]:
    """A file has a line for each theme, such as "railways: railroad, freight, track"; the name may be left out."""
    if isinstance(source, str | os.PathLike):
        lines = [(place, *line.rpartition(":")) for place, line in _lines(source)]
        planted = [Seeds(place, name.strip().strip('"'), _words(words)) for place, name, _, words in lines]
        # A title has no commas and no name before its words, where all the lines below it have one or the other.
        is_marked = [bool((colon and words.strip()) or re.search("[,;\t#*]", words)) for _, _, colon, words in lines]
        if len(lines) > 1 and not is_marked[0] and all(is_marked[1:]) and len(planted[0].words) != 1:
            raise InputError(f"{planted[0].place}: this looks like a title; start it with '# ', or write name: words")
        if not planted:
            raise InputError(f"{source}: there are no seed words")
        return planted
    named = source.items() if isinstance(source, Mapping) else (("", words) for words in source)
    return [
        Seeds(f"`seed_words`, theme {number}", name, _words(words) if isinstance(words, str) else as_texts(words))
        for number, (name, words) in enumerate(named, 1)
    ]


def _rows_starting(vocabulary: Vocabulary, stem: str) -> list[int]:
    """The words that immigr* stands for."""
    start = "_".join(vocabulary.tokens(stem))
    return [row for row, word in enumerate(vocabulary.words) if start and word.startswith(start)]


def allowed_words(vocabulary: Vocabulary, stop_words: Collection[str]) -> Array:
    """Figures, lone letters and stop words are in no theme, nor is a phrase that starts or ends with a stop word."""
    entries = {word: "_".join(vocabulary.tokens(word)) for word in stop_words}
    stems = tuple(entry for word, entry in entries.items() if entry and word.endswith("*"))
    stopped = set(entries.values())
    for word, entry in entries.items():
        if re.search(r"\w-\d", word):  # COVID-19 is cut in two, and its figure is in no theme anyway.
            stopped.add(entry.split("_")[0])

    def is_allowed(word: str) -> bool:
        parts = word.split("_")
        ends = {"_".join(run) for size in range(1, len(parts) + 1) for run in (parts[:size], parts[-size:])}
        is_stopped = not stopped.isdisjoint(ends) or word.startswith(stems) or parts[-1].startswith(stems)
        is_letter = len(word) == 1 and word != word.upper()
        has_letters = any(map(str.isalpha, word)) and not word[0].isdigit()
        return has_letters and not is_letter and not is_stopped

    return np.array(list(map(is_allowed, vocabulary.words)))


def seed_rows(vocabulary: Vocabulary, seeds: Seeds) -> Ints:
    rows = {
        word: _rows_starting(vocabulary, word) if word.endswith("*") else vocabulary.rows_in(word)
        for word in seeds.words
    }
    if not any(rows.values()):
        cause = f"none of {listing(seeds.words)} is" if seeds.words else f"{excerpt(seeds.name)} has no word that is"
        raise InputError(f"{seeds.place}: {cause} frequent enough in the collection to grow a theme")
    if unknown := [word for word in rows if not rows[word]]:
        warn(f"{seeds.place}: left out {listing(unknown)}, as too rare in the collection")
    return np.unique([row for found in rows.values() for row in found])
