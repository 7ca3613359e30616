"""From a caller's texts and labels to a data set: checked, split, and numbered by the classifier's words."""

import re
import sys
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import chain, compress, product
from numbers import Number
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from sparsewords._core.errors import InputError, excerpt, listing, plural, warn
from sparsewords._core.matrices import Array, Csr, Floats, Ints, indptr_of, places_in_groups
from sparsewords.classifier.network import to_bags, to_sequences
from sparsewords.classifier.options import ClassifierOptions
from sparsewords.classifier.spelling import Speller
from sparsewords.classifier.starting import Start, starting_point
from sparsewords.io.documents import as_texts
from sparsewords.text.labelled import LabelledTexts, joined_labels, label_key, refuse_joined
from sparsewords.text.metadata import Label
from sparsewords.text.tokenizer import Tokenizer
from sparsewords.vectors.wordvectors import WordVectors

# --- Checking the labels that a caller gives.

LabelledLike: TypeAlias = LabelledTexts | tuple[Iterable[str], Iterable[Any]]
LabelLists: TypeAlias = list[list[Label]]  # Each text has a list, even where it can have only one label.

MAX_LABELS = 10_000


class Labelled(NamedTuple):
    """What a classifier learns from. The texts after the first `own` are the user's development set.

    Any after those have labels that were guessed.
    """

    texts: list[str]
    labels: list[Label]
    targets: Csr  # Each text's row lists its columns of `labels`.
    weights: Floats
    own: int

    def labels_of(self, text: int) -> list[Label]:
        return [self.labels[column] for column in self.targets.row(text)[0]]


def _is_collection(value: Any) -> bool:
    return isinstance(value, list | tuple | set | frozenset) or (isinstance(value, np.ndarray) and value.ndim > 0)


def _as_label(label: Any, number: int) -> Label:
    label = label.item() if isinstance(label, np.generic) else label
    if not isinstance(label, str | int | float) or (isinstance(label, float) and not np.isfinite(label)):
        advice = "; for several labels to a text, give `multi_label`" if _is_collection(label) else ""
        raise InputError(f"label {number} is {label!r:.40}; a label is a str or a finite number{advice}")
    return label


def _as_labels(labels: Any, number: int) -> list[Label]:
    if not _is_collection(labels):
        return [] if labels == "" else [_as_label(labels, number)]
    own = dict.fromkeys(_as_label(label, number) for label in labels)
    return sorted(own, key=str) if isinstance(labels, set | frozenset) else list(own)


def _is_table(values: Any) -> bool:
    return len(getattr(values, "shape", ())) == 2


def _as_matrix(table: Any) -> Array:
    return np.asarray(table.toarray() if hasattr(table, "toarray") else table)


def _is_tick(value: Any) -> bool:
    return isinstance(value, Number | np.bool_) and value in (0, 1)


def one_column(values: Any, advice: str) -> Any:
    """The cells of a data frame or a matrix, which must have one column. Any other `values` are left as they are."""
    if not _is_table(values):
        return values
    if values.shape[1] != 1:
        raise InputError(f"expected one column, got {values.shape[1]:,}; {advice}")
    return _as_matrix(values)[:, 0].tolist()


def from_indicators(labels: Any) -> tuple[list[Label], LabelLists] | None:
    """The columns and each row's labels, if `labels` is a matrix, a data frame or lists with a 0 or a 1 for each."""
    if isinstance(labels, list | tuple) and all(map(_is_collection, labels)) and len(set(map(len, labels))) == 1:
        is_ticks = all(map(_is_tick, chain.from_iterable(labels)))
        labels = np.array(list(map(list, labels))) if is_ticks and len(labels[0]) > 1 else labels
    if not _is_table(labels):
        return None
    matrix = _as_matrix(labels)
    # A frame whose columns differ in type, or may have gaps, gives objects.
    if not (np.isin(matrix, (0, 1)).all() if matrix.dtype.kind in "biuf" else all(map(_is_tick, matrix.flat))):
        if matrix.shape[1] == 1:
            return None
        raise InputError("a matrix of labels must have a column for each label, and hold only 0 and 1")
    # Arrow's `columns` are the values.
    names = list(getattr(labels, "column_names", getattr(labels, "columns", range(matrix.shape[1]))))
    if len(set(names)) < len(names):
        raise InputError(f"two columns of labels are named {Counter(names).most_common(1)[0][0]!r}; rename one")
    return names, [[names[column] for column in np.flatnonzero(row)] for row in matrix]


