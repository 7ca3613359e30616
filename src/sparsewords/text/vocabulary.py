"""The words of a model: which are chosen, and the one rule for looking a word up."""

import copy
import marshal
import re
from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import chain
from typing import NamedTuple, Self

import numpy as np

from sparsewords._core.display import Results
from sparsewords._core.errors import InputError, OptionError, UnknownWordError, excerpt, plural, warn
from sparsewords._core.matrices import Array, Csr, Floats, Ints, Rows, best, indptr_of
from sparsewords.io import repairs
from sparsewords.io.documents import text_in, with_newlines
from sparsewords.text.tokenizer import MAX_TOKEN, VERSION, Tokenizer, normalise

# --- Words that carry a part of speech, as otter_NOUN does, or a prefix, as /c/en/otter does.

MAX_TAGS = 60  # The Penn Treebank has 45. Ordinary compounds have far more endings.

_PATTERNS = (
    re.compile(r"(?P<tag>/c/[a-z]{2,3}/|/[a-z]{2}/|[a-z]{2}:)(?P<word>.+)"),
    re.compile(r"(?P<word>.+)(?P<tag>[_/|#.:-][A-Za-z][A-Za-z$]{0,7}\d?)"),
)


def without_tags(words: Sequence[str]) -> list[str] | None:
    """The bare words, if nearly all have a tag from a small set; otherwise None."""
    sample = words[:: max(1, len(words) // 1000)]
    for pattern in _PATTERNS:
        tags = Counter(found["tag"] for found in map(pattern.fullmatch, sample) if found)
        tagged = sum(count for _, count in tags.most_common(MAX_TAGS))
        if tagged >= 0.8 * len(sample) and len(tags) < tagged:
            return [found["word"] if (found := pattern.fullmatch(word)) else word for word in words]
    return None


# --- The vocabulary.

_USUAL = Tokenizer()
_AT_SPACES = Tokenizer("whitespace")


class Vocabulary:
    """Words, most frequent first, with their counts and the tokenizer that produced them. Either may be unknown.

    A word is looked up as it is spelled. Failing that, and where spelling need not be exact, it is looked up by its
    plain form: in lower case and NFC, and with no tag. Of several words with one plain form, the first stands for all.
    A phrase is also found by its words, so that "social security" is social_security. If the tokenizer has joined
    the forms of each word, any form finds the one that stands for them.
    """

    def __init__(self, words: Iterable[str], counts: Array | None = None, tokenizer: Tokenizer | None = None) -> None:
        self.words = list(words)
        self.counts: Ints | None = None if counts is None else np.asarray(counts, np.int64)
        self.tokenizer = tokenizer

    def check(self) -> None:
        """For words and counts that a caller gave."""
        if not all(isinstance(word, str) for word in self.words):
            raise InputError("every word must be a str")
        if len(self.rows) < len(self.words):
            repeated = next(word for row, word in enumerate(self.words) if self.rows[word] != row)
            raise InputError(f"the word {excerpt(repeated)} occurs twice")
        if self.counts is not None and self.counts.shape != (len(self.words),):
            raise InputError("`counts` must hold one number for each word")

    @cached_property
    def rows(self) -> dict[str, int]:
        """Each word's row, by its exact spelling."""
        return {word: row for row, word in enumerate(self.words)}

    @cached_property
    def spellings(self) -> tuple[str, Ints]:
        """All the words in one string, each as <word> on a line of its own, and where each starts."""
        return "".join(f"<{word}>\n" for word in self.words), indptr_of([len(word) + 3 for word in self.words])

    def __len__(self) -> int:
        return len(self.words)

    def tokens(self, text: str) -> list[str]:
        """The text as the tokenizer cuts it. Where that is unknown, the rule `words` stands in."""
        return (self.tokenizer or _USUAL)(text)

    def as_read(self, text: str | list[str]) -> str | list[str]:
        """A new text, with the repairs that the model's own texts had."""
        if not isinstance(text, str) or not self.tokenizer or not self.tokenizer.repairs:
            return text
        return repairs.repair(with_newlines(text_in(text)))[0]

    def plain(self, word: str) -> str:
        return normalise(word, self.tokenizer.version if self.tokenizer else VERSION)

    @cached_property
    def _bare_words(self) -> list[str] | None:
        return without_tags(self.words)

    @cached_property
    def _first_variants(self) -> dict[str, int]:
        """For each plain form, the row of the first word that has it."""
        variants: dict[str, int] = {}
        for row, word in enumerate(self.words):
            variants.setdefault(self.plain(word), row)
        return variants

    @cached_property
    def _untagged(self) -> dict[str, int]:
        """The first row of each word without its tag. This is built, and so warns, only when a word is not found."""
        if self._bare_words is None:
            return {}
        example = next(word for word, bare in zip(self.words, self._bare_words, strict=True) if word != bare)
        warn(
            f"the vectors' words carry tags or prefixes, as {excerpt(example)} does; "
            "a word without one is read as the first of its tagged forms"
        )
        return {self.plain(word): row for row, word in reversed(list(enumerate(self._bare_words)))}

    def find_plain(self, word: str) -> int | None:
        """The row of the first word that has the same plain form."""
        plain = self.plain(word)
        return self._first_variants[plain] if plain in self._first_variants else self._untagged.get(plain)

    def _of_form(self, token: str) -> int | None:
        """Only a form that the model's own texts lacked needs the language's dictionary."""
        tokenizer = self.tokenizer
        if token in self.rows or not tokenizer or not tokenizer.language:
            return self.rows.get(token)
        if token not in tokenizer.forms:
            token = _lemma(token, tokenizer.language)
        return self.rows.get(tokenizer.forms.get(token, token))

    def find(self, word: str, *, exact: bool | None = None) -> int | None:
        """The word's row. By default the spelling must be exact, unless the tokenizer is known to normalise."""
        if word in self.rows:
            return self.rows[word]
        if self.tokenizer and self.tokenizer.phrases and len(tokens := self.tokenizer(word)) == 1 and "_" in tokens[0]:
            return self._of_form(tokens[0])
        if " " in word and (phrase := "_".join(word.split())) in self.rows:
            return self.rows[phrase]
        if exact if exact is not None else not (self.tokenizer and self.tokenizer.normalises):
            return None
        row = self._of_form(self.plain(word))
        return self.find_plain(word) if row is None else row

    def index(self, word: str) -> int:
        """The word's row. An unknown word raises `UnknownWordError`, which suggests others."""
        if not isinstance(word, str):
            raise TypeError(f"a word is a str; got {type(word).__name__}")
        if (row := self.find(word)) is None:
            from rapidfuzz import fuzz, process

            spellings = self._bare_words or self.words
            close = process.extract(word, spellings, scorer=fuzz.ratio, processor=normalise, limit=3, score_cutoff=70)
            raise UnknownWordError(word, [self.words[row] for _, _, row in close])
        return row

    def rows_in(self, text: str | Sequence[str]) -> list[int]:
        """The rows of the known words of a text, or of a list of tokens."""
        tokenizer = self.tokenizer or _USUAL
        if not isinstance(text, str):
            tokens = list(text)
        elif tokenizer.name == "tokens" or self._bare_words:
            pieces = _AT_SPACES(text)
            tokens = [
                word for piece in pieces for word in ([piece] if piece in self.rows else tokenizer.unjoined(piece))
            ]
            if tokens != pieces:
                tokenizer.warn_of_raw_text()
        else:
            tokens = tokenizer.unjoined(text)
        if tokenizer.phrases:  # A phrase that was too rare to keep is read as its words.
            cut = (
                [token] if "_" not in token or self._of_form(token) is not None else token.split("_")
                for token in tokenizer.joined(tokens)
            )
            tokens = list(chain.from_iterable(cut))
        exact = not tokenizer.normalises and not self._bare_words
        return [row for token in tokens if (row := self.find(token, exact=exact)) is not None]

    def sequences(self, texts: Iterable[str | Sequence[str]]) -> Csr:
        """The same, for each of the texts."""
        rows = list(map(self.rows_in, texts))
        return Csr(indptr_of(list(map(len, rows))), np.fromiter(chain.from_iterable(rows), np.int32))

    def shown_form(self, token: str) -> str:
        """The form that stands for a token, or else the token."""
        return token if (row := self._of_form(token)) is None else self.words[row]

    def forms(self) -> list[list[str]]:
        """For each word, the form that stands for it, and then its others."""
        forms = {word: [word] for word in self.words}
        for form, word in self.tokenizer.forms.items() if self.tokenizer else ():
            forms.get(word, []).append(form)
        return list(forms.values())

    @cached_property
    def _phrases(self) -> dict[str, list[tuple[int, str]]]:
        """For each word, the phrases that hold it: each one's row, and its words in the forms that stand for them."""
        phrases: dict[str, list[tuple[int, str]]] = {}
        for row, word in enumerate(self.words):
            parts = list(map(self.shown_form, word.split("_"))) if "_" in word else []
            for part in set(parts):
                phrases.setdefault(part, []).append((row, f"_{'_'.join(parts)}_"))
        return phrases

    def rows_holding(self, token: str) -> list[int]:
        """The rows of a word or a phrase, and of the phrases that hold it."""
        parts = list(map(self.shown_form, token.split("_")))
        rows = {row for row, phrase in self._phrases.get(parts[0], []) if f"_{'_'.join(parts)}_" in phrase}
        return sorted(rows if (own := self._of_form(token)) is None else rows | {own})

    def plain_rows(self) -> dict[str, int]:
        """Every plain form that `find` knows, with its row, in the order of the words."""
        forms = sorted(self._untagged.items(), key=lambda item: item[1]) or self._first_variants.items()
        return {form: self.rows.get(form, row) for form, row in forms}


# --- The forms of a word, such as tariff and tariffs.

NO_LANGUAGE = "none"
LANGUAGE_SAMPLE = 200  # The language is told from the starts of so many texts.
SHORTEST_FORM = 4  # Shorter words stand alone, so that "us" and "her" are not taken for "we" and "she".
FEW_WORDS = 20_000  # For fewer, a dictionary is quick enough if it stays packed, in a quarter of the memory.
_DICTIONARIES = {"no": "nb", "sr": "hbs", "hr": "hbs", "bs": "hbs"}  # These go by other codes in simplemma.


def check_language(name: str, code: object) -> str:
    if not isinstance(code, str) or not (found := re.fullmatch(r"([a-z]{2,3}|none)([-_]\w+)?", code.lower())):
        raise OptionError(f"`{name}` must be a code such as en or de, or {NO_LANGUAGE}; got {code!r}")
    if len(found[1]) == 3 and not has_forms(found[1]):
        raise OptionError(f"`{name}`: no language is known as {code!r}; give its code of two letters")
    return found[1]


def detect_language(texts: Sequence[str]) -> str:
    """The code of the texts' main language. Longer codes are of dialects, which short texts are mistaken for."""
    import py3langid

    sample = " ".join(text[:300] for text in texts[:: 1 + len(texts) // LANGUAGE_SAMPLE])
    return str(next(code for code, _ in py3langid.rank(sample.lower()) if len(code) == 2))


def has_forms(language: str) -> bool:
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

    return _DICTIONARIES.get(language, language) in SUPPORTED_LANGUAGES


def lemmas(tokens: Sequence[str], language: str) -> list[str]:
    """Each token as a dictionary lists it, in lower case; a phrase, word by word.

    A stemmer would be lighter, but it also joins words such as main and Maine, or Forderung and Förderung.
    """
    if not has_forms(language):
        return list(tokens)
    from simplemma import lemmatize

    def lemma(word: str) -> str:
        if len(word) < SHORTEST_FORM or word[0].isdigit():
            return word
        if language == "de":  # In lower case, a noun would be taken for a verb: haus for hausen.
            word = word.capitalize()
        found = lemmatize(word, _DICTIONARIES.get(language, language), low_memory=len(tokens) < FEW_WORDS)
        return normalise(word if " " in found else found)

    return ["_".join(map(lemma, token.split("_"))) for token in tokens]


@lru_cache(1 << 16)
def _lemma(token: str, language: str) -> str:
    return lemmas([token], language)[0]


def join_forms(vocabulary: Vocabulary, language: str, least: int) -> Vocabulary:
    """A word for each set of forms that together occur so often, spelled as the commonest of them."""
    assert vocabulary.counts is not None
    assert vocabulary.tokenizer
    keys = lemmas(vocabulary.words, language)
    shown: dict[str, str] = {}
    totals: Counter[str] = Counter()
    for word, key, count in zip(vocabulary.words, keys, vocabulary.counts.tolist(), strict=True):
        totals[shown.setdefault(key, word)] += count
    words = sorted((word for word in totals if totals[word] >= least), key=lambda word: (-totals[word], word))

    tokenizer = copy.copy(vocabulary.tokenizer)
    tokenizer.language = language
    forms = shown | {word: shown[key] for word, key in zip(vocabulary.words, keys, strict=True)}
    tokenizer.forms = {form: word for form, word in forms.items() if form != word and totals[word] >= least}
    return Vocabulary(words, np.array([totals[word] for word in words]), tokenizer)


# --- Choosing the words from their counts.

UNSEGMENTED = (
    "the text seems not to be segmented into words, as Chinese, Japanese and Thai usually are not; "
    "give whole texts and leave out `tokenizer`, so that the words are found"
)


class Oddities:
    """Watches word counts go by, and warns of those that mean the text was not cut into words."""

    def __init__(self) -> None:
        import regex

        self._unspaced = regex.compile(
            r"\p{Han}[\p{Han}\p{Hiragana}\p{Katakana}]{7}|[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]{20}"
        )
        self._characters = 0
        self._in_clauses = 0
        self._overlong = 0
        self._example = ""

    def keep(self, counts: Iterable[tuple[str, int]]) -> Iterator[tuple[str, int]]:
        """Pass on all but the tokens that are empty or too long."""
        for word, count in counts:
            if len(word) > MAX_TOKEN:
                self._overlong = self._overlong + count
                self._example = self._example or word
                continue
            self._characters += len(word) * count
            if not word.isascii() and self._unspaced.search(word):
                self._in_clauses += len(word) * count
            if word:
                yield word, count

    def include(self, other: Self) -> None:
        self._characters += other._characters
        self._in_clauses += other._in_clauses
        self._overlong = self._overlong + other._overlong
        self._example = self._example or other._example

    @property
    def unsegmented(self) -> bool:
        return self._in_clauses > 0.25 * self._characters

    def report(self, name: str) -> None:
        if self._overlong:
            left_out = f"{plural(self._overlong, 'token')} of more than {MAX_TOKEN:,} characters"
            warn(f"{name}: left out {left_out}, such as {excerpt(self._example)}")
        if self.unsegmented:
            warn(f"{name}: {UNSEGMENTED}")
        elif not self._characters:
            raise InputError(f"{name}: no words found")


SizeCheck = Callable[[int], None]  # It is told the vocabulary's size as that grows, and may raise an error.


class Candidates:
    """The words that reach `min_count` or are `known`, and what was odd about the rest."""

    def __init__(
        self, counts: Iterable[tuple[str, int]], min_count: int, check_size: SizeCheck, known: Container[str] = ()
    ) -> None:
        self._min_count = min_count
        self._oddities = Oddities()
        self._highest = 0
        self._kept: list[tuple[int, str]] = []
        for word, count in self._oddities.keep(counts):
            self._highest = max(self._highest, count)
            if count >= min_count or word in known:
                self._kept.append((-count, word))
                if len(self._kept) % 100_000 == 0:
                    check_size(len(self._kept))

    def include(self, other: Self) -> None:
        """Take in the candidates among other words."""
        self._kept += other._kept
        self._highest = max(self._highest, other._highest)
        self._oddities.include(other._oddities)

    def choose(self, name: str, check_size: SizeCheck) -> tuple[list[str], Ints]:
        """The words and their counts: most frequent first, and ties in code-point order."""
        if not self._kept and self._oddities.unsegmented:
            raise InputError(f"{name}: {UNSEGMENTED}")
        self._oddities.report(name)
        if not self._kept:
            raise InputError(
                f"{name}: no word reaches `min_count` {self._min_count} (the highest count is {self._highest}); "
                "use more text or lower `min_count`"
            )
        check_size(len(self._kept))
        self._kept.sort()
        # The words lie scattered among the rare ones, whose memory only copies will let Python give back.
        words = marshal.loads(marshal.dumps([word for _, word in self._kept]))
        return words, np.array([-count for count, _ in self._kept], np.int64)


# --- Character n-grams, by which words that are spelled alike find each other.

SHORTEST_NGRAM = 3
LONGEST_NGRAM = 6
MAX_SPELLING = 40  # Only this many characters of a word are used for its n-grams.
NGRAM_SMOOTHING = 2.0


def ngrams(word: str) -> list[str]:
    """The distinct n-grams of the word, with its ends marked."""
    marked = f"<{word[:MAX_SPELLING]}>"
    sizes = range(SHORTEST_NGRAM, LONGEST_NGRAM + 1)
    return list(dict.fromkeys(marked[at : at + size] for size in sizes for at in range(len(marked) - size + 1)))


def ngram_weights(sharers: Array) -> Floats:
    """What one word's vote counts for, through an n-gram that so many words have."""
    return np.asarray((sharers + NGRAM_SMOOTHING) ** -1.3, np.float32)


# --- Words with scores.


class Scored(NamedTuple):
    word: str
    score: float


def ranked(words: Sequence[str], scores: Array, count: int) -> list[Scored]:
    return Results(Scored(words[place], float(scores[place])) for place in best(scores, count).tolist())


def top_words(words: Sequence[str], rows: Rows, dimension: int, topn: int, negative: bool = False) -> list[Scored]:
    """The words with the largest values in a dimension of their `rows`."""
    users, values = rows.column_entries(dimension)
    strengths = -values if negative else values
    places = best(np.where(strengths > 0, strengths, -np.inf), topn).tolist()
    return Results(Scored(words[users[place]], float(values[place])) for place in places)


def naming_words(words: Iterable[str]) -> list[str]:
    """To name a dimension or a theme, the first three of its words that do not begin alike."""
    chosen: dict[str, str] = {}
    for word in words:
        chosen.setdefault(word[:4], word[:30])
    return list(chosen.values())[:3]
