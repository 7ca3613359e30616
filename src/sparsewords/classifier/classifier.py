"""A trained classifier. Nothing here needs Numba or SciPy."""

import string
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from sparsewords._core.arrays import Array, Floats, Ints
from sparsewords._core.errors import InputError, listing, plural, warn
from sparsewords._core.rows import blocks
from sparsewords.classifier import layers
from sparsewords.classifier.explanation import TextExplanation, path_gradients
from sparsewords.classifier.features import Bags, pooling_weights
from sparsewords.classifier.pairs import PairModel
from sparsewords.classifier.scores import ClassifierScore, Label, score_predictions
from sparsewords.io import container
from sparsewords.io.streams import PathLike, one_stream
from sparsewords.text.corpus import as_texts
from sparsewords.text.labels import label_key
from sparsewords.vectors import storage
from sparsewords.vectors.ranking import Scored, ranked
from sparsewords.vectors.wordvectors import WordVectors

POOLED_TOGETHER = 64  # texts


class Classifier:
    """Made by `train_classifier` or `load_classifier`.

    `labels` gives the order of `predict_proba`'s columns. `vectors` are the masked word vectors; their `counts` are
    from the training texts, and are zero for words that those never showed.
    """

    def __init__(
        self,
        vectors: WordVectors,
        network: layers.Layers,
        labels: Sequence[Label],
        label_counts: Ints,
        pooling: str,
        pairs: PairModel | None,
        metadata: dict[str, Any],
    ) -> None:
        self.vectors, self.labels, self.metadata = vectors, list(labels), metadata
        self._layers, self._label_counts, self._pooling, self._pairs = network, label_counts, pooling, pairs

    def __repr__(self) -> str:
        return f"<Classifier: {len(self.labels):,} labels, {len(self.vectors):,} words, {self.sparsity:.1%} zeros>"

    @property
    def _counts(self) -> Ints:
        assert self.vectors.counts is not None
        return self.vectors.counts

    @property
    def sparsity(self) -> float:
        """The share of zeros in the masked vectors of the words seen in training."""
        return 1 - float(self.vectors._rows.row_sizes[self._counts > 0].mean()) / self.vectors.dim

    @property
    def token_sparsity(self) -> float:
        """The same, with each word weighted by how often training showed it."""
        return 1 - float(np.average(self.vectors._rows.row_sizes, weights=self._counts)) / self.vectors.dim

    @property
    def _columns(self) -> list[str | None]:
        """The text and label columns that the command trained it from."""
        names = map(storage.section(self.metadata, "columns").get, ("text", "label"))
        return [name if isinstance(name, str) else None for name in names]

    @cached_property
    def _punctuation(self) -> list[int]:
        """Rows that help to label a text, but are no ground for labelling one that has nothing else."""
        return [
            self.vectors.vocabulary.rows[sign] for sign in string.punctuation if sign in self.vectors.vocabulary.rows
        ]

    def _sequences(self, texts: Sequence[str]) -> Bags:
        return Bags.of(list(map(self.vectors.vocabulary.tokens, texts)), self.vectors.vocabulary.rows)

    def _pool(self, bags: Bags) -> Floats:
        rows, columns = np.unique(bags.rows, return_inverse=True)
        count = len(bags.sizes)
        uses = np.bincount(bags.owners() * len(rows) + columns, minlength=count * len(rows)).reshape(count, len(rows))
        return np.asarray(
            uses.astype(np.float32)
            @ self.vectors._rows.take(rows)
            * pooling_weights(bags.sizes, self._pooling)[:, None]
        )

    def _answer(self, texts: Sequence[str]) -> tuple[Floats, Ints]:
        """Probabilities, and the number of known words. With none, the probabilities are the labels' shares."""
        chances, known = np.zeros((len(texts), len(self.labels)), np.float32), np.zeros(len(texts), np.int64)
        for start in range(0, len(texts), POOLED_TOGETHER):
            part = slice(start, start + POOLED_TOGETHER)
            sequences = self._sequences(texts[part])
            bags = sequences.pooled(self._pooling)
            logits = layers.forward(self._layers, self._pool(bags))[-1]
            if self._pairs:
                logits += self._pairs.logits(sequences)
            chances[part] = layers.softmax(logits)
            known[part] = np.bincount(bags.owners()[~np.isin(bags.rows, self._punctuation)], minlength=len(logits))
        chances[known == 0] = self._label_counts / self._label_counts.sum()
        return chances, known

    def predict_proba(self, texts: Iterable[str]) -> Floats:
        """A row of probabilities for each text. A text with no known word gets the labels' shares, with a warning."""
        chances, known = self._answer(as_texts(texts))
        if len(unknown := np.flatnonzero(known == 0)):
            warn(
                f"{plural(len(unknown), 'text')} had no known word (the first is at index {unknown[0]}), "
                "and got the commonest label"
            )
        return chances

    def predict(self, texts: Iterable[str]) -> list[Label]:
        """A label for each text."""
        return [self.labels[number] for number in self.predict_proba(texts).argmax(axis=1).tolist()]

    def test(self, texts: Iterable[str], labels: Iterable[Label]) -> ClassifierScore:
        """Accuracy, macro-F1, figures for each label, and confusions."""
        texts, truth = as_texts(texts), as_labels(labels)
        if not texts or len(texts) != len(truth):
            raise InputError(f"there are {plural(len(texts), 'text')} and {plural(len(truth), 'label')}")
        truth = respelled(truth, self.labels)
        if strangers := sorted(map(str, set(truth) - set(self.labels))):
            warn(f"training never showed the labels {listing(strangers)}, so their rows count as wrong")
        chances, known = self._answer(texts)
        return score_predictions(truth, [self.labels[n] for n in chances.argmax(axis=1)], int((known == 0).sum()))

    def _number_of(self, label: Label) -> int:
        if label not in self.labels:
            raise InputError(f"there is no label {label!r}; the labels are {listing(list(map(str, self.labels)))}")
        return self.labels.index(label)

    def explain(self, text: str, *, label: Label | None = None) -> TextExplanation:
        """Each word's signed contribution to the predicted label, or to `label`, by integrated gradients."""
        chances = self.predict_proba([text])[0]
        number = int(chances.argmax()) if label is None else self._number_of(label)
        sequence = self._sequences([text])
        rows, uses = np.unique(sequence.pooled(self._pooling).rows, return_counts=True)
        parts = (
            self.vectors._rows.take(rows)
            * (uses * pooling_weights(uses.sum(), self._pooling)).astype(np.float32)[:, None]
        )
        added = self._pairs.logits(sequence)[0] if self._pairs else np.zeros(len(self.labels), np.float32)
        at_pooled, at_logits, baseline = path_gradients(self._layers, parts.sum(axis=0), added, number)
        worth = parts @ at_pooled
        if self._pairs:  # each word of a pair gets half
            terms, term_parts = self._pairs.parts(sequence)
            for words in self._pairs.words_of(terms.columns):
                np.add.at(worth, np.searchsorted(rows, words), term_parts @ at_logits / 2)
        contributions = ranked([self.vectors.words[row] for row in rows], worth, max(1, len(rows)))
        unknown = [
            word
            for word in dict.fromkeys(self.vectors.vocabulary.tokens(text))
            if word not in self.vectors.vocabulary.rows
        ]
        return TextExplanation(text, self.labels[number], float(chances[number]), baseline, contributions, unknown)

    def _ranked_seen(self, scores: Array, topn: int) -> list[Scored]:
        """Among the words that training showed a few times, unless it showed too few."""
        least = 5 if (self._counts >= 5).sum() >= 10 * topn else 1
        return ranked(self.vectors.words, np.where((self._counts >= least) & (scores > 0), scores, -np.inf), topn)

    def top_words(self, label: Label | None = None, *, topn: int = 10) -> list[Scored]:
        """The words that the mask keeps most, by L1 norm; or those that alone speak most for `label`."""
        if label is None:
            return self._ranked_seen(
                np.concatenate([np.abs(block).sum(axis=1) for block in blocks(self.vectors._rows)]), topn
            )
        return self._ranked_seen(self._solo_logits[:, self._number_of(label)], topn)

    @cached_property
    def _solo_logits(self) -> Floats:
        """How far each word, weighted as one of sixteen, raises each label's logit above the mean of all."""
        weight, empty = pooling_weights(np.array(16), self._pooling), np.zeros((1, self.vectors.dim), np.float32)
        logits = np.concatenate(
            [layers.forward(self._layers, weight * block)[-1] for block in blocks(self.vectors._rows)]
        )
        logits -= layers.forward(self._layers, empty)[-1]
        if self._pairs:
            logits += weight * self._pairs.logits(
                Bags(np.arange(len(logits), dtype=np.int32), np.arange(len(logits) + 1))
            )
        return np.asarray(logits - logits.mean(axis=1, keepdims=True))

    def save(self, path: PathLike) -> None:
        """Write one safetensors file, atomically. Of the masked vectors it holds only the non-zeros."""
        tensors = storage.to_tensors(self.vectors._stored()) | {"label_counts": self._label_counts}
        for depth, (weights, biases) in enumerate(self._layers):
            tensors |= {f"layers.{depth}.weights": weights, f"layers.{depth}.biases": biases}
        if self._pairs:
            tensors |= {"pairs.keys": self._pairs.keys, "pairs.idf": self._pairs.idf}
            tensors |= container.pack_rows("pairs.weights", self._pairs.weights)
        description = {"metadata": self.metadata, "labels": self.labels, "pooling": self._pooling}
        container.write(path, "classifier", description, tensors)


