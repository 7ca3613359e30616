"""Texts with labels: from a table, from fastText's format, or from a folder for each label."""

import json
import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from sparsewords._core.errors import InputError, MissingExtraError, excerpt, listing, plural, warn
from sparsewords.io.documents import Document, Origin, TextColumns, one_name, table_documents
from sparsewords.io.formats import FASTTEXT, LABEL_PREFIX, File, read_table, whole_text
from sparsewords.io.streams import NotTextError, PathLike, is_hidden, one_stream, streams
from sparsewords.io.tables import (
    CODED_NAMES,
    LABEL_NAMES,
    PLAIN_LABEL_NAMES,
    SPLIT_NAMES,
    TEXT_NAMES,
    Table,
    as_text,
    choose_text_columns,
    fold,
    repeats_itself,
    words_per_cell,
)
from sparsewords.text.tokenizer import normalise

# --- Which columns hold the labels.

_YES = {"1", "true", "yes", "y", "x", "✓", "✔"}
_NO = {"0", "false", "no", "n", ""}
_NUMBERED = re.compile(r"(label|tag|category|topic|intent|class)[ _.-]?\d+", re.IGNORECASE)
_DATE = re.compile(r"\d\d?[-/.]\d\d?[-/.]\d\d|\d{4}[-/]\d\d")
SURE_LABEL_NAMES = (*PLAIN_LABEL_NAMES, "cats", "accept")  # The last two are spaCy's and Prodigy's.
PLURAL_LABEL_NAMES = ("tags", "categories", "topics", "intents", "classes")


def is_ticked(cell: str) -> bool | None:
    """Whether a cell says yes or no, or None if it says something else."""
    cell = re.sub(r"[.,]0+$", "", cell.strip().casefold())
    return True if cell in _YES else False if cell in _NO else None


def holds_ticks(table: Table, column: int) -> bool:
    """Whether most of a column's cells say yes or no. The others are then mistakes, which reading reports."""
    cells = table.values(column)
    return not cells or 2 * sum(is_ticked(cell) is not None for cell in cells) > len(cells)


def label_columns(table: Table, text_name: str | None, label_names: str | None, known: Sequence[str] = ()) -> list[int]:
    """The columns of a table that spreads a text's labels over several; and none, if a single column holds them.

    `label_names` may list them, with commas between. Otherwise they are those of the `known` labels, if it has any.
    """
    if label_names is not None:
        is_list = "," in label_names and not table.find([label_names])
        return [table.column(name.strip()) for name in label_names.split(",")] if is_list else []
    named = [column for column, name in enumerate(table.header) if table.has_header and name and name != text_name]
    if len(numbered := [column for column in named if _NUMBERED.fullmatch(table.header[column])]) > 1:
        return numbered
    ticked = [column for column in named if holds_ticks(table, column)]
    if len(own := [column for column in ticked if table.header[column] in known]) > 1:
        if missing := [label for label in known if label not in table.header]:
            raise InputError(
                f"{table.name}: there is no column for {listing(missing)}; to go without, give `label_column`"
            )
        return own
    has_other = set(table.find([*LABEL_NAMES, *PLURAL_LABEL_NAMES, *SURE_LABEL_NAMES])) - set(ticked)
    return ticked if sum(bool(table.values(column)) for column in ticked) > 1 and not has_other else []


def text_and_label_columns(
    table: Table, text_name: str | None, label_name: str | None, multi_label: bool
) -> tuple[list[int], int]:
    if len(table.header) < 2:
        raise InputError(
            f"{table.name}: no labels found; expected a table with a text and a label column, "
            "lines that start with __label__, or a folder for each label"
        )
    label = None if label_name is None else table.column(label_name)
    for usual in (CODED_NAMES[:1], ["label"], SURE_LABEL_NAMES, PLURAL_LABEL_NAMES if multi_label else ()):
        if label is None and len(matches := table.find(usual)) == 1 and table.header[matches[0]] != text_name:
            label = matches[0]
    taken = table.find(LABEL_NAMES) if label is None else [label]
    if len(table.header) == 2 and not taken and not table.find(TEXT_NAMES):
        taken = [min((1, 0), key=lambda column: sum(map(len, table.values(column))))]
    if table.find(CODED_NAMES[:1]):  # In a study's export, the user's own columns come first.
        taken = [
            *taken,
            *(
                column
                for column in range(table.find(CODED_NAMES[:1])[0], len(table.header))
                if fold(table.header[column]) != "text"
            ),
        ]
    texts = choose_text_columns(table, text_name, taken)
    label = _guess_label(table, texts) if label is None else label
    if text_name is None and words_per_cell(table, texts[0]) < 1.5 and words_per_cell(table, label) > 3:
        raise InputError(
            f"{table.name}: the column {table.header[texts[0]]!r} has single words, and the labels would be sentences; "
            "give `text_column` and `label_column`, as numbers if the first row is no header"
        )
    if label in texts:
        raise InputError(f"{table.name}: the column {table.header[label]!r} cannot be both the text and the label")
    return texts, label


