"""Word vectors that people can read."""

from sparsewords._core.errors import InputError, SparsewordsWarning, TrainingError, UnknownWordError
from sparsewords._core.work import Progress
from sparsewords._pickles import accept_old_pickles
from sparsewords.classifier.audit import audit_labels, cross_validate
from sparsewords.classifier.classifier import Classifier, load_classifier
from sparsewords.classifier.train import train_classifier
from sparsewords.corpus.preparing import count_words, encode_corpus
from sparsewords.encoders.distil import distil
from sparsewords.evaluation.analogy import evaluate_analogy
from sparsewords.evaluation.intrusion import evaluate_intrusion
from sparsewords.evaluation.similarity import evaluate_similarity
from sparsewords.report.page import write_report
from sparsewords.sparse_coding.sparsify import sparsify
from sparsewords.text.labelled import read_labelled
from sparsewords.themes.find import find_themes
from sparsewords.themes.study import Study, load_study
from sparsewords.training.train import train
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

accept_old_pickles()
