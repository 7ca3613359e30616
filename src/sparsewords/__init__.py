"""Word vectors that people can read."""

from sparsewords._core.errors import InputError, SparsewordsWarning, TrainingError, UnknownWordError
from sparsewords._core.progress import Progress
from sparsewords._pickles import register_released_modules
from sparsewords.classifier.api import cross_validate, train_classifier
from sparsewords.classifier.audit import audit_labels
from sparsewords.classifier.classifier import Classifier, load_classifier
from sparsewords.corpus.counting import count_words
from sparsewords.encoders.api import distil
from sparsewords.evaluation.analogy import evaluate_analogy
from sparsewords.evaluation.intrusion import evaluate_intrusion
from sparsewords.evaluation.similarity import evaluate_similarity
from sparsewords.report.page import write_report
from sparsewords.sparse_coding.api import sparsify
from sparsewords.text.labelled import read_labelled
from sparsewords.themes.api import find_themes
from sparsewords.themes.study import Study, load_study
from sparsewords.training.api import encode_corpus, train
from sparsewords.vectors.comparison import compare
from sparsewords.vectors.wordvectors import WordVectors, load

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

register_released_modules()