def _guess_label(table: Table, texts: Sequence[int]) -> int:
    """The only other column, or the only one that could hold labels. A column that names splits is neither."""
    values = {column: table.values(column) for column in range(len(table.header)) if column not in texts}
    others = [column for column in values if not {value.lower() for value in values[column]} <= SPLIT_NAMES]
    is_table = bool(table.find(TEXT_NAMES)) or table.kind != "separated values"  # Prose has commas too.
    if len(others) == 1 and is_table and table.header[others[0]].casefold() not in ("id", "", table.part):
        return others[0]
    undated = [column for column in others if not all(map(_DATE.match, values[column]))]
    repeating = [column for column in undated if repeats_itself(table, column, 0.75)]
    varying = [column for column in repeating if len(set(values[column])) > 1] or repeating
    possible = sorted({*varying, *table.find(LABEL_NAMES)} - set(texts))
    if plural := table.find(PLURAL_LABEL_NAMES):
        raise InputError(
            f"{table.name}: {table.header[plural[0]]!r} may hold several labels; give `multi_label`, or `label_column`"
        )
    if len(possible) == 1:
        return possible[0]
    if label_columns(table, None, None):
        raise InputError(
            f"{table.name}: the labels seem to be in several columns; give `multi_label`, or `label_column`"
        )
    names = listing([table.header[column] for column in possible] or table.header)
    cause = "cannot tell which column holds the labels" if possible else "no labels found that are obvious"
    raise InputError(f"{table.name}: {cause}; give `label_column`, one of {names}")


# --- Labels as people and tools write them: in lists, joined by a sign, or as 1 here and 1.0 there.

_SIGNS = re.compile(r"[,;|#\n]+")
_WEAK_SIGNS = re.compile(r"[\s/+&]+")  # These are also common inside the name of one label.
_QUOTED = re.compile(r"'([^']*)'|\"([^\"]*)\"")
_QUOTED_LIST = re.compile(rf"\s*(?:(?:{_QUOTED.pattern})[,\s]*)+")  # Python, NumPy and JSON write lists so.


def label_key(label: object) -> str:
    """Labels with one key are the same label: 1 and 1.0, or "Food." and food. But 01 is not 1, 1.10 1.1, nor IT it."""
    text = " ".join(str(label).split())
    if number := re.fullmatch(r"(-?(?:0|[1-9]\d*))\.0+", text):
        return number[1]
    text = re.sub(r"(?<=[\w)]) ?[.,;:。]$", "", text)
    return normalise(text) if len(text) > 2 else text


def labels_in(where: str, cell: list[Any] | dict[str, Any]) -> list[str]:
    """The labels in a list, or in an object that has a score or a tick for each label."""
    if isinstance(cell, dict) and isinstance(cell.get("choices"), list):
        cell = cell["choices"]
    if isinstance(cell, list) and not any(isinstance(label, list | dict) for label in cell):
        return list(dict.fromkeys(filter(None, map(as_text, cell))))
    if isinstance(cell, dict) and all(isinstance(score, int | float | None) for score in cell.values()):
        return [label for label, score in cell.items() if (score or 0) >= 0.5]
    raise InputError(f"{where}: {excerpt(as_text(cell))} is not a label; choose another column with `label_column`")


def joined_labels(labels: Collection[str]) -> dict[str, list[str]]:
    """Those of the distinct `labels` that are several others joined, each with its parts."""
    parts = {label: [part.strip("'\" ") for part in _SIGNS.split(label.strip("[](){}")) if part] for label in labels}
    alone = {own[0] for own in parts.values() if len(own) == 1}
    uses = Counter(part for own in parts.values() for part in set(own))
    joined = {}
    for label, own in parts.items():
        weak = _WEAK_SIGNS.split(label)
        if len(own) > 1 and (label[0] == "[" or alone & set(own) or all(uses[part] > 1 for part in own)):
            joined[label] = own
        elif len(weak) > 1 and alone >= set(weak):
            joined[label] = weak
    return joined