def as_labels(labels: Iterable[Any]) -> list[Label]:
    checked = [label.item() if isinstance(label, np.generic) else label for label in labels]
    for number, label in enumerate(checked, 1):
        if not isinstance(label, str | int | float) or (isinstance(label, float) and not np.isfinite(label)):
            raise InputError(f"label {number} is {label!r:.40}; a label is a str or a finite number")
    return checked


def respelled(labels: Iterable[Label], known: Sequence[Label]) -> list[Label]:
    """Each label as `known` spells it. A file's labels are text, and one export writes 1 where another writes 1.0."""
    spellings = {label_key(label): label for label in known} | {str(label): label for label in known}
    return [spellings.get(str(label), spellings.get(label_key(label), label)) for label in labels]


def _read_pairs(file: container.Container, labels: int) -> PairModel | None:
    if "pairs.keys" not in file.tensors:
        return None
    keys = file.array("pairs.keys", np.int64, None)
    pairs = PairModel(keys, file.array("pairs.idf", np.float32, len(keys)), file.rows("pairs.weights", len(keys)))
    if not len(keys) or (keys[1:] <= keys[:-1]).any() or pairs.idf.min() <= 0 or pairs.weights.shape[1] != labels:
        raise file.damaged("its word pairs are malformed")
    return pairs


