"""A study's shares as a table, beside each document's own columns."""

from typing import Any

import numpy as np

from sparsewords._core.options import check_choice
from sparsewords.io.tables import distinct
from sparsewords.text.metadata import Metadata
from sparsewords.themes.collection import SAME_AS_PASSAGES, joined_passages
from sparsewords.themes.shares import ThemeSet

UNITS = ("passage", "document")


def _given_columns(themes: ThemeSet, metadata: Metadata) -> dict[str, list[str]]:
    """Every cell as it was typed, with the texts among them."""
    sizes = np.bincount(themes.passages.documents, minlength=len(metadata.sources))
    texts = list(joined_passages(themes.passages.texts.all(), sizes))
    return {
        name: [text if cell == SAME_AS_PASSAGES else cell for cell, text in zip(cells, texts, strict=True)]
        for name, cells in metadata.given.items()
    }


def table(themes: ThemeSet, metadata: Metadata, per: str, as_typed: bool = False) -> dict[str, Any]:
    """Each column's name with its values. A document with no text has NaN for its shares.

    The user's columns of numbers are given as numbers, unless they are wanted `as_typed`.
    """
    passages = themes.passages
    given: dict[str, Any] = _given_columns(themes, metadata) | ({} if as_typed else metadata.values)
    own: dict[str, Any]
    if check_choice("per", per, UNITS) == "passage":
        documents = passages.documents
        given = {name: given[name] for name in metadata.cells}
        own = {"passage": np.arange(len(documents)), "words": passages.lengths, "text": passages.texts.all()}
        shares = [themes.shares.column(theme) for theme in themes.numbers]
    else:
        documents = np.arange(len(themes.passages.document_lengths))
        own = {
            "passages": np.bincount(passages.documents, minlength=len(documents)),
            "words": themes.passages.document_lengths,
        }
        shares = [
            np.where(themes.passages.document_lengths, themes.document_shares[:, theme], np.nan)
            for theme in themes.numbers
        ]
    own = {"document": documents, "source": [metadata.sources[document] for document in documents], **own}
    theirs = [[values[document] for document in documents] for values in given.values()]
    titles = [f"theme_{theme}_{themes.name_of(theme).replace('/', '_').replace(' ', '_')}" for theme in themes.numbers]
    names = distinct([*given, *own, *titles])  # The user's columns keep their names.
    return dict(zip(names, [*theirs, *own.values(), *shares], strict=True))