def _listed(cell: str) -> list[str] | None:
    """The labels of a cell that is written as Python, NumPy or JSON write a list or an object."""
    if _QUOTED_LIST.fullmatch(_without_brackets(cell)):
        return [single or double for single, double in _QUOTED.findall(cell)]
    with suppress(ValueError, RecursionError):
        if isinstance(scores := json.loads(cell), dict):
            return labels_in("", scores)
    return None


def _without_brackets(cell: str) -> str:
    found = re.fullmatch(r"\[([^][]*)\]|\(([^()]*)\)|\{([^{}]*)\}", cell.strip())
    return "".join(found.groups("")) if found else cell.strip()


def split_cells(cells: Collection[str], known: Collection[str] = ()) -> dict[str, list[str]]:
    """The labels in each of the distinct cells of a column that may hold several. A `known` label is never cut.

    One sign separates them, so that a label can hold the others. Any other sign separates only labels that also
    stand alone.
    """
    parts = {
        cell: own for cell in cells if (own := [cell.strip()] if cell.strip() in known else _listed(cell)) is not None
    }
    bare = {cell: _without_brackets(cell) for cell in cells if cell not in parts}
    uses = {sign: sum(sign in text for text in bare.values()) for sign in "|;\n,"}
    # Whoever needed one of the rarer signs did so because the labels have commas.
    sign = next(sign for sign, count in uses.items() if 10 * count > max(uses.values()) or sign == ",")
    pieces = {cell: [piece.strip().strip('"') for piece in text.split(sign)] for cell, text in bare.items()}
    joined = joined_labels({*known, *filter(None, chain.from_iterable(pieces.values()))})
    # Where a sign does the separating, a space is part of a label's name.
    joined = {
        label: own
        for label, own in joined.items()
        if label not in known and (set(own) <= set(known) or not (uses[sign] and own == label.split()))
    }
    parts |= {cell: [label for piece in own for label in joined.get(piece, [piece])] for cell, own in pieces.items()}
    return {cell: list(dict.fromkeys(filter(None, own))) for cell, own in parts.items()}


def refuse_joined(name: str, labels: Iterable[str], places: Iterable[str], known: Collection[str] = ()) -> None:
    """`places` says where each label stands. A `known` label is one, whatever it looks like."""
    rows = list(zip(labels, places, strict=True))
    joined = joined_labels({label for label, _ in rows})
    if found := [(label, place) for label, place in rows if label in joined and label not in known]:
        label, place = found[0]
        raise InputError(
            f"{name}, {place}: {excerpt(label)} seems to be {len(joined[label])} labels ({listing(joined[label])}), "
            f"and {plural(len(found), 'row')} in all have several; give `multi_label` if so, "
            "or turn that off (`multi_label=False`) to make a class of each combination"
        )


def merge_spellings(name: str, labels: list[str], known: Collection[str]) -> list[str]:
    """Each label in its shortest spelling, or else its commonest, with a warning. A `known` label stays as it is."""
    spellings: dict[str, str] = {}
    for label in sorted(dict(Counter(labels).most_common()), key=len):
        spellings.setdefault(label_key(label), label)
    chosen = {label: label if label in known else spellings[label_key(label)] for label in dict.fromkeys(labels)}
    if other := next((label for label in chosen if chosen[label] != label), None):
        warn(f"{name}: the labels {chosen[other]!r} and {other!r} are the same value, and were merged")
    return [chosen[label] for label in labels]


# --- Reading.


@dataclass(frozen=True)
class LabelledTexts:
    texts: list[str]
    labels: list[Any]  # Each is a str, or with `multi_label` a list of them.
    text_column: str | None = None  # The names of the columns that were read, in a table with a header.
    label_column: str | None = None
    places: list[str] = field(default_factory=list, compare=False, repr=False)  # Each is a row's line, or its file.
    unlabelled: list[str] = field(default_factory=list, compare=False, repr=False)  # These texts had no label.

    def __len__(self) -> int:
        return len(self.texts)


def read_labelled(
    path: PathLike,
    *,
    text_column: TextColumns = None,
    label_column: str | None = None,
    encoding: str | None = None,
    multi_label: bool | None = None,
) -> LabelledTexts:
    """Read texts and their labels. Labels stay as typed, less the spaces around them.

    Rows with no text or no label are skipped, with a warning. The texts that have no label are kept apart, as
    `unlabelled`, which `train_classifier` takes.

    Args:
        path: A table, a file of fastText's lines, or a folder that has a folder for each label.
        text_column: The column of texts: its name, or its number from 1. Several, in a list, make one text. By
            default it is guessed.
        label_column: The column of labels, in the same way.
        encoding: The encoding of the files. By default it is detected.
        multi_label: Whether each text has a list of labels, which may be empty. They come from a list, a cell such as
            "a, b", a column of 0 and 1 for each label, or fastText's lines. `label_column` may then name several
            columns, with commas between. By default, cells that join several labels are refused; False makes a
            class of each combination.
    """
    return read_labelled_like(path, (None, None), text_column, label_column, encoding, multi_label)


