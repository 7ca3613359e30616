"""The words of a model, and the one rule for looking a word up."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain

import numpy as np

from sparsewords._core.arrays import Array, Ints
from sparsewords._core.csr import indptr_of
from sparsewords._core.errors import InputError, UnknownWordError, excerpt, warn
from sparsewords.text import repairs
from sparsewords.text.documents import text_in, with_newlines
from sparsewords.text.tags import without_tags
from sparsewords.text.tokenizer import VERSION, Tokenizer, normalise

_USUAL = Tokenizer()
_AT_SPACES = Tokenizer("whitespace")


class Vocabulary:
    """Words, most frequent first, with their counts and the tokenizer that produced them. Either may be unknown.

    A word is looked up as it is spelled. Failing that, and where spelling need not be exact, it is looked up by its
    plain form: in lower case and NFC, and with no tag. Of several words with one plain form, the first stands for all.
    A phrase is also found by its words, so that "social security" is social_security.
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

    def first(self, count: int) -> "Vocabulary":
        return Vocabulary(self.words[:count], None if self.counts is None else self.counts[:count], self.tokenizer)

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

    def find(self, word: str, *, exact: bool | None = None) -> int | None:
        """The word's row. By default the spelling must be exact, unless the tokenizer is known to normalise."""
        if word in self.rows:
            return self.rows[word]
        if self.tokenizer and self.tokenizer.phrases and len(tokens := self.tokenizer(word)) == 1 and "_" in tokens[0]:
            return self.rows.get(tokens[0])
        if " " in word and (phrase := "_".join(word.split())) in self.rows:
            return self.rows[phrase]
        if exact if exact is not None else not (self.tokenizer and self.tokenizer.normalises):
            return None
        row = self.rows.get(self.plain(word))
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
            cut = ([piece] if piece in self.rows else tokenizer.unjoined(piece) for piece in _AT_SPACES(text))
            tokens = list(chain.from_iterable(cut))
        else:
            tokens = tokenizer.unjoined(text)
        if tokenizer.phrases:  # A phrase that was too rare to keep is read as its words.
            cut = ([token] if token in self.rows else token.split("_") for token in tokenizer.joined(tokens))
            tokens = list(chain.from_iterable(cut))
        exact = not tokenizer.normalises and not self._bare_words
        return [row for token in tokens if (row := self.find(token, exact=exact)) is not None]

    def plain_rows(self) -> dict[str, int]:
        """Every plain form that `find` knows, with its row, in the order of the words."""
        forms = self._untagged or self._first_variants
        return {form: self.rows.get(form, row) for form, row in sorted(forms.items(), key=lambda item: item[1])}
