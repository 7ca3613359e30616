"""Which column of a table holds the texts, and which the labels."""

import re
from collections.abc import Sequence

from sparsewords._core.errors import InputError, excerpt, listing, warn
from sparsewords.io.tables import MissingColumnError, Table

TEXT_NAMES = (
    *("text", "body", "content", "sentence", "review", "message", "comment", "description"),
    *("document", "tweet", "abstract", "question", "transcript"),
)
LABEL_NAMES = ("label", "labels", "class", "category", "target", "sentiment", "topic", "tag", "intent", "type", "y")
TOOL_LABEL_NAMES = ("cats", "accept")  # Both spaCy and Prodigy keep their labels under such names.
PLURAL_LABEL_NAMES = ("tags", "categories", "topics", "intents", "classes")
SPLIT_NAMES = {"train", "training", "test", "testing", "dev", "val", "valid", "validation", "eval", "holdout"}

_YES = {"1", "true", "yes", "y", "x", "✓", "✔"}
_NO = {"0", "false", "no", "n", ""}
_NUMBERED = re.compile(r"(label|tag|category|topic|intent|class)[ _.-]?\d+", re.IGNORECASE)
_IDENTIFIER = re.compile(r"(?=.*\d)[!-~]+|https?://\S+|\S+\.[a-z]{3,4}")  # A number, a code, a link or a file's name.


def _holds_identifiers(table: Table, column: int) -> bool:
    values = table.values(column)
    return len(values) > 1 and all(_IDENTIFIER.fullmatch(value[:300]) for value in values)


def _words_per_cell(table: Table, column: int) -> float:
    return sum(len(value[:2000].split()) for value in table.values(column)) / max(1, len(table.sample))


def text_column(table: Table, name: str | None, taken: Sequence[int] = ()) -> int:
    """The named column; or, with no name, the one that obviously holds the text."""
    if name is not None:
        return table.column(name)
    free = [column for column in range(len(table.header)) if column not in taken]
    if len(matches := [column for column in table.find(["text"]) if column in free]) == 1:
        return matches[0]
    wordy = [column for column in free if not _holds_identifiers(table, column)]
    if len(matches := [column for column in table.find(TEXT_NAMES) if column in wordy]) == 1:
        return matches[0]
    if not free:
        raise MissingColumnError(f"{table.name}: no column is left to hold the text")
    if not wordy:
        raise MissingColumnError(
            f"{table.name}: the column {table.header[free[0]]!r} holds identifiers such as "
            f"{excerpt(table.values(free[0])[0])}, and no column holds text; to read it anyway, give `text_column`"
        )
    lengths = sorted(((_words_per_cell(table, column), column) for column in wordy), reverse=True)
    runner_up = lengths[1][0] if len(lengths) > 1 else 1
    if len(free) == 1 or lengths[0][0] >= max(2.5, 2 * runner_up):
        return lengths[0][1]
    raise MissingColumnError(
        f"{table.name}: cannot tell which column holds the text; give `text_column`, one of {listing(table.header)}"
    )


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
    has_other = set(table.find([*LABEL_NAMES, *PLURAL_LABEL_NAMES, *TOOL_LABEL_NAMES])) - set(ticked)
    return ticked if sum(bool(table.values(column)) for column in ticked) > 1 and not has_other else []


def text_and_label_columns(
    table: Table, text_name: str | None, label_name: str | None, multi_label: bool
) -> tuple[int, int]:
    if len(table.header) < 2:
        raise InputError(
            f"{table.name}: no labels found; expected a table with a text and a label column, "
            "lines that start with __label__, or a folder for each label"
        )
    label = None if label_name is None else table.column(label_name)
    for usual in (["label"], LABEL_NAMES, TOOL_LABEL_NAMES, PLURAL_LABEL_NAMES if multi_label else ()):
        if label is None and len(matches := table.find(usual)) == 1 and table.header[matches[0]] != text_name:
            label = matches[0]
    if len(table.header) == 2 and text_name is None and label is None and not table.find(TEXT_NAMES):
        shorter = min((1, 0), key=lambda column: sum(map(len, table.values(column))))
        text = text_column(table, None, [shorter])
    else:
        text = text_column(table, text_name, () if label is None else [label])
    if label is None:
        label = _guess_label(table, text)
        if plural := [column for column in table.find(PLURAL_LABEL_NAMES) if column not in (text, label)]:
            warn(
                f"{table.name}: the labels are taken from {table.header[label]!r}; for those in "
                f"{table.header[plural[0]]!r}, give `multi_label`, and to silence this give `label_column`"
            )
    if text_name is None and _words_per_cell(table, text) < 1.5 and _words_per_cell(table, label) > 3:
        raise InputError(
            f"{table.name}: the column {table.header[text]!r} has single words, and the labels would be sentences; "
            "give `text_column` and `label_column`, as numbers if the first row is no header"
        )
    if label == text:
        raise InputError(f"{table.name}: the column {table.header[text]!r} cannot be both the text and the label")
    return text, label


def _guess_label(table: Table, text: int) -> int:
    """The only other column, or the only one whose values repeat. A column that names splits is neither."""
    values = {column: table.values(column) for column in range(len(table.header)) if column != text}
    others = [column for column in values if not {value.lower() for value in values[column]} <= SPLIT_NAMES]
    repeating = [column for column in others if len(set(values[column])) <= 0.75 * len(table.sample)]
    is_table = bool(table.find(TEXT_NAMES)) or table.kind != "separated values"  # Prose has commas too.
    if len(others) == 1 and is_table and table.header[others[0]].casefold() not in ("id", ""):
        return others[0]
    if len(repeating) == 1:
        return repeating[0]
    if plural := table.find(PLURAL_LABEL_NAMES):
        raise InputError(
            f"{table.name}: {table.header[plural[0]]!r} may hold several labels; give `multi_label`, or `label_column`"
        )
    if label_columns(table, None, None):
        raise InputError(
            f"{table.name}: the labels seem to be in several columns; give `multi_label`, or `label_column`"
        )
    raise InputError(
        f"{table.name}: no labels found that are obvious; give `label_column`, one of {listing(table.header)}"
    )