def read_labelled_like(
    path: PathLike,
    usual: Sequence[str | None],
    text_columns: TextColumns,
    label_column: str | None,
    encoding: str | None,
    multi_label: bool | None = None,
    labels: Iterable[object] = (),
    uses_unlabelled: bool = False,
) -> LabelledTexts:
    """`usual` names a text and a label column to take, if the table has them and no others are asked for.

    `labels` are those of a classifier, which help to read several labels to a text.
    """
    known = list(map(str, labels))
    gather = partial(_gather_lists if multi_label else partial(_gather, uses_unlabelled=uses_unlabelled), known=known)
    if os.path.isdir(path):
        return gather(os.fspath(path), _from_folders(Path(path), encoding), "label")
    text_column = one_name(text_columns)
    asked = [name for name in (text_column, label_column) if name]
    names = asked or [*TEXT_NAMES, *LABEL_NAMES, *filter(None, usual)]
    with one_stream(path) as stream:
        table = read_table(File(stream, encoding, names, has_labels=True))
        if table.kind == FASTTEXT:
            return gather(stream.name, table_documents(table, [1]), "label")
        table = table.whole()
        text_column = text_column or table.known(usual[0])
        label_column = label_column or table.known(usual[1])
        if multi_label and (several := label_columns(table, text_column, label_column, known)):
            return _from_columns(table, choose_text_columns(table, text_column, several), several)
        text_at, label_at = text_and_label_columns(table, text_column, label_column, bool(multi_label))
        documents = table_documents(table, text_at)
        if "answer" in table.header and table.header[label_at] != "answer":
            documents = _accepted(table, documents)
        data = gather(stream.name, documents, table.keys[label_at])
    if multi_label is None:
        refuse_joined(stream.name, data.labels, data.places, known)
    if not table.has_header:
        return data
    return replace(data, text_column=_name_of(table, text_at), label_column=table.header[label_at])


def _name_of(table: Table, text_at: list[int]) -> str | None:
    return one_name([table.header[column] for column in text_at])


def _from_columns(table: Table, text_at: list[int], several: list[int]) -> LabelledTexts:
    """Either each of those columns stands for a label and holds ticks, or each holds a label's name."""
    filled = [column for column in several if table.values(column)]
    are_ticks = 2 * sum(holds_ticks(table, column) for column in filled) >= len(filled)

    def label_in(document: Document, column: int) -> str:
        cell = document.cell(table.keys[column])
        if not are_ticks:
            return cell
        if (tick := is_ticked(cell)) is None:
            raise InputError(
                f"{table.name}, {document.place}: the column {table.header[column]!r} has {excerpt(cell)}, but a "
                "label's column holds 0 or 1; correct it, or list the labels' columns with `label_column`"
            )
        return table.header[column] if tick else ""

    def with_list(document: Document) -> Document:
        return document._replace(columns={"label": [label_in(document, column) for column in several]})

    data = _gather_lists(table.name, map(with_list, table_documents(table, text_at)), "label")
    return replace(data, text_column=_name_of(table, text_at))


def _accepted(table: Table, documents: Iterator[Document]) -> Iterator[Document]:
    """Prodigy keeps the rows whose label was found wrong, and marks them in the column `answer`."""
    is_prodigy = set(table.values(table.header.index("answer"))) <= {"accept", "reject", "ignore"}
    refused = []
    for document in documents:
        if is_prodigy and document.cell("answer") in ("reject", "ignore"):
            refused.append(document.place)
        else:
            yield document
    if refused:
        rows = plural(len(refused), "row")
        warn(f"{table.name}: {rows} skipped for the answer 'reject' or 'ignore', the first at {refused[0]}")


