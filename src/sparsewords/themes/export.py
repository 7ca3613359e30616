"""A study's shares as a table, beside each document's own columns."""

from typing import Any

import numpy as np

from sparsewords._core import checks
from sparsewords.io.cells import distinct
from sparsewords.themes.data import StudyData

UNITS = ("passage", "document")


def table(data: StudyData, per: str) -> dict[str, Any]:
    """Each column's name with its values. A document with no text has NaN for its shares."""
    passages = data.passages
    own: dict[str, Any]
    if checks.choice("per", per, UNITS) == "passage":
        documents = passages.documents
        own = {"passage": np.arange(len(documents)), "words": passages.lengths, "text": passages.texts.all()}
        shares = [data.shares.column(theme) for theme in data.numbers]
    else:
        documents = np.arange(len(data.document_lengths))
        own = {"passages": np.bincount(passages.documents, minlength=len(documents)), "words": data.document_lengths}
        shares = [np.where(data.document_lengths, data.document_shares[:, theme], np.nan) for theme in data.numbers]
    own = {"document": documents, "source": [data.metadata.sources[document] for document in documents], **own}
    theirs = [[values[document] for document in documents] for values in data.columns.values()]
    themes = [f"theme_{theme}_{data.name_of(theme).replace('/', '_').replace(' ', '_')}" for theme in data.numbers]
    names = distinct([*data.columns, *own, *themes])  # The user's columns keep their names.
    return dict(zip(names, [*theirs, *own.values(), *shares], strict=True))
