"""Counting words, and showing what a corpus will be read as."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

from sparsewords._core.errors import InputError, excerpt, plural, warn
from sparsewords.text.columns import TextColumns
from sparsewords.text.corpus import Corpus, CorpusLike
from sparsewords.text.documents import Document
from sparsewords.text.files import ReadOptions
from sparsewords.text.tokenizer import MAX_TOKEN, Tokenizer, TokenizerLike

UNSEGMENTED = (
    "the text seems not to be segmented into words, as Chinese, Japanese and Thai usually are not; "
    "put spaces between the words with a segmenter such as jieba, MeCab or PyThaiNLP, or pass one as tokenizer="
)


@dataclass(frozen=True)
class FileSummary:
    """How one file of a corpus is read. `kind` is "text", the format of a table or document, or "skipped"."""

    name: str
    kind: str
    encoding: str | None
    column: str | None
    skipped_rows: int
    lines: int
    tokens: int
    first_tokens: list[str]
    repairs: list[str]


def token_lines(document: Document, tokenizer: Tokenizer) -> Iterator[list[str]]:
    """The tokens of each line. The last list belongs to a line that has not ended, and may be empty."""
    if document.tokens is not None:
        yield from (document.tokens, [])
        return
    for number, line in enumerate(document.text.split("\n"), document.line):
        tokens = tokenizer(line) if line else []
        if tokenizer.name == "custom" and not all(isinstance(token, str) for token in tokens):
            raise InputError(f"{document.origin.name}, line {number}: the tokenizer returned something other than str")
        yield tokens


class Oddities:
    """Watches word counts go by, and warns of those that mean the text was not cut into words."""

    def __init__(self) -> None:
        import regex

        self._unspaced = regex.compile(
            r"[\p{Han}\p{Hiragana}\p{Katakana}]{7}|[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]{20}"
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


def summarise(corpus: Corpus, tokenizer: Tokenizer) -> tuple[Counter[str], list[FileSummary]]:
    counts: Counter[str] = Counter()
    lines: Counter[int] = Counter()
    tokens: Counter[int] = Counter()
    first: dict[int, list[str]] = {}
    for document in corpus.documents(tokenizer):
        file = id(document.origin)
        start = first.setdefault(file, [])
        lines[file] -= 1
        for line in token_lines(document, tokenizer):
            counts.update(line)
            lines[file] += 1
            tokens[file] += len(line)
            start.extend(token[:MAX_TOKEN] for token in line[: 10 - len(start)])
    oddities = Oddities()
    counts = Counter(dict(oddities.keep(counts.items())))
    oddities.report(corpus.name)
    return counts, [
        FileSummary(
            name=origin.name,
            kind=origin.kind,
            encoding=origin.encoding,
            column=origin.column,
            skipped_rows=origin.skipped_rows,
            lines=lines[id(origin)],
            tokens=tokens[id(origin)],
            first_tokens=first.get(id(origin), []),
            repairs=list(origin.repairs),
        )
        for origin in corpus.origins
    ]


def count_words(
    corpus: CorpusLike,
    *,
    text_column: TextColumns = None,
    encoding: str | None = None,
    tokenizer: TokenizerLike = "words",
    verbatim: bool = False,
) -> Counter[str]:
    """Count every word of a `corpus`, read exactly as `train` would read it.

    `text_column`, `encoding`, `tokenizer` and `verbatim` mean what they do for `train`.
    """
    return summarise(Corpus(corpus, ReadOptions(text_column, encoding, verbatim)), Tokenizer(tokenizer))[0]
