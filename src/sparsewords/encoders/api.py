"""`distil`."""

import os
import time
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice

import numpy as np

from sparsewords._core import checks
from sparsewords._core.errors import InputError, OptionError, listing, plural, warn
from sparsewords._core.machine import blas_threads, require_memory
from sparsewords._core.progress import Callback, Progress, ignore
from sparsewords._core.rows import DenseRows, select
from sparsewords.encoders.encoder import Encoder
from sparsewords.encoders.files import EncoderFiles, locate
from sparsewords.io.streams import PathLike
from sparsewords.text.columns import TextColumns
from sparsewords.text.corpus import Corpus, CorpusLike
from sparsewords.text.files import ReadOptions
from sparsewords.text.tokenizer import Tokenizer
from sparsewords.text.vocabulary import Vocabulary
from sparsewords.vectors import affine
from sparsewords.vectors.data import VectorData
from sparsewords.vectors.dictionary import whitened
from sparsewords.vectors.wordvectors import WordVectors, wrap

COMMON_WORDS = 20_000
REFERENCE_WORDS = 4000  # The whitening is fitted to at least so many words, which the encoder's own make up.
BYTES_PER_WORD = 10_000


def _familiar_first(encoder: Encoder, letters: set[str]) -> Iterator[str]:
    """The encoder's whole words. Those with other `letters` come last, as they are mostly of other languages."""
    others = []
    for word in encoder.whole_words():
        if letters.issuperset(word):
            yield word
        else:
            others.append(word)
    yield from others


def distilled(files: EncoderFiles, own: Vocabulary, common_words: int, threads: int, callback: Callback) -> VectorData:
    """Vectors for the `own` words, and then for so many more of the encoder's."""
    encoder = Encoder(files, threads)
    readable = [row for row, word in enumerate(own.words) if encoder.can_read(word.replace("_", " "))]
    if len(readable) < len(own):
        lost = sorted(set(own.words).difference(own.words[row] for row in readable))
        if not readable:
            raise InputError(f"{files.name} can read none of the words; choose an encoder for their language")
        warn(f"left out {plural(len(lost), 'word')} that {files.name} cannot read: {listing(lost)}")
    words = [own.words[row] for row in readable]
    others = (word for word in _familiar_first(encoder, set("".join(words))) if word not in own.rows)
    others_needed = max(common_words, max(REFERENCE_WORDS, affine.WORDS_PER_DIMENSION * encoder.dim) - len(words))
    added = list(dict.fromkeys(islice(others, others_needed)))
    require_memory(BYTES_PER_WORD * (len(words) + len(added)), f"distilling {len(words):,} words", "use fewer")
    began = time.monotonic()

    def report(fraction: float) -> None:
        callback(Progress("distilling", fraction, seconds_left=(time.monotonic() - began) * (1 / fraction - 1)))

    rows = DenseRows(encoder.encode([word.replace("_", " ") for word in words + added], report))
    kept = words + added[:common_words]
    with blas_threads(threads):
        whitening = affine.fit_whitening(rows) if affine.can_fit(*rows.shape) else None
        vectors = whitened(select(rows, np.arange(len(kept))), whitening)
    counts = None if own.counts is None else np.pad(own.counts[readable], (0, len(kept) - len(words)))
    record = {"model": files.name, "revision": files.revision, "pooling": "+".join(encoder.poolings) or "its own"}
    if encoder.prompt:
        record["prompt"] = encoder.prompt
    return VectorData.new(Vocabulary(kept, counts, own.tokenizer), vectors, encoder=record)


def _listed(words: Iterable[str]) -> list[str]:
    if isinstance(words, str | bytes | os.PathLike):
        raise OptionError("`words` is a list of words; give a file or a folder of texts as `corpus`")
    listed = list(words)
    if not all(isinstance(word, str) and word.strip() for word in listed):
        raise InputError("each of the `words` must be a str that is not empty")
    return list(dict.fromkeys("_".join(word.split()) for word in listed))


def _steps_to(words: list[str]) -> list[str]:
    """The pairs that a tokenizer must join to reach each of the words that is a phrase."""
    parts = (word.lower().split("_") for word in words)
    return [f"{'_'.join(own[:end])} {own[end]}" for own in parts if all(own) for end in range(1, len(own))]


def distil(
    encoder: PathLike,
    words: Iterable[str] = (),
    *,
    corpus: CorpusLike | None = None,
    common_words: int | None = None,
    min_count: int = 2,
    phrases: bool = True,
    text_column: TextColumns = None,
    encoding: str | None = None,
    threads: int | None = None,
    callback: Callback | None = None,
) -> WordVectors:
    """Make dense word vectors by putting each word alone through a sentence encoder. It needs the [encoders] extra.

    Args:
        encoder: A model's name on the Hugging Face hub, such as sentence-transformers/all-MiniLM-L6-v2, or its folder.
        words: Words and phrases to make vectors for, the commonest first. A mapping may give each one's count.
        corpus: Texts whose words get vectors too, in any form that `train` takes.
        common_words: How many of the encoder's commonest whole words to add. The default is 20,000 with a `corpus`,
            and none without.
        min_count: Words that occur less often than this in the `corpus` are left out.
        phrases: Whether to find the corpus's phrases, such as "social security", and give each a vector.
        text_column: In a table, the column of texts: its name, or its number from 1. Several, in a list, make one
            text. By default it is guessed.
        encoding: The encoding of the files. By default it is detected.
        threads: How many threads to use. The default is one for each core.
        callback: A function that is called with a `Progress` as the work goes on.
    """
    listed = _listed(words)
    if corpus is None and not listed:
        raise OptionError("give a `corpus`, or some `words`")
    usual = 0 if corpus is None else COMMON_WORDS
    common_words = usual if common_words is None else checks.whole("common_words", common_words, 0)
    min_count = checks.whole("min_count", min_count, 1)
    threads = checks.threads(threads)
    callback = callback or ignore
    texts = None if corpus is None else Corpus(corpus, ReadOptions(text_column, encoding))
    files = locate(encoder)
    counts: dict[str, int] = {}
    tokenizer = Tokenizer()
    if texts is not None:
        from sparsewords.corpus.source import Source  # This imports Numba, which is slow to load.

        source = Source(texts, Tokenizer(finds_phrases=phrases))
        found = source.encode(max(min_count, source.least_count), threads, lambda size: None, callback)
        counts = dict(zip(found.words, found.counts.tolist(), strict=True))
        tokenizer = found.vocabulary.tokenizer or tokenizer
    elif isinstance(words, Mapping):
        counts = {"_".join(word.split()): checks.whole("words", count, 0) for word, count in words.items()}
    own = list(dict.fromkeys([*counts, *listed]))
    vocabulary = Vocabulary(
        own,
        np.array([counts.get(word, 0) for word in own]) if counts else None,
        tokenizer.with_phrases([*tokenizer.phrases, *_steps_to(listed)]),
    )
    return wrap(distilled(files, vocabulary, common_words, threads, callback))
