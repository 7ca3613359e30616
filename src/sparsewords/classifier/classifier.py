"""`Classifier`, and its native file."""

from collections.abc import Iterable
from difflib import SequenceMatcher
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from sparsewords._core.display import Results
from sparsewords._core.errors import InputError, listing, plural, warn
from sparsewords._core.matrices import Array, Floats, SparseRows, unit
from sparsewords._core.options import check_whole
from sparsewords.classifier.choosing import (
    MOST_CANDIDATES,
    ClassifierComparison,
    Suggestion,
    compare_answers,
    doubts,
    most_telling,
)
from sparsewords.classifier.confidence import Choice, Decider, LabelProfiles
from sparsewords.classifier.dataset import checked, digest_of, respelled
from sparsewords.classifier.explain import TextExplanation, TopWords, explain_text
from sparsewords.classifier.network import LOSSES, Layers, Network, PairModel, pool_all, to_bags
from sparsewords.classifier.scores import ClassifierScore
from sparsewords.classifier.teaching import centred
from sparsewords.io import container
from sparsewords.io.container import Container, Contents, NativeModel
from sparsewords.io.documents import as_texts
from sparsewords.io.outputs import check_kind
from sparsewords.io.streams import PathLike
from sparsewords.text.metadata import Label
from sparsewords.text.vocabulary import Scored
from sparsewords.vectors.wordvectors import WordVectors, section, to_tensors, vectors_in


def _warn_of(is_odd: Array, cause: str, outcome: str) -> None:
    if len(rows := np.flatnonzero(is_odd)):
        warn(f"{plural(len(rows), 'text')} had {cause} (the first is at index {rows[0]}), and {outcome}")


