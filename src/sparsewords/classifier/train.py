"""`train_classifier`: read, split, start, fit, prune, tune on the development rows, and learn from those too."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from sparsewords._core.errors import InputError, OptionError
from sparsewords._core.matrices import Array, Floats, Rows, sorted_distinct
from sparsewords._core.options import ProgressOptions, option, takes
from sparsewords._core.work import Progress, blas_threads, hold_signals
from sparsewords.classifier.classifier import Classifier
from sparsewords.classifier.confidence import (
    MIX_WITH_LETTERS,
    USUAL_MIX,
    Choice,
    Decider,
    LabelProfiles,
    best_scale,
    blend,
    label_thresholds,
)
from sparsewords.classifier.dataset import Dataset, Labelled, LabelledLike, choose_examples, labelled_rows, prepare
from sparsewords.classifier.explain import dimension_names
from sparsewords.classifier.network import Network, PairModel, forward, needs_letters, pool_all
from sparsewords.classifier.options import ClassifierOptions, VectorKind
from sparsewords.classifier.scores import ClassifierScore
from sparsewords.encoders.distil import COMMON_WORDS, distilled
from sparsewords.encoders.files import locate
from sparsewords.text.metadata import Label
from sparsewords.text.tokenizer import Tokenizer
from sparsewords.text.vocabulary import Vocabulary
from sparsewords.vectors.wordvectors import WordVectors, as_vectors, new_vectors

if TYPE_CHECKING:
    from sparsewords.classifier.fitting import Fitter

READABLE_SPARSITY = 0.5  # Vectors with this share of zeros are taken to have dimensions that mean something.
EXAMPLE_CHARACTERS = 1000


@dataclass(frozen=True, kw_only=True)
class FitOptions(ClassifierOptions, ProgressOptions):
    dev: LabelledLike | None = option(None, "Labelled texts to stop early by. Default: a tenth of each label's rows.")
    sample_weight: Iterable[float] | None = option(None, "How much each text counts. A text of weight 0 is left out.")


@takes(FitOptions)
def train_classifier(texts: Iterable[str], labels: Iterable[Any], options: FitOptions) -> Classifier:
    """Train a deep averaging network whose word vectors pass through a learned mask.

    Args:
        texts: The texts to learn from.
        labels: A label for each text, which is a str or a number. With `multi_label`, a list of labels for each
            text, or a matrix or data frame that has a column of 0 and 1 for each label.
    """
    labelled = labelled_rows((texts, labels), options.dev, options.sample_weight, options.multi_label)
    given, options = _given_vectors(labelled, options)
    options.report(Progress("reading"))
    random = np.random.default_rng(options.seed)
    data = prepare(labelled, given, _tokenizer_for(given, options.tokenizer, labelled.texts), options, random)
    options = options.for_size(int(data.examples.bags.sizes[data.split.shown].sum()))
    is_readable = _kind_of(given) == "readable" and options.mask != "none"
    names = dimension_names(given, data.start.vocabulary) if given and is_readable else None
    origin = {"encoder": given.metadata["encoder"]} if given and "encoder" in given.metadata else {}
    del given  # Vectors that were loaded here can be larger than all that training needs.

    from sparsewords.classifier import pruning  # Numba takes most of a second to import.
    from sparsewords.classifier.fitting import Fitter

    split = data.split
    fitter = Fitter(data, options, random)
    tuner = _Tuner(fitter, data, options, random, names)
    # The products are small, so more threads would gain little, and on a busy machine would wait for each other.
    with blas_threads(1):
        fitter.fit(data.examples.take(split.dev) if len(split.dev) else None, options.report)
        if len(split.judged):
            used = sorted_distinct(data.examples.bags.indices)
            accuracy = tuner.tune(pruning.final_vectors(fitter, data, options, used, random))
            if options.masking.prunes and options.sparsity and len(split.dev):
                pruning.check_pruning(fitter, accuracy, len(split.dev))
        if len(split.shown) > len(split.train):
            fitter.run_epoch(data.examples)
        hold_signals()
        fitter.trainee.forget_moments()
        vectors = pruning.final_vectors(fitter, data, options, np.arange(len(data.start.vocabulary)), random)
        network, decider = tuner.parts(vectors, split.shown)

    record = options.record() | {
        "dim": vectors.shape[1],
        "rows": labelled.own,
        "best_epoch": fitter.best_epoch,
        "history": list(map(asdict, fitter.history)),
        "pair_weights": int(network.pairs.weights.row_sizes.sum()) if network.pairs else 0,
    }
    record |= pruning.check_zeros(vectors, fitter.trainee, bool(options.masking.prunes and options.sparsity))
    record |= {"dev": asdict(tuner.score)} if tuner.score else {}
    metadata = network.vectors.metadata | {"training": record, "examples": tuner.examples()} | origin
    return Classifier(network, decider, metadata)


# --- What training starts from.


def private_tokenizer(rule: str | None, texts: Iterable[str]) -> Tokenizer:
    """A classifier is made to be handed on, so no address, link or long number becomes one of its words."""
    tokenizer = Tokenizer(rule or "signs", private=True, verbatim=True)
    tokenizer.learn_spacing(texts)
    return tokenizer


def _kind_of(vectors: WordVectors | None) -> VectorKind:
    if vectors is None:
        return "none"
    return "readable" if vectors.sparsity >= READABLE_SPARSITY else "dense"


def _tokenizer_for(vectors: WordVectors | None, rule: str | None, texts: Iterable[str]) -> Tokenizer:
    theirs = vectors.vocabulary.tokenizer if vectors else None
    rule = rule or ("whitespace" if theirs and theirs.name in ("whitespace", "custom") else None)
    return private_tokenizer(rule, texts).with_phrases(theirs.phrases if theirs else ())


def _given_vectors(labelled: Labelled, asked: FitOptions) -> tuple[WordVectors | None, FitOptions]:
    """The caller's vectors or an encoder's, and the recipe that suits them."""
    if asked.encoder is None:
        given = None if asked.vectors is None else as_vectors(asked.vectors)
        return given, asked.under_preset(_kind_of(given))
    if asked.vectors is not None:
        raise OptionError("give `vectors` or `encoder`, not both")
    options = asked.under_preset("dense")
    tokenizer = private_tokenizer(options.tokenizer, labelled.texts)
    own_texts = labelled.texts[: labelled.own]  # Held-out texts must not add their words, since new texts will not.
    counts = dict(Counter(chain.from_iterable(map(tokenizer, own_texts))).most_common())
    if not counts:
        raise InputError("the training texts have no words")
    own = Vocabulary(counts, np.array(list(counts.values())), tokenizer)
    common_words = min(COMMON_WORDS, options.unseen_words)
    return distilled(locate(asked.encoder), own, common_words, options.threads, options.report), options


# --- What the held-out rows decide, before the network learns from them.


class _Tuner:
    def __init__(
        self,
        fitter: "Fitter",
        data: Dataset,
        options: ClassifierOptions,
        random: np.random.Generator,
        names: list[list[str]] | None,
    ) -> None:
        self._fitter = fitter
        self._data = data
        self._options = options
        self._random = random
        self._dimension_names = names
        self._network_factor = 1.0
        self._pairs: PairModel | None = None
        self._choice = None
        if not fitter.trainee.loss.is_exclusive:
            self._choice = Choice(np.full(len(fitter.prior), 0.5, np.float32), bool(data.examples.labels.sizes.all()))
        self._dev_confidences: Floats | None = None
        self._dev_answers: list[list[Label]] = []
        self.score: ClassifierScore | None = None

    def tune(self, vectors: Rows) -> float:
        """Mix the network with the word pairs, and calibrate. Returns the accuracy of the network alone."""
        from sparsewords.classifier.pairs import PairFitter

        data = self._data
        split = data.split
        prior = self._fitter.prior
        loss = self._fitter.trainee.loss
        judged = data.examples.take(split.judged)
        pooled = pool_all(judged.bags, vectors, self._options.inputs.pooling)
        logits = forward(self._fitter.trainee.averaged.layers, pooled)[-1]
        evidence = logits - prior
        factors = [1.0, 0.0, 0.0]
        if self._options.pairs:
            spelled = data.labelled.texts if needs_letters(data.start.vocabulary) else ()
            pairs = PairFitter(data.sequences, data.examples.labels, split.shown, prior, loss.is_exclusive, spelled)
            fit_pairs = partial(
                pairs.fit, text_weights=data.labelled.weights, importance=data.examples.weights, random=self._random
            )
            fitted = fit_pairs(split.train)
            trials = [pairs.logits(weights, split.judged) for weights in fitted]
            factors, evidence = blend(
                [evidence, *trials], MIX_WITH_LETTERS if spelled else USUAL_MIX, prior, judged, loss
            )
            del fitted
        if self._options.course.calibrates and len(split.dev):
            scale = best_scale(evidence, prior, judged, loss)
            factors = [scale * factor for factor in factors]
            evidence *= scale
        self._network_factor, *pair_factors = factors
        if len(split.dev):
            self._answer_dev_rows(vectors, pooled, prior + evidence)
        if any(pair_factors):
            self._pairs = pairs.model(fit_pairs(split.shown), pair_factors)
        return judged.accuracy(logits)

    def _answer_dev_rows(self, vectors: Rows, pooled: Floats, logits: Floats) -> None:
        """Choose the labels' thresholds, and record the answers."""
        data = self._data
        dev = data.split.dev
        if self._choice:
            probabilities = self._fitter.trainee.loss.probabilities(logits)
            thresholds = label_thresholds(probabilities, data.examples.labels.take(dev))
            self._choice = self._choice._replace(thresholds=thresholds)
        network, decider = self.parts(vectors, data.split.train)
        answers = decider.answer_from(network, data.sequences.take(dev), pooled, logits)
        if answers.is_known.any():
            self._dev_confidences = np.sort(answers.confidence[answers.is_known])
        self.score = decider.score(answers, list(map(data.labelled.labels_of, dev)))
        self._dev_answers = decider.chosen(answers.probabilities)

    def parts(self, vectors: Rows, learned: Array) -> tuple[Network, Decider]:
        """The classifier as it stands, which has learned from the texts of those numbers."""
        data = self._data
        options = self._options
        prior = self._fitter.prior
        factor = np.float32(self._network_factor)
        *hidden, (weights, biases) = [(own.copy(), bias.copy()) for own, bias in self._fitter.trainee.averaged.layers]
        network = Network(
            new_vectors(data.start.vocabulary, vectors),
            [*hidden, (factor * weights, prior + factor * (biases - prior))],
            options.inputs.pooling,
            options.loss,
            self._pairs,
            options.inputs.spelling,
            self._dimension_names,
        )
        counts = np.bincount(data.examples.labels.take(slice(data.labelled.own)).indices, minlength=len(prior))
        bags, labels, _ = data.examples.take(learned)
        profiles = LabelProfiles.of(bags, labels, len(prior), vectors, options.inputs.pooling)
        return network, Decider(data.labelled.labels, counts, self._choice, profiles, self._dev_confidences)

    def examples(self) -> list[dict[str, Any]]:
        """The texts that the model keeps. They show the mistakes that were counted, if there are development rows."""
        labelled = self._data.labelled
        rows = self._data.split.dev if self._dev_answers else self._data.split.train
        truth = list(map(labelled.labels_of, rows))
        return [
            {
                "text": labelled.texts[rows[at]][:EXAMPLE_CHARACTERS],
                "label": truth[at] if self._choice else truth[at][0],
            }
            for at in choose_examples(truth, self._dev_answers or truth, self._options.examples)
        ]
