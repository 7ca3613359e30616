"""Lists of words: a language's function words, and the user's stop words and seed words."""

import os
import re
from collections.abc import Iterable, Mapping
from itertools import compress
from typing import NamedTuple, TypeAlias

import numpy as np

from sparsewords._core.errors import InputError, excerpt, listing, warn
from sparsewords._core.matrices import Array, Ints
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


# --- Function words.

# The list that stopwordsiso has for English holds words such as bill, fire and Microsoft.
_ENGLISH = """
    a about above across actually after again against ago all almost along already also although always am among an
    and another any anybody anyone anything anyway anywhere are aren't around as at away back be because been before
    behind being below between both but by can can't cannot cant could couldn't did didn't didnt do does doesn't
    doesnt doing don't done dont down during each either else enough etc even ever every everybody everyone
    everything few for from get gets getting go goes going gone gonna got gotten had hadn't has hasn't have haven't
    having he he'd he'll he's hello her here here's hers herself hi him himself his how however i i'd i'll i'm i've
    if im in instead into is isn't it it'll it's its itself ive just know least less let let's like lot made make
    makes many may maybe me might mine more most much must my myself need needs neither never no nobody none nor not
    nothing now of off often oh ok okay on once one only onto or other others our ours ourselves out over own per
    perhaps please pretty quite rather really said same say says see seem seems shall she she'd she'll she's should
    shouldn't since so some somebody someone something sometimes somewhere still such sure take tell than that
    that's thats the their theirs them themselves then there there's therefore these they they'd they'll they're
    they've thing things think this those though through thus till to too toward towards under unless until up upon
    us very via want wants was wasn't way we we'd we'll we're we've well went were weren't what what's whatever
    whats when where whether which while who who's whom whose why will with within without won't would wouldn't yeah
    yes yet you you'd you'll you're you've your yours yourself
"""
LONG_WORD = 10
LIGHT = 0.6  # Where a language has no list, its function words are lighter than this, by `heaviness`.


def heaviness(vocabulary: Vocabulary) -> Array:
    """In every language, the words of grammar are the commonest and the shortest.

    This is the share of the text that commoner words take up, plus half a word's length over the average one.
    """
    counts = np.asarray(vocabulary.counts)
    lengths = np.array(list(map(len, vocabulary.words))).clip(max=LONG_WORD)
    return np.asarray(np.cumsum(counts) / counts.sum() + 0.5 * lengths / np.average(lengths, weights=counts))


def function_words(vocabulary: Vocabulary, language: str) -> frozenset[str]:
    """The words that say little of any subject, also in the forms that stand for them."""
    from stopwordsiso import stopwords

    listed = set(_ENGLISH.split() if language == "en" else stopwords(language))
    if not listed:
        lengths = np.array(list(map(len, vocabulary.words)))
        is_short = lengths < 0.8 * np.average(lengths, weights=vocabulary.counts)
        listed = set(compress(vocabulary.words, is_short & (heaviness(vocabulary) < LIGHT)))
    if language == "ja":  # ICU cuts the endings off verbs, and they are written in hiragana alone.
        listed |= {part for word in vocabulary.words for part in word.split("_") if re.fullmatch("[ぁ-ゟ]{1,4}", part)}
    forms = vocabulary.tokenizer.forms if vocabulary.tokenizer else {}
    return frozenset(listed | {form for form, word in forms.items() if word in listed})


def are_function_words(vocabulary: Vocabulary, listed: frozenset[str]) -> Array:
    """A phrase is one if all its words are."""
    return np.array([listed.issuperset(word.split("_")) for word in vocabulary.words])
