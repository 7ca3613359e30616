"""Which column of a table holds the texts, and which the labels."""

import re
from collections.abc import Sequence
from typing import TypeAlias

from sparsewords._core.errors import InputError, excerpt, listing, warn
from sparsewords.io.tables import BETWEEN_COLUMNS, SPLIT_NAMES, MissingColumnError, Table

TextColumns: TypeAlias = str | Sequence[str] | None

TEXT_NAMES = (
    *("text", "body", "content", "sentence", "review", "message", "comment", "description"),
    *("document", "tweet", "abstract", "question", "transcript", "full_text", "selftext", "ab"),
)
_PLAIN_LABEL_NAMES = ("label", "labels", "class", "target", "y")
SURE_LABEL_NAMES = (*_PLAIN_LABEL_NAMES, "cats", "accept")  # The last two are spaCy's and Prodigy's.
LABEL_NAMES = (*_PLAIN_LABEL_NAMES, "category", "sentiment", "topic", "tag", "intent", "type")
PLURAL_LABEL_NAMES = ("tags", "categories", "topics", "intents", "classes")

_YES = {"1", "true", "yes", "y", "x", "✓", "✔"}
_NO = {"0", "false", "no", "n", ""}
_NUMBERED = re.compile(r"(label|tag|category|topic|intent|class)[ _.-]?\d+", re.IGNORECASE)
# A number, a code, a link, a file's name, a date with its time, or JSON.
_IDENTIFIER = re.compile(r"(?=.*\d)[!-~]+|https?://\S+|\S+\.[a-z]{3,4}|[\d\W]{8,}[AP]?M?|\{\".*")
_DATE = re.compile(r"\d\d?[-/.]\d\d?[-/.]\d\d|\d{4}[-/]\d\d")


def one_name(names: TextColumns) -> str | None:
    """Inside the package, and in a saved classifier, several columns that make one text have one name."""
    return names if names is None or isinstance(names, str) else BETWEEN_COLUMNS.join(map(str, names)) or None


def _holds_identifiers(table: Table, column: int) -> bool:
    values = table.values(column)
    return len(values) > 1 and all(_IDENTIFIER.fullmatch(value[:300]) for value in values)


def _words_per_cell(table: Table, column: int) -> float:
    return sum(len(value[:2000].split()) for value in table.values(column)) / max(1, len(table.sample))


def _repeats(table: Table, column: int, share: float) -> bool:
    """Whether the column's different values are at most that share of its filled cells."""
    return len(set(table.values(column))) <= share * len(table.values(column))


def text_columns(table: Table, name: str | None, taken: Sequence[int] = ()) -> list[int]:
    """The named columns; or, with no name, the one that obviously holds the text."""
    if name is None and len(post := table.find(["title", "selftext"])) == 2:  # Many of Reddit's posts are only a title.
        return sorted(post, key=lambda column: table.header[column] == "selftext")
    return [_guess_text(table, taken)] if name is None else table.columns(name)


def _guess_text(table: Table, taken: Sequence[int]) -> int:
    free = [column for column in range(len(table.header)) if column not in taken]
    wordy = [column for column in free if not _holds_identifiers(table, column)]
    prose = [column for column in wordy if _words_per_cell(table, column) >= 4 and not _repeats(table, column, 0.5)]
    # Beside prose, a column of a few values holds a channel or a survey's question, whatever its name.
    stock = [column for column in wordy if prose and table.values(column) and _repeats(table, column, 0.2)]
    wordy = [column for column in wordy if column not in stock]
    if len(matches := [column for column in table.find(["text"]) if column in free and column not in stock]) == 1:
        return matches[0]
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


def announced_text_columns(table: Table, name: str | None) -> list[int]:
    """As `text_columns`, but a guess is told if another column has sentences too."""
    chosen = text_columns(table, name)
    others = (column for column in range(len(table.header)) if column not in chosen)
    if (
        name is None
        and not table.find(["text", "selftext"])
        and any(_words_per_cell(table, column) >= 4 for column in others)
    ):
        warn(f"{table.name}: read the text from the column {table.header[chosen[0]]!r}; `text_column` chooses others")
    return chosen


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
    for usual in (["label"], SURE_LABEL_NAMES, PLURAL_LABEL_NAMES if multi_label else ()):
        if label is None and len(matches := table.find(usual)) == 1 and table.header[matches[0]] != text_name:
            label = matches[0]
    taken = table.find(LABEL_NAMES) if label is None else [label]
    if len(table.header) == 2 and not taken and not table.find(TEXT_NAMES):
        taken = [min((1, 0), key=lambda column: sum(map(len, table.values(column))))]
    texts = text_columns(table, text_name, taken)
    label = _guess_label(table, texts) if label is None else label
    if text_name is None and _words_per_cell(table, texts[0]) < 1.5 and _words_per_cell(table, label) > 3:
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
    repeating = [column for column in undated if _repeats(table, column, 0.75)]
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
