"""`train_classifier`: read, split, start, fit, prune, tune on the development rows, and learn from those too."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from sparsewords._core.display import plain
from sparsewords._core.errors import InputError, OptionError, plural, warn
from sparsewords._core.matrices import Array, Csr, Floats, Rows, sorted_distinct, stack
from sparsewords._core.options import ProgressOptions, option, takes
from sparsewords._core.work import Progress, blas_threads, hold_signals
from sparsewords.classifier import teaching
from sparsewords.classifier.classifier import Classifier, load_classifier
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
from sparsewords.classifier.dataset import (
    Dataset,
    Examples,
    Labelled,
    LabelledLike,
    choose_examples,
    digest_of,
    first_copies,
    labelled_rows,
    new_dev_rows,
    prepare,
)
from sparsewords.classifier.explain import dimension_names
from sparsewords.classifier.network import Network, PairModel, forward, needs_letters, pool_all
from sparsewords.classifier.options import ClassifierOptions, VectorKind
from sparsewords.classifier.scores import ClassifierScore
from sparsewords.encoders.distil import COMMON_WORDS, distilled
from sparsewords.encoders.encoder import Encoder
from sparsewords.encoders.files import locate
from sparsewords.io.documents import as_texts
from sparsewords.io.streams import PathLike
from sparsewords.text.metadata import Label
from sparsewords.text.tokenizer import Tokenizer
from sparsewords.text.vocabulary import Vocabulary
from sparsewords.vectors.wordvectors import WordVectors, as_vectors, new_vectors, section

if TYPE_CHECKING:
    from sparsewords.classifier.fitting import Fitter

READABLE_SPARSITY = 0.5  # Vectors with this share of zeros are taken to have dimensions that mean something.
EXAMPLE_CHARACTERS = 1000


@dataclass(frozen=True, kw_only=True)
class FitOptions(ClassifierOptions, ProgressOptions):
    dev: LabelledLike | None = option(None, "Labelled texts to stop early by. Default: a tenth of each label's rows.")
    sample_weight: Iterable[float] | None = option(None, "How much each text counts. A text of weight 0 is left out.")
    unlabelled: Iterable[str] = option(
        (), "More texts to learn from, whose labels are guessed: best with an `encoder`."
    )
    start: Classifier | PathLike | None = option(
        None,
        "A classifier to go on from. Its answers stay unless the rows speak against them, and new labels are added.",
    )


@takes(FitOptions)
def train_classifier(texts: Iterable[str], labels: Iterable[Any], options: FitOptions) -> Classifier:
    """Train a deep averaging network whose word vectors pass through a learned mask.

    Args:
        texts: The texts to learn from.
        labels: A label for each text, which is a str or a number. With `multi_label`, a list of labels for each
            text, or a matrix or data frame that has a column of 0 and 1 for each label.
    """
    options = replace(options, unlabelled=[text for text in as_texts(options.unlabelled) if text.strip()])
    if options.start is not None:
        return _from_start((texts, labels), options)
    labelled = labelled_rows((texts, labels), options.dev, options.sample_weight, options.multi_label)
    asked = options = replace(options, unlabelled=_worth_learning(list(options.unlabelled), labelled.own, options))
    given, options = _given_vectors(labelled, options)
    options.report(Progress("reading"))
    random = np.random.default_rng(options.seed)
    teach = partial(_with_guesses, given, asked) if options.unlabelled else None
    data = prepare(labelled, given, _tokenizer_for(given, options.tokenizer, labelled.texts), options, random, teach)
    options = options.for_size(int(data.examples.bags.sizes[data.split.shown].sum()))
    is_readable = _kind_of(given) == "readable" and options.mask != "none"
    names = dimension_names(given, data.start.vocabulary) if given and is_readable else None
    origin = {"encoder": given.metadata["encoder"]} if given and "encoder" in given.metadata else {}
    del given, teach  # Vectors that were loaded here can be larger than all that training needs.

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
        "texts_digest": digest_of(labelled.texts[: labelled.own]),
        "guessed_rows": len(data.labelled.texts) - len(labelled.texts),
        "best_epoch": fitter.best_epoch,
        "history": list(map(asdict, fitter.history)),
        "pair_weights": int(network.pairs.weights.row_sizes.sum()) if network.pairs else 0,
    }
    record |= pruning.check_zeros(vectors, fitter.trainee, bool(options.masking.prunes and options.sparsity))
    record |= {"dev": plain(tuner.score)} if tuner.score else {}
    metadata = network.vectors.metadata | {"training": record, "examples": tuner.examples()} | origin
    return Classifier(network, decider, metadata)


def _from_start(data: LabelledLike, options: FitOptions) -> Classifier:
    from sparsewords.classifier.retraining import retrained  # Numba takes most of a second to import.

    assert options.start is not None
    start = options.start if isinstance(options.start, Classifier) else load_classifier(options.start)
    if options.multi_label and not start.multi_label:
        raise OptionError("`start` gives each text one label, so it does not go with `multi_label`")
    asked = (each for each in ClassifierOptions.declared() if each.name not in ("seed", "threads", "multi_label"))
    void = [f"`{each.name}`" for each in asked if getattr(options, each.name) != each.default]
    if void := void + ["unlabelled texts"] * bool(options.unlabelled):
        warn(f"`start` keeps its network as it is, so these were not used: {', '.join(void)}")
    labelled = labelled_rows(data, options.dev, options.sample_weight, start.multi_label, start.labels)
    options.report(Progress("training"))
    with blas_threads(1):
        network, decider = retrained(start, labelled, np.random.default_rng(options.seed))
    record = {
        key: value for key, value in section(start.metadata, "training").items() if key not in ("dev", "guessed_rows")
    }
    record["rows"] = labelled.own
    record["pair_weights"] = int(network.pairs.weights.row_sizes.sum()) if network.pairs else 0
    record["texts_digest"] = digest_of(labelled.texts[: labelled.own])
    record["retrained"] = True
    if len(dev := new_dev_rows(first_copies(map(network.vectors.vocabulary.tokens, labelled.texts)), labelled)):
        answers = decider.answer(network, [labelled.texts[row] for row in dev])
        truth = list(map(labelled.labels_of, dev))
        decider = decider.calibrated(answers, truth, decider.chosen(answers.probabilities))
        record["dev"] = plain(decider.score(answers, truth))
    return Classifier(network, decider, start.metadata | {"training": record, "examples": []})


# --- Unlabelled texts.

LEAST_UNLABELLED = 0.05  # With fewer of them for each labelled text, they would cost time and change nothing.
MOST_UNLABELLED = 50_000  # The search for neighbours grows with the square of their number.


def _worth_learning(texts: list[str], labelled: int, options: FitOptions) -> list[str]:
    if texts and options.multi_label:
        raise OptionError("`unlabelled` does not go with `multi_label`")
    if 0 < len(texts) < LEAST_UNLABELLED * labelled:
        warn(f"{plural(len(texts), 'row')} with no label skipped, as so few teach nothing")
        return []
    if len(texts) > MOST_UNLABELLED:
        warn(f"learning from {MOST_UNLABELLED:,} of the {len(texts):,} unlabelled texts, evenly spaced")
        return [texts[row] for row in np.linspace(0, len(texts) - 1, MOST_UNLABELLED, dtype=int)]
    return texts


def _with_guesses(vectors: WordVectors | None, asked: FitOptions, data: Labelled, known: Array) -> Labelled:
    """The teacher sees the labels of the `known` rows alone, so the development rows still judge fairly."""
    others = list(asked.unlabelled)
    texts = [data.texts[row] for row in known]
    labels = data.targets.take(known).indices
    asked.report(Progress("guessing labels"))
    if asked.encoder is None:
        shared = asked.values("dim", "seed", "threads", "tokenizer")
        teacher = train_classifier(texts, labels, vectors=vectors, mask="none", **shared)
        probabilities = np.zeros((len(others), len(data.labels)), np.float32)
        probabilities[:, np.array(teacher.labels)] = teacher.decider.probabilities(teacher.network, others)[0]
        features = teaching.by_letters([text[:EXAMPLE_CHARACTERS] for text in texts + others])
    else:
        encoder = Encoder(locate(asked.encoder), asked.on_this_machine().threads)
        features = teaching.centred(encoder.encode(texts + others))
        probabilities = teaching.regression(features[: len(texts)], labels, len(data.labels), features[len(texts) :])
    guesses = teaching.settled(features, labels, probabilities)
    return data._replace(
        texts=data.texts + [others[row] for row in guesses.texts],
        targets=stack([data.targets, Csr(np.arange(len(guesses.labels) + 1), guesses.labels)]),
        weights=np.append(data.weights, guesses.weights),
    )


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
    # Held-out texts must not add their words, since new texts will not.
    own_texts = chain(labelled.texts[: labelled.own], asked.unlabelled)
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
        self._dev_record: tuple[Floats | None, Array | None] = None, None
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
        evidence = [logits - prior]
        spelled = data.labelled.texts if needs_letters(data.start.vocabulary) else ()
        if self._options.pairs:
            pairs = PairFitter(data.sequences, data.examples.labels, split.shown, prior, loss.is_exclusive, spelled)
            fit_pairs = partial(
                pairs.fit, text_weights=data.labelled.weights, importance=data.examples.weights, random=self._random
            )
            fitted = fit_pairs(split.train)
            evidence += [pairs.logits(weights, split.judged) for weights in fitted]
        stacked = np.stack(evidence, axis=-1)
        usual = MIX_WITH_LETTERS if spelled else USUAL_MIX
        factors, self._choice = self._chosen_on(stacked, judged, usual)
        self._network_factor, *pair_factors = factors.tolist()
        if len(split.dev):
            self._pairs = pairs.model(fitted, pair_factors) if any(pair_factors) else None
            self._answer_dev_rows(vectors, stacked, judged, usual)
        if any(pair_factors):
            del fitted  # The next weights are as large.
            self._pairs = pairs.model(fit_pairs(split.shown), pair_factors)
        return judged.accuracy(logits)

    def _chosen_on(self, evidence: Floats, rows: Examples, usual: Sequence[float]) -> tuple[Floats, Choice | None]:
        """The factors on each model's evidence, and the labels' thresholds, that suit those rows."""
        prior = self._fitter.prior
        loss = self._fitter.trainee.loss
        factors = np.array(blend(evidence, usual, prior, rows, loss) if self._options.pairs else [1], np.float32)
        if not len(self._data.split.dev):
            return factors, self._choice
        if self._options.course.calibrates:
            factors *= best_scale(evidence @ factors, prior, rows, loss)
        if not self._choice:
            return factors, None
        thresholds = label_thresholds(loss.probabilities(prior + evidence @ factors), rows.labels)
        return factors, self._choice._replace(thresholds=thresholds)

    def _answer_dev_rows(self, vectors: Rows, evidence: Floats, dev: Examples, usual: Sequence[float]) -> None:
        """Each half of the rows is answered with what the other half chose, so the score does not flatter."""
        data = self._data
        network, decider = self.parts(vectors, data.split.train)
        answers = decider.answer(network, [data.labelled.texts[row] for row in data.split.dev])
        self._dev_answers = decider.chosen(answers.probabilities)
        halves = np.arange(0, len(evidence), 2), np.arange(1, len(evidence), 2)
        for own, other in (halves, halves[::-1]) if len(evidence) > 1 else ():
            factors, choice = self._chosen_on(evidence[other], dev.take(other), usual)
            probabilities = self._fitter.trainee.loss.probabilities(self._fitter.prior + evidence[own] @ factors)
            answers.probabilities[own] = probabilities
            for row, labels in zip(own, replace(decider, choice=choice).chosen(probabilities), strict=True):
                self._dev_answers[row] = labels
        truth = list(map(data.labelled.labels_of, data.split.dev))
        self.score = decider.score(answers, truth, self._dev_answers)
        calibrated = decider.calibrated(answers, truth, self._dev_answers)
        self._dev_record = calibrated.dev_confidences, calibrated.dev_right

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
        return network, Decider(data.labelled.labels, counts, self._choice, profiles, *self._dev_record)

    def examples(self) -> list[dict[str, Any]]:
        """The texts that the model keeps. They show the mistakes that were counted, if there are development rows."""
        labelled = self._data.labelled
        rows = self._data.split.dev if self._dev_answers else np.arange(labelled.own)
        truth = list(map(labelled.labels_of, rows.tolist()))
        return [
            {
                "text": labelled.texts[rows[at]][:EXAMPLE_CHARACTERS],
                "label": truth[at] if self._choice else truth[at][0],
            }
            for at in choose_examples(truth, self._dev_answers or truth, self._options.examples)
        ]
