"""What users do with a corpus before training: see how it is read, count its words, and encode it once."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from sparsewords._core.options import ProgressOptions, ThreadOptions, option, takes, whole, yes_or_no
from sparsewords.io.documents import Corpus, CorpusLike
from sparsewords.io.outputs import check_not_input, check_output
from sparsewords.io.streams import PathLike
from sparsewords.text.tokenizer import MAX_TOKEN, CorpusOptions, Tokenizer, TokenizerOptions, token_lines
from sparsewords.text.vocabulary import Oddities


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


def summarise(source: CorpusLike, options: TokenizerOptions) -> tuple[Counter[str], list[FileSummary]]:
    corpus = Corpus(source, options)
    tokenizer = Tokenizer(options.tokenizer)
    counts: Counter[str] = Counter()
    lines: Counter[int] = Counter()
    tokens: Counter[int] = Counter()
    first: dict[int, list[str]] = {}
    for document in tokenizer.with_spacing_learned(corpus.documents(tokenizer.normalises)):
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


@takes(TokenizerOptions)
def count_words(corpus: CorpusLike, options: TokenizerOptions) -> Counter[str]:
    """Count every word of a corpus, read exactly as `train` would read it.

    Args:
        corpus: Texts in any form that `train` takes.
    """
    return summarise(corpus, options)[0]


@dataclass(frozen=True, kw_only=True)
class EncodeOptions(CorpusOptions, ThreadOptions, ProgressOptions):
    min_count: int = option(5, "Leave out rarer words. Training can raise this number, but not lower it.", whole(1))
    force: bool = option(False, "Replace the output even if it is another kind of file.", yes_or_no)


def _never_reading(output: PathLike, items: Iterable[Any]) -> Iterator[Any]:
    """A generator's paths can be checked only as they come."""
    for item in items:
        if isinstance(item, os.PathLike):
            check_not_input(output, [item])
        yield item


@takes(EncodeOptions)
def encode_corpus(corpus: CorpusLike, path: PathLike, options: EncodeOptions) -> None:
    """Tokenise a corpus into one file, which `train` then takes in its place.

    Args:
        corpus: Texts in any form that `train` takes.
        path: The file to write.
    """
    texts = Corpus(corpus, options)
    check_output(path, "corpus", texts.paths, options.force)
    if not texts.paths and isinstance(corpus, Iterable):
        texts = Corpus(_never_reading(path, corpus), options)
    from sparsewords.corpus.encoding import Source, write_stored  # Numba takes most of a second to import.

    source = Source(texts, options.new_tokenizer())
    encoded = source.encode(options.min_count, options.on_this_machine().threads, options.report)
    write_stored(path, encoded, options.min_count)
