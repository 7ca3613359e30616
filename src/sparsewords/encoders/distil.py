"""`distil`: word vectors from a sentence encoder."""

import os
import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice

import numpy as np

from sparsewords._core.errors import InputError, OptionError, listing, plural, warn
from sparsewords._core.matrices import DenseRows, select
from sparsewords._core.options import ProgressOptions, ThreadOptions, check_whole, option, takes, whole, yes_or_no
from sparsewords._core.work import Callback, Progress, blas_threads, require_memory
from sparsewords.encoders.encoder import Encoder
from sparsewords.encoders.files import EncoderFiles, locate
from sparsewords.io.documents import Corpus, CorpusLike, ReadOptions, TableOptions
from sparsewords.io.streams import PathLike
from sparsewords.text.tokenizer import Tokenizer
from sparsewords.text.vocabulary import Vocabulary
from sparsewords.vectors.dictionary import WORDS_PER_DIMENSION, can_fit, fit_whitening, whitened
from sparsewords.vectors.wordvectors import WordVectors, new_vectors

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


def distilled(files: EncoderFiles, own: Vocabulary, common_words: int, threads: int, callback: Callback) -> WordVectors:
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
    others_needed = max(common_words, max(REFERENCE_WORDS, WORDS_PER_DIMENSION * encoder.dim) - len(words))
    added = list(dict.fromkeys(islice(others, others_needed)))
    require_memory(BYTES_PER_WORD * (len(words) + len(added)), f"distilling {len(words):,} words", "use fewer")
    began = time.monotonic()

    def report(fraction: float) -> None:
        callback(Progress("distilling", fraction, seconds_left=(time.monotonic() - began) * (1 / fraction - 1)))

    rows = DenseRows(encoder.encode([word.replace("_", " ") for word in words + added], report))
    kept = words + added[:common_words]
    with blas_threads(threads):
        whitening = fit_whitening(rows) if can_fit(*rows.shape) else None
        vectors = whitened(select(rows, np.arange(len(kept))), whitening)
    counts = None if own.counts is None else np.pad(own.counts[readable], (0, len(kept) - len(words)))
    record = {"model": files.name, "revision": files.revision, "pooling": "+".join(encoder.poolings) or "its own"}
    if encoder.prompt:
        record["prompt"] = encoder.prompt
    return new_vectors(Vocabulary(kept, counts, own.tokenizer), vectors, encoder=record)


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


@dataclass(frozen=True, kw_only=True)
class DistilOptions(TableOptions, ThreadOptions, ProgressOptions):
    corpus: CorpusLike | None = option(None, "Texts whose words get vectors too, in any form that `train` takes.")
    common_words: int = option(
        None,
        "How many of the encoder's commonest whole words to add. Default: 20,000 with a corpus, and none without.",
        whole(0),
    )
    min_count: int = option(2, "Leave out the corpus's rarer words.", whole(1))
    phrases: bool = option(True, 'Give each of the corpus\'s phrases, such as "social security", a vector.', yes_or_no)


@takes(DistilOptions)
def distil(encoder: PathLike, words: Iterable[str] = (), *, options: DistilOptions) -> WordVectors:
    """Make dense word vectors by putting each word alone through a sentence encoder. It needs the [encoders] extra.

    Args:
        encoder: A model's name on the Hugging Face hub, such as sentence-transformers/all-MiniLM-L6-v2, or its folder.
        words: Words and phrases to make vectors for, the commonest first. A mapping may give each one's count.
    """
    listed = _listed(words)
    if options.corpus is None and not listed:
        raise OptionError("give a `corpus`, or some `words`")
    options = options.filled(common_words=0 if options.corpus is None else COMMON_WORDS).on_this_machine()
    reading = ReadOptions(text_column=options.text_column, encoding=options.encoding)
    texts = None if options.corpus is None else Corpus(options.corpus, reading)
    files = locate(encoder)
    counts: dict[str, int] = {}
    tokenizer = Tokenizer()
    if texts is not None:
        from sparsewords.corpus.encoding import Source  # This imports Numba, which is slow to load.

        source = Source(texts, Tokenizer(finds_phrases=options.phrases))
        found = source.encode(max(options.min_count, source.least_count), options.threads, options.report)
        counts = dict(zip(found.words, found.counts.tolist(), strict=True))
        tokenizer = found.vocabulary.tokenizer or tokenizer
    elif isinstance(words, Mapping):
        counts = {"_".join(word.split()): check_whole("words", count, 0) for word, count in words.items()}
    own = list(dict.fromkeys([*counts, *listed]))
    vocabulary = Vocabulary(
        own,
        np.array([counts.get(word, 0) for word in own]) if counts else None,
        tokenizer.with_phrases([*tokenizer.phrases, *_steps_to(listed)]),
    )
    return distilled(files, vocabulary, options.common_words, options.threads, options.report)