class Classifier(NativeModel):
    """A text classifier that explains its answers. `train_classifier` and `load_classifier` make one.

    Its `metadata` records how it was trained.
    """

    def __init__(self, network: Network, decider: Decider, metadata: dict[str, Any]) -> None:
        self.network = network
        self.decider = decider
        self.metadata = metadata

    def __reduce__(self) -> tuple[Any, ...]:
        return classifier_from_bytes, (container.to_bytes(_contents(self, self.vectors.metadata)), self.metadata)

    def __repr__(self) -> str:
        return f"<Classifier: {len(self.labels):,} labels, {len(self.vectors):,} words, {self.sparsity:.1%} zeros>"

    @property
    def labels(self) -> list[Label]:
        """The labels, in the order of the columns of `predict_proba`."""
        return self.decider.labels

    @property
    def vectors(self) -> WordVectors:
        """The masked word vectors. Their counts come from the training texts, and are zero for other words."""
        return self.network.vectors

    @property
    def sparsity(self) -> float:
        """The share of zeros in the masked vectors of the words seen in training."""
        return 1 - float(self.vectors.rows.row_sizes[self.network.word_counts > 0].mean()) / self.vectors.dim

    @property
    def token_sparsity(self) -> float:
        """The share of zeros when each word counts as often as training showed it."""
        share = self.vectors.token_sparsity
        assert share is not None  # A classifier always has counts.
        return share

    @property
    def multi_label(self) -> bool:
        """Whether a text may get several labels."""
        return self.decider.choice is not None

    def predict_proba(self, texts: Iterable[str]) -> Floats:
        """A row of probabilities for each of the `texts`. One with no known word gets the labels' shares."""
        probabilities, is_known, _ = self.decider.probabilities(self.network, as_texts(texts))
        _warn_of(~is_known, "no known word", "got what is known before any word")
        return probabilities

    def predict(
        self, texts: Iterable[str], *, abstain: float | None = None, accuracy: float | None = None
    ) -> list[Any]:
        """A label for each of the `texts`, or for a multi-label classifier a list of labels, the likeliest first.

        None stands for no answer, and a text with no known word always gets it. With either option, so does a text
        that has no word of the training texts, or too low a confidence.

        Args:
            abstain: The share of the development rows whose confidence is too low.
            accuracy: In place of that, the accuracy that the answered development rows must reach.
        """
        if abstention := self.decider.abstention(abstain, accuracy):
            probabilities, confidence, _, is_familiar = self.decider.answer(self.network, as_texts(texts))
            return self._answers(probabilities, is_familiar & (confidence >= abstention.confidence))
        probabilities, is_known, is_familiar = self.decider.probabilities(self.network, as_texts(texts))
        _warn_of(~is_known, "no known word", "got None")
        _warn_of(is_known & ~is_familiar, "no word of the training texts", "may fit no label")
        return self._answers(probabilities, is_known)

    def _answers(self, probabilities: Floats, is_answered: Array) -> list[Any]:
        chosen = [own if self.multi_label else own[0] for own in self.decider.chosen(probabilities)]
        return [own if answered else None for own, answered in zip(chosen, is_answered.tolist(), strict=True)]

    def confidence(self, texts: Iterable[str]) -> Floats:
        """A number from 0 to 1 for each of the `texts`, which is low if the answer is in doubt or no label fits.

        It serves to rank texts, and is no probability.
        """
        return self.decider.answer(self.network, as_texts(texts)).confidence

    def test(self, texts: Iterable[str], labels: Iterable[Any]) -> ClassifierScore:
        """How well it predicts the `labels` of the `texts`: accuracy, F1, confusions, calibration and coverage."""
        texts, truth = checked((texts, labels), self.multi_label)
        truth = respelled(truth, self.labels)
        if strangers := sorted(map(str, set(chain.from_iterable(truth)) - set(self.labels))):
            warn(f"training never showed the labels {listing(strangers)}, so their rows count as wrong")
        return self.decider.score(self.decider.answer(self.network, texts), truth)

    def compare(self, new: "Classifier", texts: Iterable[str], labels: Iterable[Any]) -> ClassifierComparison:
        """What a `new` classifier mends and breaks among `texts` with these `labels`, which neither has seen."""
        if new.multi_label != self.multi_label:
            raise InputError("only one of the two classifiers gives several labels to a text")
        texts, truth = checked((texts, labels), self.multi_label)
        if digest_of(texts) in (section(each.metadata, "training").get("texts_digest") for each in (self, new)):
            raise InputError(
                "one of the classifiers was trained on these texts; compare them on texts that neither has seen"
            )
        truth = respelled(truth, [*self.labels, *new.labels])
        answers = (each._answers(*each.decider.probabilities(each.network, texts)[:2]) for each in (self, new))  # noqa: SLF001
        return compare_answers(truth if self.multi_label else [own[0] for own in truth], *answers)

    def suggest(self, texts: Iterable[str], *, topn: int = 100) -> list[Suggestion]:
        """The `topn` of the `texts` that are most worth labelling next: doubtful, typical, and unlike each other."""
        texts = as_texts(texts)
        check_whole("topn", topn, 1, MOST_CANDIDATES)
        probabilities, is_known, _ = self.decider.probabilities(self.network, texts)
        doubt = doubts(probabilities, not self.multi_label)
        firsts = {tuple(self.vectors.vocabulary.tokens(texts[row])): row for row in reversed(range(len(texts)))}
        rows = np.array(sorted(row for tokens, row in firsts.items() if tokens), np.int64)
        rows = rows[np.argsort(-doubt[rows], kind="stable")[:MOST_CANDIDATES]]
        if not len(rows):
            raise InputError("there is no text to choose from")
        bags = to_bags(self.network.sequences([texts[row] for row in rows]), self.network.pooling)
        pooled = centred(pool_all(bags, self.vectors.rows, self.network.pooling))
        chosen = rows[most_telling(np.hstack([pooled, unit(np.sqrt(probabilities[rows]))]), doubt[rows], topn)]
        guesses = self._answers(probabilities[chosen], is_known[chosen])
        return Results(map(Suggestion, chosen.tolist(), guesses, doubt[chosen].tolist()))

    def _number_of(self, label: Label) -> int:
        if label not in self.labels:
            names = sorted(map(str, self.labels), key=lambda name: -SequenceMatcher(None, str(label), name).ratio())
            raise InputError(f"there is no label {label!r}; the labels are {listing(names)}")
        return self.labels.index(label)

    def explain(self, text: str, *, label: Label | None = None, against: Label | None = None) -> TextExplanation:
        """How much each word of a `text` speaks for the likeliest label, or for `label`, and how much against it.

        With `against`, it answers why the text got this label and not that one. A text with no known word
        gets no label.
        """
        [probabilities], [is_known], _ = self.decider.probabilities(self.network, as_texts([text]))
        if not is_known and label is None:
            return TextExplanation(text, None, 0.0, 0.0, [], list(dict.fromkeys(self.vectors.vocabulary.tokens(text))))
        rival = None if against is None else self._number_of(against)
        likeliest = next(int(number) for number in np.argsort(-probabilities, kind="stable") if number != rival)
        number = likeliest if label is None else self._number_of(label)
        if number == rival:
            raise InputError(f"`label` and `against` are both {label!r}; give two different labels")
        [read] = self.decider.as_read(self.network, [text])
        return explain_text(self.network, self.labels, read, number, float(probabilities[number]), rival)

    @cached_property
    def _top_words(self) -> TopWords:
        return TopWords(self.network, self.decider)

    def top_words(self, label: Label | None = None, *, topn: int = 10) -> list[Scored]:
        """The `topn` words of a `label`'s texts that speak most for it; with none, those that the mask keeps most."""
        if label is None:
            return self._top_words.longest(topn)
        return self._top_words.of_label(self._number_of(label), topn)

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write it to one file at `path`. Only a classifier is replaced, unless `force` is given."""
        check_kind(path, "classifier", force)
        container.write(path, _contents(self, self.metadata))


# --- The native file.


def _contents(classifier: Classifier, metadata: dict[str, Any]) -> Contents:
    network = classifier.network
    decider = classifier.decider
    tensors = to_tensors(network.vectors) | {"label_counts": decider.label_counts}
    for depth, (weights, biases) in enumerate(network.layers):
        tensors |= {f"layers.{depth}.weights": weights, f"layers.{depth}.biases": biases}
    if network.pairs:
        tensors |= {"pairs.keys": network.pairs.keys, "pairs.idf": network.pairs.idf}
        tensors |= container.pack_rows("pairs.weights", network.pairs.weights)
    description: dict[str, object]
    description = {"metadata": metadata, "labels": decider.labels, "pooling": network.pooling, "loss": network.loss}
    description |= {"spelling": network.spelling, "dimension_names": network.dimension_names}
    if decider.choice:
        tensors["thresholds"] = decider.choice.thresholds
        description["at_least_one"] = decider.choice.at_least_one
    if decider.profiles:
        tensors |= {"profiles.centres": decider.profiles.centres}
        tensors |= container.pack_rows("profiles.words", decider.profiles.words)
    if decider.dev_confidences is not None:
        tensors["dev_confidences"] = decider.dev_confidences
    if decider.dev_right is not None:
        tensors["dev_right"] = decider.dev_right
    return Contents("classifier", description, tensors)


def _read_pairs(file: Container, labels: int) -> PairModel | None:
    if "pairs.keys" not in file.tensors:
        return None
    keys = file.array("pairs.keys", np.int64, None)
    pairs = PairModel(keys, file.array("pairs.idf", np.float32, len(keys)), file.rows("pairs.weights", len(keys)))
    if not len(keys) or (keys[1:] <= keys[:-1]).any() or pairs.idf.min() <= 0 or pairs.weights.shape[1] != labels:
        raise file.damaged("its word pairs are malformed")
    return pairs


def _read_layers(file: Container, width: int, labels: int) -> Layers:
    layers: list[tuple[Floats, Floats]] = []
    while f"layers.{len(layers)}.weights" in file.tensors:
        weights = file.array(f"layers.{len(layers)}.weights", np.float32, width, None)
        width = weights.shape[1]
        layers.append((weights, file.array(f"layers.{len(layers)}.biases", np.float32, width)))
    if not layers or width != labels:
        raise file.damaged("its layers do not fit its labels")
    return layers


def _read_profiles(file: Container, vectors: WordVectors, labels: int) -> LabelProfiles | None:
    if "profiles.centres" not in file.tensors:
        return None
    words = file.rows("profiles.words", labels)
    if not isinstance(words, SparseRows) or words.dim != len(vectors.words):
        raise file.damaged("its labels' words are malformed")
    return LabelProfiles(words, file.array("profiles.centres", np.float32, labels, vectors.dim))


def _read_dev_record(file: Container) -> tuple[Floats | None, Array | None]:
    if "dev_confidences" not in file.tensors:
        return None, None
    if not len(confidences := file.array("dev_confidences", np.float32, None)):
        raise file.damaged("its development rows are missing")
    return confidences, file.array("dev_right", np.uint8, len(confidences)) if "dev_right" in file.tensors else None


def _read_dimension_names(file: Container, dim: int) -> list[list[str]] | None:
    if file.description.get("dimension_names") is None:
        return None
    names = file.field("dimension_names", list)
    if len(names) != dim or not all(isinstance(ends, list) and list(map(type, ends)) == [str, str] for ends in names):
        raise file.damaged("its dimensions' names are malformed")
    return names


def _is_example(example: object) -> bool:
    if not isinstance(example, dict):
        return False
    answer = example.get("answer")
    is_answer = isinstance(answer, dict) and all(
        isinstance(answer.get(key), list) for key in ("labels", "words", "reasons")
    )
    return isinstance(example.get("text"), str) and "label" in example and (answer is None or is_answer)


def classifier_in(file: Container) -> Classifier:
    vectors = vectors_in(file)
    labels = file.field("labels", list)
    if not all(isinstance(label, str | int | float) for label in labels) or len(set(labels)) < max(2, len(labels)):
        raise file.damaged("its labels are malformed")
    label_counts = file.array("label_counts", np.int64, len(labels))
    for counts in (label_counts, file.array("counts", np.int64, len(vectors.words))):
        if counts.min() < 0 or not counts.any():
            raise file.damaged("its counts are out of range")
    pooling = file.field("pooling", str)
    if pooling not in ("mean", "root"):
        raise file.damaged("its pooling is unknown")
    loss = str(file.description.get("loss", "softmax"))  # A file that names none has this one.
    if loss not in LOSSES:
        raise InputError(f"{file.name}: its loss, {loss!r}, comes from a newer sparsewords; upgrade to open it")
    metadata = file.field("metadata", dict)
    examples = metadata.get("examples", [])
    if not isinstance(examples, list) or not all(map(_is_example, examples)):
        raise file.damaged("its examples are malformed")
    layers = _read_layers(file, vectors.dim, len(labels))
    pairs = _read_pairs(file, len(labels))
    spelling = file.description.get("spelling") is True
    network = Network(vectors, layers, pooling, loss, pairs, spelling, _read_dimension_names(file, vectors.dim))
    choice = None
    if not LOSSES[loss].is_exclusive:
        choice = Choice(file.array("thresholds", np.float32, len(labels)), file.field("at_least_one", bool))
    profiles = _read_profiles(file, vectors, len(labels))
    return Classifier(network, Decider(labels, label_counts, choice, profiles, *_read_dev_record(file)), metadata)


def classifier_from_bytes(data: bytes, metadata: dict[str, Any]) -> Classifier:
    """Pickles name this function, so it must keep its name and its module."""
    classifier = classifier_in(container.from_bytes(data, "classifier"))
    classifier.metadata = metadata
    return classifier


def load_classifier(path: PathLike) -> Classifier:
    """Open the file at `path`, which `Classifier.save` wrote."""
    return classifier_in(container.load(path, "classifier"))