def checked(data: LabelledLike, multi_label: bool = False) -> tuple[list[str], LabelLists]:
    """One or more texts, and the labels of each."""
    pair = (data.texts, data.labels) if isinstance(data, LabelledTexts) else data
    if not isinstance(pair, tuple | list) or len(pair) != 2:
        raise InputError(f"expected (texts, labels), or what read_labelled returns; got {type(data).__name__}")
    texts = as_texts(pair[0])
    indicators = from_indicators(pair[1]) if multi_label else None
    given = indicators[1] if indicators else one_column(pair[1], "for a column to each label, give `multi_label`")
    labels = [_as_labels(own, row) if multi_label else [_as_label(own, row)] for row, own in enumerate(given, 1)]
    if not texts or len(texts) != len(labels):
        raise InputError(f"there are {plural(len(texts), 'text')} and {plural(len(labels), 'label')}")
    return texts, labels


def checked_weights(sample_weight: Iterable[float] | None, count: int) -> Floats:
    if sample_weight is None:
        return np.ones(count, np.float32)
    given = one_column(sample_weight, "sample_weight has one number for each text")
    try:
        weights = np.fromiter(given, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"sample_weight must hold a number for each text ({error})") from error
    if len(weights) != count:
        raise InputError(f"there are {plural(count, 'text')} and {plural(len(weights), 'weight')}")
    if not np.isfinite(weights).all() or weights.min() < 0 or not weights.any():
        raise InputError("sample_weight must be finite, never negative, and not all zero")
    weights /= weights.max()
    return np.asarray(weights / weights[weights > 0].mean(), np.float32)


def numbered(labels: LabelLists) -> dict[Label, int]:
    """The distinct labels in order, each with its column."""
    counts = Counter(chain.from_iterable(labels))
    if len(counts) < 2:
        found = f"there is only one label, {next(iter(counts))!r}" if counts else "no text has a label"
        raise InputError(f"{found}; a classifier needs two or more")
    if len(counts) > MAX_LABELS or len(counts) == counts.total() > 20:
        raise InputError(
            f"{len(labels):,} rows have {len(counts):,} different labels (the limit is {MAX_LABELS:,}); "
            "is the label column right?"
        )
    in_order = sorted(counts, key=lambda label: (isinstance(label, str), label))
    return {label: number for number, label in enumerate(in_order)}


def to_targets(labels: LabelLists, numbers: dict[Label, int]) -> Csr:
    columns = np.fromiter((numbers[label] for own in labels for label in own), np.int64)
    return Csr(indptr_of(list(map(len, labels))), columns)


def respelled(labels: LabelLists, known: Sequence[Label]) -> LabelLists:
    """Each label as `known` spells it. A file's labels are text, and one export writes 1 where another writes 1.0."""
    spellings = {label_key(label): label for label in known} | {str(label): label for label in known}
    distinct = {(type(label), label) for label in chain.from_iterable(labels)}
    new = {key: spellings.get(str(key[1]), spellings.get(label_key(key[1]), key[1])) for key in distinct}
    return [list(dict.fromkeys(new[type(label), label] for label in own)) for own in labels]


def _development_set(dev: LabelledLike, known: list[Label], multi_label: bool) -> tuple[list[str], LabelLists]:
    texts, labels = checked(dev, multi_label)
    labels = respelled(labels, known)
    strangers = set(chain.from_iterable(labels)).difference(known)
    is_kept = [not own or not strangers.issuperset(own) for own in labels]
    names = listing(sorted(map(str, strangers)))
    if not any(is_kept):
        raise InputError(f"the development set has none of the training set's labels, but {names}")
    if strangers:
        what = "labels" if multi_label else "rows labelled"
        warn(f"left out the development {what} {names}, which training never shows")
        labels = [[label for label in own if label not in strangers] for own in labels]
    return list(compress(texts, is_kept)), list(compress(labels, is_kept))


def refuse_joined_labels(labels: LabelLists) -> None:
    refuse_joined("the labels", (str(own[0]) for own in labels), (f"number {row + 1}" for row in range(len(labels))))


def labelled_rows(
    data: LabelledLike,
    dev: LabelledLike | None,
    sample_weight: Iterable[float] | None,
    multi_label: bool | None,
    known: Sequence[Label] = (),
) -> Labelled:
    """The labels are those of the data, and the `known` ones of an earlier classifier."""
    texts, labels = checked(data, bool(multi_label))
    labels = respelled(labels, known) if known else labels
    weights = checked_weights(sample_weight, len(texts))
    if multi_label is None:
        refuse_joined_labels(labels)
    if multi_label and max(map(len, labels)) == 1 and (joined := joined_labels({str(own[0]) for own in labels if own})):
        warn(f"{excerpt(min(joined))} seems to be several labels, and was taken for one; give each text a list")
    texts = list(compress(texts, weights))
    labels = list(compress(labels, weights))
    numbers = numbered(labels + [[label] for label in known])
    dev_texts, dev_labels = ([], []) if dev is None else _development_set(dev, list(numbers), bool(multi_label))
    weights = np.append(weights[weights > 0], np.ones(len(dev_texts), np.float32))
    return Labelled(texts + dev_texts, list(numbers), to_targets(labels + dev_labels, numbers), weights, len(texts))


