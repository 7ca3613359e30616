# Made by `make reference`.
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from os import PathLike
from typing import Any

from sparsewords._core.errors import InputError as InputError
from sparsewords._core.errors import SparsewordsWarning as SparsewordsWarning
from sparsewords._core.errors import TrainingError as TrainingError
from sparsewords._core.errors import UnknownWordError as UnknownWordError
from sparsewords._core.work import Progress as Progress
from sparsewords.classifier.audit import audit_labels as audit_labels
from sparsewords.classifier.audit import cross_validate as cross_validate
from sparsewords.classifier.classifier import Classifier as Classifier
from sparsewords.classifier.classifier import load_classifier as load_classifier
from sparsewords.evaluation.analogy import evaluate_analogy as evaluate_analogy
from sparsewords.evaluation.intrusion import evaluate_intrusion as evaluate_intrusion
from sparsewords.evaluation.similarity import evaluate_similarity as evaluate_similarity
from sparsewords.report.page import write_report as write_report
from sparsewords.text.labelled import LabelledTexts
from sparsewords.text.labelled import read_labelled as read_labelled
from sparsewords.themes.study import Study as Study
from sparsewords.themes.study import load_study as load_study
from sparsewords.vectors.comparison import compare as compare
from sparsewords.vectors.wordvectors import WordVectors as WordVectors
from sparsewords.vectors.wordvectors import load as load

__all__ = [
    "Classifier",
    "InputError",
    "Progress",
    "SparsewordsWarning",
    "Study",
    "TrainingError",
    "UnknownWordError",
    "WordVectors",
    "audit_labels",
    "compare",
    "count_words",
    "cross_validate",
    "distil",
    "encode_corpus",
    "evaluate_analogy",
    "evaluate_intrusion",
    "evaluate_similarity",
    "find_themes",
    "load",
    "load_classifier",
    "load_study",
    "read_labelled",
    "sparsify",
    "train",
    "train_classifier",
    "write_report",
]

def count_words(
    corpus: str | PathLike[str] | Iterable[PathLike[str] | str | Sequence[str]],
    *,
    tokenizer: str | Callable[[str], Iterable[str]] = "words",
    verbatim: bool = False,
    text_column: str | Sequence[str] | None = None,
    encoding: str | None = None,
) -> Counter[str]: ...
def distil(
    encoder: str | PathLike[str],
    words: Iterable[str] = (),
    *,
    corpus: str | PathLike[str] | Iterable[PathLike[str] | str | Sequence[str]] | None = None,
    common_words: int | None = None,
    min_count: int = 2,
    phrases: bool = True,
    text_column: str | Sequence[str] | None = None,
    encoding: str | None = None,
    threads: int | None = None,
    callback: Callable[[Progress], None] | None = None,
) -> WordVectors: ...
def encode_corpus(
    corpus: str | PathLike[str] | Iterable[PathLike[str] | str | Sequence[str]],
    path: str | PathLike[str],
    *,
    min_count: int = 5,
    force: bool = False,
    phrases: bool = False,
    tokenizer: str | Callable[[str], Iterable[str]] = "words",
    verbatim: bool = False,
    text_column: str | Sequence[str] | None = None,
    encoding: str | None = None,
    threads: int | None = None,
    callback: Callable[[Progress], None] | None = None,
) -> None: ...
def find_themes(
    collection: Any,
    *,
    themes: int | Iterable[int] | None = None,
    passages: str = "paragraph",
    language: str | None = None,
    metadata: Any | None = None,
    date_order: str | None = None,
    seed_words: str | PathLike[str] | Mapping[str, Iterable[str]] | Iterable[Iterable[str]] = (),
    stop_words: str | PathLike[str] | Iterable[str] = (),
    phrases: bool = True,
    encoder: str | PathLike[str] | None = None,
    like: Study | str | PathLike[str] | None = None,
    vectors: WordVectors | str | PathLike[str] | None = None,
    verbatim: bool = False,
    text_column: str | Sequence[str] | None = None,
    encoding: str | None = None,
    seed: int = 0,
    threads: int | None = None,
    callback: Callable[[Progress], None] | None = None,
) -> Study: ...
def sparsify(
    vectors: WordVectors | str | PathLike[str],
    *,
    method: str | None = None,
    preset: str | None = None,
    dim: int | None = None,
    l1: float | None = None,
    tau: float | None = None,
    nonnegative: bool | None = None,
    binary: bool = False,
    dictionary: WordVectors | str | PathLike[str] | None = None,
    limit: int | None = None,
    epochs: int | None = None,
    nonzeros: int | None = None,
    sparsity: float | None = None,
    encoding: str | None = None,
    threads: int | None = None,
    seed: int = 0,
    callback: Callable[[Progress], None] | None = None,
) -> WordVectors: ...
def train(
    corpus: str | PathLike[str] | Iterable[PathLike[str] | str | Sequence[str]],
    *,
    start: WordVectors | str | PathLike[str] | None = None,
    method: str = "cbow",
    preset: str | None = None,
    sparsity: float | None = None,
    nonnegative: bool | None = None,
    dim: int | None = None,
    window: int | None = None,
    negative: int | None = None,
    min_count: int | None = None,
    sample: float | None = None,
    epochs: int | None = None,
    alpha: float | None = None,
    nonzeros: int | None = None,
    l1: float | None = None,
    threads: int | None = None,
    seed: int = 0,
    phrases: bool = False,
    tokenizer: str | Callable[[str], Iterable[str]] = "words",
    verbatim: bool = False,
    text_column: str | Sequence[str] | None = None,
    encoding: str | None = None,
    checkpoint: str | PathLike[str] | None = None,
    checkpoint_every: float | None = 600,
    resume: bool = False,
    ray: str | None = None,
    workers: int | None = None,
    callback: Callable[[Progress], None] | None = None,
) -> WordVectors: ...
def train_classifier(
    texts: Iterable[str],
    labels: Iterable[Any],
    *,
    dev: LabelledTexts | tuple[Iterable[str], Iterable[Any]] | None = None,
    sample_weight: Iterable[float] | None = None,
    unlabelled: Iterable[str] = (),
    start: Classifier | str | PathLike[str] | None = None,
    vectors: WordVectors | str | PathLike[str] | None = None,
    encoder: str | PathLike[str] | None = None,
    multi_label: bool | None = None,
    mask: str = "real",
    sparsity: float | None = None,
    preset: str | None = None,
    pairs: bool | None = None,
    balanced: bool = False,
    unseen_words: int = 50000,
    examples: int = 0,
    dim: int | None = None,
    epochs: int | None = None,
    batch_size: int | None = None,
    tokenizer: str | None = None,
    l1: float | None = None,
    seed: int = 0,
    threads: int | None = None,
    callback: Callable[[Progress], None] | None = None,
) -> Classifier: ...
