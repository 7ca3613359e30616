"""Results as tables in Jupyter, and as plain data."""

from collections.abc import Iterable, Sequence
from dataclasses import is_dataclass
from html import escape
from typing import Any, TypeVar

Item = TypeVar("Item")


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.3f}"
    if isinstance(value, list):
        return " ".join(str(item[0] if isinstance(item, tuple) else item) for item in value)
    return "" if value is None else str(value)


def html_table(header: Sequence[str], rows: Iterable[Iterable[object]], caption: str = "") -> str:
    """`tex2jax_ignore` keeps a notebook from reading dollar signs in users' words as mathematics."""
    head = "".join(f"<th>{escape(name)}</th>" for name in header)
    body = "".join("<tr>" + "".join(f"<td>{escape(_cell(value))}</td>" for value in row) + "</tr>" for row in rows)
    return (
        f'<table class="tex2jax_ignore mathjax_ignore"><caption>{escape(caption)}</caption>'
        f"<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
    )


def _is_record(item: object) -> bool:
    return is_dataclass(item) or hasattr(item, "_asdict")


def fields_of(item: Any) -> dict[str, Any]:
    return dict(vars(item) if is_dataclass(item) else item._asdict())


def plain(value: Any) -> Any:
    """Results as what JSON can hold: dataclasses and named tuples become dictionaries."""
    if _is_record(value):
        value = fields_of(value)
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    return [plain(item) for item in value] if isinstance(value, list | tuple) else value


class Results(list[Item]):
    """A plain list of named tuples or dataclasses, which a notebook shows as a table."""

    def _repr_html_(self) -> str:
        return html_table(list(fields_of(self[0])) if self else [], (fields_of(item).values() for item in self))


class Record:
    """A dataclass that a notebook shows as a table of its figures."""

    def _repr_html_(self) -> str:
        figures = ((name, getattr(self, name)) for name in dir(self) if not name.startswith("_"))
        tables = [Results(value)._repr_html_() for value in vars(self).values() if isinstance(value, list)]
        numbers = ((name, value) for name, value in figures if isinstance(value, int | float | None))
        return "".join([html_table((), numbers), *tables])
