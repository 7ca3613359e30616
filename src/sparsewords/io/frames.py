"""Tables that a caller holds in memory: a pandas or Polars data frame, a dictionary of columns, or a list of rows."""

from collections.abc import Iterable, Mapping
from typing import Any

from sparsewords._core.errors import InputError
from sparsewords.io.tables import Table, from_objects

NAME = "the data frame"


def is_frame(source: object) -> bool:
    has_rows = isinstance(source, list | tuple) and bool(source) and all(isinstance(row, Mapping) for row in source)
    return has_rows or isinstance(source, Mapping) or hasattr(source, "columns")


def _columns(source: Any) -> Mapping[Any, Iterable[Any]]:
    """Each column's values, with None for a missing one."""
    import narwhals

    if any(getattr(getattr(source, "index", None), "names", ())):  # An index with a name holds data, such as dates.
        source = source.reset_index(drop=set(source.index.names) <= set(source.columns))
    try:
        frame = narwhals.from_native(source, eager_only=True)
    except (TypeError, narwhals.exceptions.NarwhalsError) as error:
        raise InputError(f"{NAME} cannot be read ({error})") from error
    return {
        column.name: [
            None if is_null else value for value, is_null in zip(column.to_list(), column.is_null(), strict=True)
        ]
        for column in frame.iter_columns()
    }


def as_table(source: Any) -> Table:
    rows = source
    if not isinstance(source, list | tuple):
        given = source if isinstance(source, Mapping) else _columns(source)
        if not all(isinstance(values, Iterable) and not isinstance(values, str) for values in given.values()):
            raise InputError("a dictionary must give each column's name with a list of its values")
        columns = [list(values) for values in given.values()]
        if len(set(map(len, columns))) > 1:
            raise InputError("the columns of the dictionary differ in length")
        rows = [dict(zip(given, row, strict=True)) for row in zip(*columns, strict=True)]
    if not rows:
        raise InputError(f"{NAME} has no rows")
    named = ({str(name): value for name, value in row.items()} for row in rows)
    return from_objects(NAME, "data frame", list(enumerate(named, 1)), "row")
