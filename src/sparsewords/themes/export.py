"""A study's themes as tables: each row's beside its own columns, and an overview."""

import csv
import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from sparsewords._core.matrices import Csr, Ints
from sparsewords._core.options import check_choice
from sparsewords.io.outputs import separator_for
from sparsewords.io.streams import MAX_LINE, PathLike
from sparsewords.io.tables import CODED_NAMES, distinct, spelled
from sparsewords.text.metadata import Metadata
from sparsewords.text.tokenizer import normalise
from sparsewords.text.vocabulary import Vocabulary
from sparsewords.themes import reading
from sparsewords.themes.collection import SAME_AS_PASSAGES, joined_passages
from sparsewords.themes.shares import NO_THEME, ThemeSet

UNITS = ("passage", "document")
DECIDING_WORDS = 4
LONGEST_TITLE = 40
NONE = "(no theme)"
_OWN_COLUMN = re.compile(rf"({'|'.join(CODED_NAMES)}|document|source|passages?|words|text)(_\d+)?|theme_\d.*")


def _given_columns(metadata: Metadata, texts: list[str]) -> dict[str, list[str]]:
    """Every cell as it was typed, with the texts among them."""
    return {
        name: [text if cell == SAME_AS_PASSAGES else cell for cell, text in zip(cells, texts, strict=True)]
        for name, cells in metadata.given.items()
    }


def _in_letters(name: str) -> str:
    """A name that formulas take as it is, in R and in pandas."""
    return "_".join("".join(sign if f"a{sign}".isidentifier() else " " for sign in name[:LONGEST_TITLE]).split())


def _spellings(vocabulary: Vocabulary) -> list[list[str]]:
    """The forms of each word as a text would have them, the longest first."""
    return [sorted((spelled(form.split("_")) for form in own), key=len, reverse=True) for own in vocabulary.forms()]


def _verdicts(themes: ThemeSet, texts: Iterable[str], tokens: Csr, ranks: Ints) -> dict[str, list[str]]:
    """Each row's main theme, its second, and the words that gave most to the main one."""
    main, second = ranks
    names = {number: themes.name_of(number) for number in themes.numbers} | {NO_THEME: ""}
    spellings = _spellings(themes.passages.vocabulary)
    parts = themes.as_edited(themes.found.model.parts).take(slice(None))
    deciding = []
    for row, (theme, text) in enumerate(zip(main.tolist(), map(normalise, texts), strict=True)):
        used, uses = np.unique(tokens.row(row)[0], return_counts=True)
        given = uses * parts[used, theme] * (theme != NO_THEME)
        strongest = np.argsort(-given, kind="stable")[:DECIDING_WORDS]
        strongest = strongest[given[strongest] > reading.LEAST_MARKED * given.max(initial=0)]
        typed = (
            next((form for form in spellings[word] if form in text), spellings[word][-1]) for word in used[strongest]
        )
        deciding.append(", ".join(typed))
    columns = [names[theme] for theme in main], [names[theme] for theme in second], deciding
    return dict(zip(CODED_NAMES, columns, strict=True))


def overview(themes: ThemeSet) -> dict[str, list[Any]]:
    """A row for each theme, and one for the documents that have none."""
    total = themes.passages.has_text.sum()
    rows: list[tuple[Any, ...]] = [
        (
            theme.number,
            theme.name,
            theme.rows,
            round(theme.rows / total, 4),
            round(theme.stability, 2),
            theme.mark or "new" * theme.new,
            ", ".join(spelled(word.split("_")) for word in theme.words),
            reading.typical_text(themes, theme.number),
        )
        for theme in themes.described()
    ]
    rows.append((None, NONE, themes.unthemed, round(themes.unthemed / total, 4), None, "", "", ""))
    header = "theme", "name", "rows", "share_of_rows", "stability", "mark", "top_words", "typical_text"
    return dict(zip(header, map(list, zip(*rows, strict=True)), strict=True))


def table(themes: ThemeSet, metadata: Metadata, per: str, as_typed: bool = False) -> dict[str, Any]:
    """Each column's name with its values. A document with no text has NaN for its shares.

    The user's columns of numbers are given as numbers, unless they are wanted `as_typed`.
    """
    passages = themes.passages
    sizes = np.bincount(passages.documents, minlength=len(metadata.sources))
    texts = list(joined_passages(passages.texts.all(), sizes))
    given: dict[str, Any] = _given_columns(metadata, texts) | ({} if as_typed else metadata.values)
    own: dict[str, Any]
    if check_choice("per", per, UNITS) == "passage":
        documents = passages.documents
        given = {name: given[name] for name in metadata.cells}
        own = {"passage": np.arange(len(documents)), "words": passages.lengths, "text": passages.texts.all()}
        shares = [themes.shares.column(theme) for theme in themes.numbers]
        verdicts = _verdicts(themes, own["text"], passages.tokens, themes.ranks_of_passages)
    else:
        documents = np.arange(len(themes.passages.document_lengths))
        own = {
            "passages": sizes,
            "words": themes.passages.document_lengths,
        }
        shares = [
            np.where(themes.passages.document_lengths, themes.document_shares[:, theme], np.nan)
            for theme in themes.numbers
        ]
        verdicts = _verdicts(themes, texts, passages.document_tokens, themes.ranks_of_documents)
    own = {**verdicts, "document": documents, "source": [metadata.sources[document] for document in documents], **own}
    theirs = [[values[document] for document in documents] for values in given.values()]
    titles = [f"theme_{theme}_{_in_letters(themes.name_of(theme))}" for theme in themes.numbers]
    names = distinct([*given, *own, *titles])  # The user's columns keep their names.
    return dict(zip(names, [*theirs, *own.values(), *shares], strict=True))


def has_corrections(path: PathLike) -> bool:
    """Whether someone has added a column to an earlier export, or changed a theme so that its share does not fit."""
    with open(path, encoding="utf-8-sig", errors="replace", newline="") as file:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
        rows = csv.reader(file, delimiter=separator_for(path))
        header = next(rows, [])
        start = max((at for at, name in enumerate(header) if name.startswith(CODED_NAMES[0])), default=len(header))
        if not all(map(_OWN_COLUMN.fullmatch, header[start:])):
            return True
        titles = {
            at: name.split("_", 2)[-1] for at, name in enumerate(header) if at > start and name.startswith("theme_")
        }
        for row in filter(None, rows if titles else ()):
            if len(row) != len(header):
                return True
            shares = {at: float(row[at]) for at in titles if re.fullmatch(r"[\d.e-]*[1-9][\d.e-]*", row[at])}
            largest = [*sorted(shares.values(), reverse=True), 0, 0]
            main, second = (_in_letters(cell.removeprefix("'")) for cell in row[start : start + 2])
            fitting = [[titles[at] for at in shares if shares[at] == share] for share in largest[:2]]
            if bool(row[start]) != bool(shares) or not all(
                any(re.fullmatch(rf"{name}(_\d+)?", title) for title in own)
                for name, own in zip((main, second), fitting, strict=True)
                if name
            ):
                return True
    return False
