"""What a learner is given: text to encode, or a corpus that was encoded earlier."""

import logging

from sparsewords._core.errors import OptionError, warn
from sparsewords._core.progress import Callback, Progress
from sparsewords.corpus import stored
from sparsewords.corpus.candidates import Candidates, SizeCheck
from sparsewords.corpus.encoding import EncodedCorpus, encode, has_neighbours, no_neighbours
from sparsewords.text.corpus import Corpus
from sparsewords.text.files import ReadOptions
from sparsewords.text.tokenizer import Tokenizer
from sparsewords.text.vocabulary import Vocabulary

log = logging.getLogger(__name__)


def tokenizer_of(file: stored.StoredCorpus | None, asked: Tokenizer, reading: ReadOptions) -> Tokenizer:
    """An encoded corpus brings its own tokenizer, and its text was read when it was made."""
    if file and (void := [f"`{name}`" for name, value in reading._asdict().items() if value]):
        warn(f"{file.name} is already encoded, so {' and '.join(void)} can have no effect; encode is what reads text")
    if file and asked.name not in (Tokenizer().name, file.tokenizer.name):
        raise OptionError(f"{file.name} was encoded by the tokenizer {file.tokenizer.name}, and cannot take another")
    if file and asked.finds_phrases and not file.tokenizer.phrases:
        raise OptionError(f"{file.name} was encoded with no phrases; encode the text again with `phrases`")
    return file.tokenizer if file else asked


class Source:
    def __init__(self, corpus: Corpus, tokenizer: Tokenizer) -> None:
        self._corpus = corpus
        path = corpus.lone_path
        self._file = stored.read(path) if path else None
        self.least_count = self._file.min_count if self._file else 1
        self.tokenizer = tokenizer_of(self._file, tokenizer, corpus.options)

    def encode(self, min_count: int, threads: int, check_size: SizeCheck, callback: Callback) -> EncodedCorpus:
        callback(Progress("reading"))
        if file := self._file:
            words, counts = Candidates(file.word_counts(min_count), min_count, check_size).choose(file.name, check_size)
            vocabulary = Vocabulary(words, counts, file.tokenizer)
            encoded = EncodedCorpus(vocabulary, file.ids(len(words), slice(None)), file.encoded.tokens)
        else:
            encoded = encode(
                self._corpus,
                self.tokenizer,
                min_count=min_count,
                threads=threads,
                check_size=check_size,
                progress=lambda tokens: callback(Progress("reading", words=tokens)),
            )
        log.info("read %d tokens; %d words reach min_count", encoded.tokens, len(encoded.words))
        if not has_neighbours(encoded.ids):
            raise no_neighbours(self._corpus.name)
        return encoded
