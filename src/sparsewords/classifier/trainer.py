"""From a prepared data set to a trained classifier."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from sparsewords._core.arrays import Array, Floats
from sparsewords._core.csr import indptr_of
from sparsewords._core.errors import warn
from sparsewords._core.machine import blas_threads
from sparsewords._core.progress import Callback, hold_signals
from sparsewords._core.rows import DenseRows, Rows, SparseRows, block_ranges
from sparsewords.classifier import calibration, examples, layers, pruning
from sparsewords.classifier.dataset import Dataset
from sparsewords.classifier.features import pool_all, sorted_distinct
from sparsewords.classifier.fitting import Fitter
from sparsewords.classifier.model import Choice, ClassifierData
from sparsewords.classifier.network import Network
from sparsewords.classifier.options import ClassifierOptions
from sparsewords.classifier.pair_fitting import PairFitter, blend
from sparsewords.classifier.pairs import PairModel
from sparsewords.classifier.profiles import LabelProfiles
from sparsewords.vectors.data import VectorData

EXAMPLE_CHARACTERS = 1000
MOST_EMPTY_WORDS = 0.05
MOST_DEAD_DIMENSIONS = 0.1
MOST_PRUNING_COST = 0.03  # This is in accuracy on the development rows.


class Trainer:
    def __init__(
        self,
        data: Dataset,
        options: ClassifierOptions,
        random: np.random.Generator,
        dimension_names: list[list[str]] | None,
    ) -> None:
        self._data = data
        self._dimension_names = dimension_names
        self._options = options
        self._random = random
        self._labels = data.labelled.labels
        self._prunes = options.prunes and bool(options.sparsity)
        in_training = replace(options, sparsity=None) if options.prunes else options
        self._network = Network(data.start.vectors, data.start.seen, len(self._labels), in_training, random)
        train = data.examples.take(data.split.train)
        self._fitter = Fitter(self._network, train, random)
        shares = np.bincount(train.labels.indices, minlength=len(self._labels)) / len(train.weights)
        self._prior = self._network.loss.prior(shares)
        self._network.start_at(self._prior)
        # The development rows decide these.
        self._pairs: PairModel | None = None
        self._network_factor = 1.0
        self._choice = None
        if not self._network.loss.is_exclusive:
            self._choice = Choice(np.full(len(shares), 0.5, np.float32), bool(data.examples.labels.sizes.all()))
        self._pair_factors = [0.0, 0.0]
        self._dev_confidences: Floats | None = None
        self._examples: list[dict[str, Any]] = []
        self._record: dict[str, Any] = {"rows": data.labelled.own}

    def _final_vectors(self, rows: Array, threshold: float) -> Rows:
        """Those rows, masked or pruned. The others are left empty."""
        network = self._network
        words, dim = network.vectors.shape
        if self._prunes:
            assert self._options.sparsity
            texts = self._random.permutation(self._data.split.train)[: pruning.TEXTS]
            pooled = self._fitter.pooled(self._data.examples.bags.take(texts), threshold)
            metric = pruning.fisher_metric(network, pooled, self._random)
            blocks = pruning.pruned_blocks(network, metric, self._data.start.signs, self._options.sparsity, rows)
        else:
            blocks = (network.masked(rows[part].astype(np.int32), threshold) for part in block_ranges(len(rows), dim))
        is_unmasked = self._options.mask == "none" and 2 * np.count_nonzero(network.vectors) > network.vectors.size
        if is_unmasked or (self._options.adds and not self._prunes):
            dense = np.zeros((words, dim), np.float32)
            for part, block in zip(block_ranges(len(rows), dim), blocks, strict=True):
                dense[rows[part]] = block
            return DenseRows(dense)
        found = SparseRows.from_blocks(blocks, dim)
        sizes = np.zeros(words, np.int64)
        sizes[rows] = found.row_sizes
        return SparseRows(found.csr._replace(indptr=indptr_of(sizes)), dim)

    def _model(self, vectors: Rows, learned: Array) -> ClassifierData:
        """The classifier as it stands, with no metadata. It has learned from the texts of those numbers."""
        *hidden, (weights, biases) = [
            (weights.copy(), biases.copy()) for weights, biases in self._network.averaged.layers
        ]
        factor = np.float32(self._network_factor)
        own = self._data.examples.labels.take(slice(self._data.labelled.own))
        bags, labels, _ = self._data.examples.take(learned)
        return ClassifierData(
            vectors=VectorData.new(self._data.start.vocabulary, vectors),
            layers=[*hidden, (factor * weights, self._prior + factor * (biases - self._prior))],
            labels=self._labels,
            label_counts=np.bincount(own.indices, minlength=len(self._labels)),
            pooling=self._options.pooling,
            loss=self._options.loss,
            pairs=self._pairs,
            metadata={},
            spelling=self._options.spelling,
            choice=self._choice,
            profiles=LabelProfiles.of(bags, labels, len(self._labels), vectors, self._options.pooling),
            dev_confidences=self._dev_confidences,
            dimension_names=self._dimension_names,
        )

    def _mix(self, evidence: Floats, pair_fitter: PairFitter | None) -> Floats:
        """Weigh the network's evidence on the judged rows against the pair models', and return the mixed logits."""
        split = self._data.split
        judged = self._data.examples.take(split.judged)
        loss = self._network.loss
        factors = [1.0, 0.0, 0.0]
        if pair_fitter:
            fitted = pair_fitter.fit(split.train)
            trials = [pair_fitter.logits(weights, split.judged) for weights in fitted]
            factors, evidence = blend([evidence, *trials], self._prior, judged, loss)
        if self._options.calibrates and len(split.dev):
            scale = calibration.best_scale(evidence, self._prior, judged, loss)
            factors = [scale * factor for factor in factors]
            evidence *= scale
        self._network_factor, *self._pair_factors = factors
        if pair_fitter and any(self._pair_factors):
            self._pairs = pair_fitter.model(fitted, self._pair_factors)
        return np.asarray(self._prior + evidence)

    def _judge(self) -> None:
        """Settle all that depends on the held-out rows, before the network learns from them."""
        split = self._data.split
        judged = self._data.examples.take(split.judged)
        threshold = self._fitter.threshold(self._network.averaged)
        vectors = self._final_vectors(sorted_distinct(self._data.examples.bags.indices), threshold)
        pooled = pool_all(judged.bags, vectors, self._options.pooling)
        logits = layers.forward(self._network.averaged.layers, pooled)[-1]
        if self._prunes and len(split.dev):
            self._check_pruning(judged.accuracy(logits))
        pair_fitter = (
            PairFitter(self._data, self._network.loss, self._prior, self._random) if self._options.pairs else None
        )
        logits = self._mix(logits - self._prior, pair_fitter)
        if len(split.dev):
            self._score(vectors, pooled, logits)
        if pair_fitter and self._pairs:
            self._pairs = pair_fitter.model(pair_fitter.fit(split.shown), self._pair_factors)

    def _score(self, vectors: Rows, pooled: Floats, logits: Floats) -> None:
        """Choose the thresholds, and record how the development rows are answered."""
        split = self._data.split
        if self._choice:
            thresholds = calibration.thresholds(
                self._network.loss.probabilities(logits), self._data.examples.labels.take(split.judged)
            )
            self._choice = self._choice._replace(thresholds=thresholds)
        model = self._model(vectors, split.train)
        answers = model.answer_from(self._data.sequences.take(split.dev), pooled, logits)
        if answers.is_known.any():
            self._dev_confidences = np.sort(answers.confidence[answers.is_known])
        truth = [self._labels_of(row) for row in split.dev]
        self._record["dev"] = asdict(model.score(answers, truth))
        # The last epoch covers these rows too, so only now can they show the mistakes that were counted.
        for at in examples.choose(truth, model.chosen(answers.probabilities), self._options.examples):
            self._examples.append(self._example(split.dev[at]))

    def _check_pruning(self, after: float) -> None:
        rows = len(self._data.split.dev)
        before = self._fitter.history[self._fitter.best_epoch - 1].dev_accuracy or 0.0
        if before - after > max(MOST_PRUNING_COST, 2 / rows**0.5):
            warn(
                f"pruning lowered the network's development accuracy from {before:.1%} to {after:.1%}; "
                "give a lower `sparsity`, or vectors of more dimensions"
            )

    def _check_zeros(self, vectors: Rows) -> None:
        """Zeros are no virtue if they come from deleting words or dimensions."""
        words, dim = vectors.shape
        seen = self._data.start.seen
        empty = float(((vectors.row_sizes[:seen] == 0) & self._network.vectors[:seen].any(axis=1)).mean())
        dead = float((vectors.column_sizes == 0).mean())
        self._record |= {"all_zero_words": float((vectors.row_sizes == 0).mean()), "dead_dimensions": dead}
        if empty > MOST_EMPTY_WORDS or (dead > MOST_DEAD_DIMENSIONS and words > 10 * dim and not self._prunes):
            warn(
                f"the mask deleted {empty:.0%} of the training texts' words and {dead:.0%} of the dimensions outright; "
                "under the preset pruned, every word keeps a few values"
            )

    def _labels_of(self, text: int) -> list[Any]:
        return [self._labels[column] for column in self._data.examples.labels.row(text)[0]]

    def _example(self, row: int) -> dict[str, Any]:
        labels = self._labels_of(row)
        return {
            "text": self._data.labelled.texts[row][:EXAMPLE_CHARACTERS],
            "label": labels if self._choice else labels[0],
        }

    def run(self, callback: Callback) -> ClassifierData:
        options = self._options
        split = self._data.split
        rows = self._data.examples
        network = self._network
        with blas_threads(options.threads):
            self._fitter.fit(rows.take(split.dev) if len(split.dev) else None, callback)
            self._record |= {"best_epoch": self._fitter.best_epoch, "history": list(map(asdict, self._fitter.history))}
            if len(split.judged):
                self._judge()
            if len(split.shown) > len(split.train):
                self._fitter.run_epoch(rows)
            hold_signals()
            network.forget_moments()
            vectors = self._final_vectors(np.arange(len(network.vectors)), self._fitter.threshold(network.averaged))
            model = self._model(vectors, split.shown)
        self._check_zeros(vectors)
        self._record["pair_weights"] = int(self._pairs.weights.row_sizes.sum()) if self._pairs else 0
        if not len(split.dev):
            truth = [self._labels_of(row) for row in split.train]
            self._examples = [self._example(split.train[at]) for at in examples.choose(truth, truth, options.examples)]
        as_lists = {"hidden": list(options.hidden), "mask_start": list(options.mask_start)}  # JSON has no tuples.
        metadata = {
            "tokenizer": model.vectors.metadata["tokenizer"],
            "training": asdict(replace(options, dim=vectors.shape[1])) | self._record | as_lists,
            "examples": self._examples,
        }
        return replace(model, metadata=metadata)
