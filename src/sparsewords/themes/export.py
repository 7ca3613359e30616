"""A study's shares as a table, beside each document's own columns."""

from typing import Any

import numpy as np

from sparsewords._core import checks
from sparsewords.io.cells import distinct
from sparsewords.themes.data import SAME_AS_PASSAGES, StudyData, joined_passages

UNITS = ("passage", "document")


def _given_columns(data: StudyData) -> dict[str, list[str]]:
    """Every cell as it was typed, with the texts among them."""
    sizes = np.bincount(data.passages.documents, minlength=len(data.metadata.sources))
    texts = list(joined_passages(data.passages.texts.all(), sizes))
    return {
        name: [text if cell == SAME_AS_PASSAGES else cell for cell, text in zip(cells, texts, strict=True)]
        for name, cells in data.metadata.given.items()
    }


def table(data: StudyData, per: str, as_typed: bool = False) -> dict[str, Any]:
    """Each column's name with its values. A document with no text has NaN for its shares.

    The user's columns of numbers are given as numbers, unless they are wanted `as_typed`.
    """
    passages = data.passages
    given: dict[str, Any] = _given_columns(data) | ({} if as_typed else data.columns)
    own: dict[str, Any]
    if checks.choice("per", per, UNITS) == "passage":
        documents = passages.documents
        given = {name: given[name] for name in data.metadata.cells}
        own = {"passage": np.arange(len(documents)), "words": passages.lengths, "text": passages.texts.all()}
        shares = [data.shares.column(theme) for theme in data.numbers]
    else:
        documents = np.arange(len(data.document_lengths))
        own = {"passages": np.bincount(passages.documents, minlength=len(documents)), "words": data.document_lengths}
        shares = [np.where(data.document_lengths, data.document_shares[:, theme], np.nan) for theme in data.numbers]
    own = {"document": documents, "source": [data.metadata.sources[document] for document in documents], **own}
    theirs = [[values[document] for document in documents] for values in given.values()]
    themes = [f"theme_{theme}_{data.name_of(theme).replace('/', '_').replace(' ', '_')}" for theme in data.numbers]
    names = distinct([*given, *own, *themes])  # The user's columns keep their names.
    return dict(zip(names, [*theirs, *own.values(), *shares], strict=True))
