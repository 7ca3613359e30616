"""A classifier in the native file."""

import numpy as np

from sparsewords._core.arrays import Floats
from sparsewords._core.errors import InputError
from sparsewords._core.rows import SparseRows
from sparsewords.classifier.layers import Layers
from sparsewords.classifier.losses import LOSSES
from sparsewords.classifier.model import Choice, ClassifierData
from sparsewords.classifier.pairs import PairModel
from sparsewords.classifier.profiles import LabelProfiles
from sparsewords.io import container
from sparsewords.io.container import Container
from sparsewords.io.streams import PathLike
from sparsewords.vectors import storage
from sparsewords.vectors.data import VectorData


def write(path: PathLike, model: ClassifierData) -> None:
    tensors = storage.to_tensors(model.vectors) | {"label_counts": model.label_counts}
    for depth, (weights, biases) in enumerate(model.layers):
        tensors |= {f"layers.{depth}.weights": weights, f"layers.{depth}.biases": biases}
    if model.pairs:
        tensors |= {"pairs.keys": model.pairs.keys, "pairs.idf": model.pairs.idf}
        tensors |= container.pack_rows("pairs.weights", model.pairs.weights)
    description: dict[str, object]
    description = {"metadata": model.metadata, "labels": model.labels, "pooling": model.pooling, "loss": model.loss}
    description |= {"spelling": model.spelling, "dimension_names": model.dimension_names}
    if model.choice:
        tensors["thresholds"] = model.choice.thresholds
        description["at_least_one"] = model.choice.at_least_one
    if model.profiles:
        tensors |= {"profiles.centres": model.profiles.centres}
        tensors |= container.pack_rows("profiles.words", model.profiles.words)
    if model.dev_confidences is not None:
        tensors["dev_confidences"] = model.dev_confidences
    container.write(path, "classifier", description, tensors)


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


def _read_choice(file: Container, labels: int) -> Choice:
    return Choice(file.array("thresholds", np.float32, labels), file.field("at_least_one", bool))


def _read_profiles(file: Container, vectors: VectorData, labels: int) -> LabelProfiles | None:
    if "profiles.centres" not in file.tensors:
        return None
    words = file.rows("profiles.words", labels)
    if not isinstance(words, SparseRows) or words.dim != len(vectors.words):
        raise file.damaged("its labels' words are malformed")
    return LabelProfiles(words, file.array("profiles.centres", np.float32, labels, vectors.dim))


def _read_dev_confidences(file: Container) -> Floats | None:
    if "dev_confidences" not in file.tensors:
        return None
    if not len(confidences := file.array("dev_confidences", np.float32, None)):
        raise file.damaged("its development rows are missing")
    return confidences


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


def from_container(file: Container, vectors: VectorData) -> ClassifierData:
    """`vectors` are those that were read from the same file."""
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
    return ClassifierData(
        vectors,
        layers,
        labels,
        label_counts,
        pooling,
        loss,
        pairs,
        metadata,
        spelling=file.description.get("spelling") is True,
        choice=None if LOSSES[loss].is_exclusive else _read_choice(file, len(labels)),
        profiles=_read_profiles(file, vectors, len(labels)),
        dev_confidences=_read_dev_confidences(file),
        dimension_names=_read_dimension_names(file, vectors.dim),
    )