# --- Stratified splits, which never put copies of one text on both sides.

MIN_ROWS = 100  # With fewer rows, a development set would be too small to trust, and training would miss its rows.
MIN_OF_LABEL = 5  # A label with fewer distinct texts keeps them all for training.
DEV_SHARE = 0.1
MAX_DEV = 5000
_DETAIL = re.compile(r"\d|^(?:web_link|email_address|long_number|[!?])$")


def first_copies(texts: Iterable[Sequence[str]]) -> Ints:
    """For each text's tokens, the number of the first text that has the same, but for numbers, links and addresses."""
    first: dict[tuple[str, ...], int] = {}
    is_wording = cache(lambda token: not _DETAIL.search(token))
    keys = (_key(tokens, tuple(filter(is_wording, tokens))) for tokens in texts)
    return np.array([first.setdefault(key, row) for row, key in enumerate(keys)], np.int64)


def _key(tokens: Sequence[str], wording: tuple[str, ...]) -> tuple[str, ...]:
    """Where most tokens have digits, they are codes that tell the texts apart."""
    return wording if 2 * len(wording) >= len(tokens) else tuple(tokens)


def digest_of(texts: Iterable[str]) -> str:
    """It tells whether a set of texts is that which a classifier learned from, and gives none of them away."""
    return f"{sum(zlib.crc32(text.encode('utf-8', 'surrogatepass')) for text in set(texts)) % 2**32:08x}"


def strata_of(labels: Csr) -> Ints:
    """The label to split each text by, which is its rarest. Texts with none get a number after all others."""
    counts = np.bincount(labels.indices)
    commonest_first = np.argsort(-counts[labels.indices], kind="stable")
    numbers = np.full(labels.row_count, len(counts))
    numbers[labels.entry_rows()[commonest_first]] = labels.indices[commonest_first]  # The last value stays.
    return numbers


def fold_numbers(labels: Array, copies: Ints, folds: int, random: np.random.Generator) -> Ints:
    """Each label's distinct texts are shuffled and dealt out to the folds in turn. A copy goes with its first."""
    order = np.lexsort((random.random(len(labels)), labels))
    firsts = order[copies[order] == order]
    numbers = np.empty(len(labels), np.int64)
    numbers[firsts] = np.arange(len(firsts)) % folds
    return numbers[copies]


def development_rows(labels: Array, copies: Ints, random: np.random.Generator) -> Array:
    """A mask of about a tenth of the rows."""
    if len(labels) < MIN_ROWS:
        return np.zeros(len(labels), bool)
    folds = round(max(1 / DEV_SHARE, len(labels) / MAX_DEV))
    is_rare = np.bincount(labels[np.unique(copies)], minlength=labels.max() + 1)[labels] < MIN_OF_LABEL
    return np.asarray((fold_numbers(labels, copies, folds, random) == 0) & ~np.isin(copies, copies[is_rare]))


def rank_in_label(labels: Array, random: np.random.Generator) -> Ints:
    """0 for one random row of each label, 1 for another, and so on."""
    return places_in_groups(labels, random.random(len(labels)))