def from_container(file: container.Container) -> Classifier:
    stored, labels, pooling = storage.from_container(file), file.field("labels", list), file.field("pooling", str)
    if not all(isinstance(label, str | int | float) for label in labels) or len(set(labels)) < max(2, len(labels)):
        raise file.damaged("its labels are malformed")
    network: list[tuple[Floats, Floats]] = []
    width = stored.rows.shape[1]
    while (name := f"layers.{len(network)}") + ".weights" in file.tensors:
        weights = file.array(f"{name}.weights", np.float32, width, None)
        width = weights.shape[1]
        network.append((weights, file.array(f"{name}.biases", np.float32, width)))
    label_counts, counts = (
        file.array("label_counts", np.int64, len(labels)),
        file.array("counts", np.int64, len(stored.words)),
    )
    if (
        not network
        or width != len(labels)
        or pooling not in ("mean", "root")
        or not all(n.min() >= 0 < n.max() for n in (counts, label_counts))
    ):
        raise file.damaged("its layers do not fit its labels")
    metadata = file.field("metadata", dict)
    examples = metadata.get("examples", [])
    if not isinstance(examples, list) or not all(
        isinstance(e, dict) and isinstance(e.get("text"), str) and "label" in e for e in examples
    ):
        raise file.damaged("its examples are malformed")
    vectors = WordVectors(stored.words, stored.rows, counts=counts, metadata=stored.metadata)
    return Classifier(vectors, network, labels, label_counts, pooling, _read_pairs(file, len(labels)), metadata)


def load_classifier(path: PathLike) -> Classifier:
    """Open a file that `Classifier.save` wrote."""
    with one_stream(path) as stream:
        return from_container(container.read(stream, "classifier"))


def load_either(path: PathLike, limit: int | None = None, encoding: str | None = None) -> Classifier | storage.Stored:
    """A classifier, whole; or the vectors of any other file."""
    opened = storage.open_any(path, limit, encoding)
    if isinstance(opened, storage.Stored):
        return opened
    return (
        from_container(opened)
        if opened.kind == "classifier"
        else storage.first_words(storage.from_container(opened), limit)
    )
