"""Opening a file that may hold word vectors, a classifier or a study."""

from typing import TypeAlias

from sparsewords.classifier import storage as classifier_storage
from sparsewords.classifier.classifier import Classifier
from sparsewords.io.streams import PathLike
from sparsewords.themes import storage as study_storage
from sparsewords.themes.study import Study
from sparsewords.vectors import storage
from sparsewords.vectors.wordvectors import WordVectors, wrap

Model: TypeAlias = WordVectors | Classifier | Study


def load_any(path: PathLike, limit: int | None = None, encoding: str | None = None) -> tuple[str, Model]:
    """The name of a file's format, and what it holds. `limit` cuts plain word vectors, and nothing else."""
    name, vectors, file = storage.open_file(path, limit, encoding)
    if file and file.kind == "classifier":
        whole = storage.from_container(file) if limit else vectors
        return name, Classifier(classifier_storage.from_container(file, whole))
    if file and file.kind == "study":
        return name, Study(study_storage.from_container(file))
    return name, wrap(vectors)