def choose_examples(truth: Sequence[Sequence[Label]], predicted: Sequence[Sequence[Label]], count: int) -> list[int]:
    """So many rows. Up to two thirds show one confusion each, the commonest first, and the rest go round the labels."""
    rows: dict[tuple[Label, Label], list[int]] = {}
    for row, (wanted, given) in enumerate(zip(truth, predicted, strict=True)):
        missed = [label for label in wanted if label not in given]
        for confusion in product(missed, [label for label in given if label not in wanted]):
            rows.setdefault(confusion, []).append(row)
    mistakes = [own[0] for own in sorted(rows.values(), key=len, reverse=True)][: 2 * count // 3]
    kinds = np.unique([str(own[-1:]) for own in truth], return_inverse=True)[1]
    by_turns = np.argsort(rank_in_label(kinds, np.random.default_rng(0)), kind="stable").tolist()
    chosen = set(list(dict.fromkeys(mistakes + by_turns))[:count])
    return [row for row in by_turns if row in chosen]


# --- The arrays that training needs.


class Examples(NamedTuple):
    bags: Csr
    labels: Csr
    weights: Floats

    def take(self, rows: Array) -> "Examples":
        return Examples(self.bags.take(rows), self.labels.take(rows), self.weights[rows])

    def accuracy(self, logits: Floats) -> float:
        """The share of the texts whose likeliest label is one of theirs."""
        is_best = logits.argmax(axis=1)[self.labels.entry_rows()] == self.labels.indices
        return int(is_best.sum()) / len(logits)


class Split(NamedTuple):
    """Which texts serve for what."""

    train: Array
    dev: Array
    shown: Array  # The model learns from these in the end: the training rows, and with a last pass the others too.
    judged: Array  # These decide whether word pairs pay.


class Dataset(NamedTuple):
    labelled: Labelled
    sequences: Csr
    examples: Examples
    split: Split
    start: Start


def new_dev_rows(copies: Ints, data: Labelled) -> Ints:
    """The user's development rows, less those that repeat a training row and its labels, which would flatter."""
    keys = (
        [(first, frozenset(data.labels_of(row))) for row, first in enumerate(copies.tolist())]
        if len(copies) > data.own
        else []
    )
    learned = set(keys[: data.own])
    rows = np.array([row for row in range(data.own, len(keys)) if keys[row] not in learned], np.int64)
    if repeats := len(copies) - data.own - len(rows):
        warn(f"left out {plural(repeats, 'development row')}, as the training rows have the same text")
    return rows


def _split(tokens: Sequence[Sequence[str]], data: Labelled, last_pass: bool, random: np.random.Generator) -> Split:
    own = data.own
    copies = first_copies(tokens)
    if len(given := new_dev_rows(copies, data)):
        return Split(np.arange(own), given, np.arange(own), given)
    strata = strata_of(data.targets)[:own]
    is_dev = development_rows(strata, copies[:own], random)
    train = np.flatnonzero(~is_dev)
    dev = np.flatnonzero(is_dev)
    # Many copies of a few texts leave none to hold out, and then the training rows show whether pairs pay.
    has_copies = not len(dev) and own >= MIN_ROWS and np.bincount(strata).max() >= MIN_OF_LABEL
    return Split(train, dev, np.arange(own) if last_pass else train, train if has_copies else dev)


def _balanced(data: Labelled, train: Array) -> Floats:
    """Weights under which all labels weigh the same. A text with several gets their mean, and one with none gets 1."""
    targets = data.targets.take(train)
    sizes = np.bincount(targets.indices, data.weights[train][targets.entry_rows()], len(data.labels))
    importance = sizes.sum() / len(data.labels) / np.where(sizes > 0, sizes, 1)
    sums = np.bincount(data.targets.entry_rows(), importance[data.targets.indices], len(data.texts))
    means = np.where(data.targets.sizes > 0, sums / np.maximum(data.targets.sizes, 1), 1)
    return np.asarray(data.weights * means, np.float32)


def prepare(
    data: Labelled,
    vectors: WordVectors | None,
    tokenizer: Tokenizer,
    options: ClassifierOptions,
    random: np.random.Generator,
    teach: Callable[[Labelled, Array], Labelled] | None = None,
) -> Dataset:
    """`teach` adds texts with guessed labels to the data. It is told which rows it may learn from."""
    tokens = [tuple(map(sys.intern, tokenizer(text))) for text in data.texts]  # All uses of a word are one string.
    split = _split(tokens, data, options.course.last_pass, random)
    if teach:
        data = teach(data, split.train)
        guessed = np.arange(len(tokens), len(data.texts))
        tokens += [tuple(map(sys.intern, tokenizer(data.texts[row]))) for row in guessed]
        split = split._replace(train=np.append(split.train, guessed), shown=np.append(split.shown, guessed))
    start = starting_point([tokens[row] for row in split.shown], vectors, tokenizer, options, random)
    sequences = to_sequences(
        tokens, start.vocabulary.rows, Speller(start.vocabulary) if options.inputs.spelling else None
    )
    del tokens  # The given vectors are still held, so this is where training takes the most memory.
    is_learned = np.repeat(np.isin(np.arange(sequences.row_count), split.shown), sequences.sizes)
    # A rare word may be read as an unseen one, which has no parameters to train.
    sequences.indices[is_learned & (sequences.indices >= start.seen)] = -1
    weights = _balanced(data, split.train) if options.balanced else data.weights
    return Dataset(
        data, sequences, Examples(to_bags(sequences, options.inputs.pooling), data.targets, weights), split, start
    )