def _from_folders(root: Path, encoding: str | None) -> Iterator[Document]:
    entries = sorted(entry for entry in root.iterdir() if not is_hidden(entry.name))
    folders = [entry for entry in entries if entry.is_dir()]
    if not folders:
        raise InputError(f"{root}: no labels found; expected a folder for each label, with a file for each text")
    splits = [folder.name for folder in folders if folder.name.lower() in SPLIT_NAMES]
    if len(splits) >= min(2, len(folders)):
        raise InputError(f"{root}: {listing(splits)} name splits, not labels; give one, such as {root / splits[-1]}")
    if loose := [entry.name for entry in entries if not entry.is_dir()]:
        warn(f"{root}: skipped {plural(len(loose), 'file')} outside the labels' folders: {listing(loose, 3)}")
    for folder in folders:
        for stream in streams(folder):
            try:
                text = whole_text(File(stream, encoding)).strip()
                yield Document(Origin(stream.name), 0, text, {"label": folder.name})
            except (NotTextError, MissingExtraError) as error:
                warn(f"skipped {error}")


def _labels_of(document: Document, key: str) -> list[str] | str:
    """The row's labels if its format lists them, and otherwise its cell."""
    where = f"{document.origin.name}, {document.place}"
    cell = document.columns.get(key)
    if document.origin.kind == FASTTEXT:
        labels = [label.rstrip(",;") for label in document.cell(key).split()]
        if len(labels) == 1 and re.search("[,;]", labels[0]):
            raise InputError(
                f"{where}: the label is joined to the text by a comma or semicolon "
                f"({excerpt(LABEL_PREFIX + labels[0])}); put a space between them"
            )
        return labels
    return labels_in(where, cell) if isinstance(cell, list | dict) else document.cell(key)


def _label_of(document: Document, key: str) -> str:
    """The row's one label, which is empty if it has none."""
    labels = _labels_of(document, key)
    if isinstance(labels, list) and len(labels) > 1:
        raise InputError(
            f"{document.origin.name}, {document.place}: {len(labels)} labels ({listing(labels)}), "
            "but a text can have only one without `multi_label`"
        )
    return "".join(labels).strip()


def _gather(
    name: str, documents: Iterator[Document], label_key: str, known: Sequence[str], uses_unlabelled: bool
) -> LabelledTexts:
    texts = []
    labels = []
    unlabelled = []
    places = []
    skipped = []
    blank = 0
    for document in documents:
        label = _label_of(document, label_key)
        if document.text.strip() and label:
            texts.append(document.text)
            labels.append(label)
            places.append(document.place)
        elif document.text.strip():
            unlabelled.append(document.text)
            skipped += [] if uses_unlabelled else [document.place]
        elif any(document.cell(key).strip() for key in document.columns):
            skipped.append(document.place)
        else:
            blank += document.origin.kind != FASTTEXT
    if not texts:
        raise InputError(f"{name}: no row has both a text and a label")
    if skipped:
        rows = plural(len(skipped) + blank, "row")
        warn(f"{name}: {rows} skipped for lack of a text or a label, the first at {skipped[0]}")
    return LabelledTexts(texts, merge_spellings(name, labels, known), places=places, unlabelled=unlabelled)


def _gather_lists(name: str, documents: Iterator[Document], label_key: str, known: Sequence[str] = ()) -> LabelledTexts:
    texts = []
    cells = []
    places = []
    skipped = []
    for document in documents:
        cell = _labels_of(document, label_key)
        if document.text.strip():
            texts.append(document.text)
            cells.append(cell)
            places.append(document.place)
        elif "".join(cell).strip():
            skipped.append(document.place)
    parts = split_cells({cell for cell in cells if isinstance(cell, str)}, set(known))
    lists = [parts[cell] if isinstance(cell, str) else list(filter(None, map(str.strip, cell))) for cell in cells]
    if not any(lists):
        raise InputError(f"{name}: no row has both a text and a label")
    if skipped:
        warn(f"{name}: {plural(len(skipped), 'row')} skipped for lack of a text, the first at {skipped[0]}")
    if blank := [
        place for place, cell in zip(places, cells, strict=True) if isinstance(cell, str) and not cell.strip()
    ]:
        warn(
            f"{name}: {plural(len(blank), 'row')} with an empty cell taken to fit no label, the first at {blank[0]}; "
            "remove any that were never labelled"
        )
    used = list(chain.from_iterable(lists))
    if set(map(str.casefold, used)) in ({"0", "1"}, {"false", "true"}) and max(map(len, lists)) > 1:
        raise InputError(f"{name}: the labels are lists of 0 and 1; write their names, or give each label a column")
    spelled = dict(zip(used, merge_spellings(name, used, known), strict=True))
    return LabelledTexts(texts, [list(dict.fromkeys(map(spelled.get, own))) for own in lists], places=places)
