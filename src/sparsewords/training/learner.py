"""What every learner is: frozen options, and a way from an encoded corpus to word vectors."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any, NamedTuple

from sparsewords._core.errors import OptionError
from sparsewords._core.progress import Callback, hold_signals
from sparsewords._core.rows import Rows
from sparsewords.corpus.encoding import EncodedCorpus
from sparsewords.corpus.source import Source
from sparsewords.text.corpus import Corpus, CorpusLike
from sparsewords.text.files import ReadOptions
from sparsewords.text.tokenizer import Tokenizer
from sparsewords.vectors.data import VectorData
from sparsewords.vectors.wordvectors import WordVectors, wrap


class Texts(NamedTuple):
    """A corpus that is not yet read, and how to read it."""

    corpus: CorpusLike
    read_options: ReadOptions
    tokenizer: Tokenizer

    def open(self) -> Source:
        return Source(Corpus(self.corpus, self.read_options), self.tokenizer)


class Learner(ABC):
    """To add a learner, subclass this and name the class in `registry.LEARNERS`.

    `tests/training/test_contract.py` then runs over it, and shows what is expected of the vectors.
    """

    options: Any  # This is a frozen dataclass, which has at least `min_count` and `threads`.

    def __init__(self, method: str, given: Mapping[str, Any]) -> None:
        """`given` has each option of `train` that the caller set to something other than None."""
        self.method = method
        self.given = given
        self.options = self.resolve()

    @abstractmethod
    def resolve(self) -> Any:
        """Check what was given, and fill in the rest. `take` helps with both."""

    @abstractmethod
    def learn(self, corpus: EncodedCorpus, callback: Callback) -> WordVectors:
        """Vectors for the corpus's vocabulary. `finished` makes them from a matrix."""

    def check_memory(self, words: int) -> None:  # noqa: B027
        """Refuse a vocabulary that is too large. It is called as the vocabulary grows, before anything is learned."""

    def take(self, **defaults: Any) -> dict[str, Any]:
        """The given options over the `defaults`. An option that has no default here is refused."""
        known = {"seed": 0, "threads": None, "min_count": 5} | defaults
        if unused := sorted(self.given.keys() - known.keys()):
            raise OptionError(f"{self.method} does not take {' or '.join(f'`{name}`' for name in unused)}")
        return known | dict(self.given)

    def finished(self, corpus: EncodedCorpus, rows: Rows, **outcome: Any) -> WordVectors:
        """The vectors, with a record of the options and of any `outcome`, such as the history of the loss."""
        hold_signals()
        record = asdict(self.options) | {"method": self.method, "tokens": corpus.tokens, "dim": rows.shape[1]}
        return wrap(VectorData.new(corpus.vocabulary, rows, training=record | outcome))

    def suit(self, least_count: int) -> None:
        """An encoded corpus lacks the words below its own `min_count`, which then becomes the default."""
        if "min_count" not in self.given:
            self.options = replace(self.options, min_count=max(self.options.min_count, least_count))

    def encode(self, source: Source, callback: Callback) -> EncodedCorpus:
        self.check_memory(1)
        return source.encode(self.options.min_count, self.options.threads, self.check_memory, callback)

    def train(self, texts: Texts, callback: Callback) -> WordVectors:
        """Read the texts on this machine, and learn from them."""
        source = texts.open()
        self.suit(source.least_count)
        return self.learn(self.encode(source, callback), callback)
