"""Which of a study's columns its page holds: those that the user names, and those that point to no single person."""

import copy
import re
from pathlib import PureWindowsPath
from typing import NamedTuple

import numpy as np

from sparsewords._core.errors import InputError
from sparsewords._core.matrices import Ints
from sparsewords.io.tables import distinct, fold
from sparsewords.report.masking import masked_name, masked_names
from sparsewords.text.metadata import NO_GROUP, Grouping
from sparsewords.themes.question import named_unit, unit_numbers
from sparsewords.themes.study import Study

MOST_COLUMNS = 6
MOST_GROUPS = 60  # A column with more values, such as a title, is not charted.
FEW_GROUPS = 12  # Columns with no more groups come before the others.
SMALLEST_GROUP = 4  # A value that fewer documents share is rare.
OTHERS = "(others)"
LONGEST_CELL = 300

# By their counts, people who each gave many answers look just like departments. Only the heading tells them apart.
_PERSON = "customer|client|patient|respondent|participant|interviewee|employee|student|user|sender|from|to|recipient"
_THING = "file|company|product|project|team|group|party|country|state|city|region|department|category|channel|sheet"
_PERSONAL_HEADING = re.compile(
    rf"(?!(?:{_THING})name$).*(?:(?<!tour)name|birth|address|phone|email).*|(?:{_PERSON})(?:id)?|dob|born"
    "|(?:pr[eé])?nom|nombre|nome|apellidos?|(?:voor|achter)?naam|имя|фамилия|фио|姓名|氏名|"
    "geburts.*|.*(?:naissance|nacimiento)"
)


class Columns(NamedTuple):
    study: Study  # Here the values that may not be shown are pooled.
    charted: dict[str, Grouping]  # Those of times come first.
    named: list[str]
    cluster: str | None

    @property
    def held(self) -> list[str]:
        return [name for name in self.study.metadata.cells if name in self.charted or name in self.named]

    def cluster_for(self, column: str) -> str | None:
        """The groups of a question cannot be its units too."""
        return None if column == self.cluster else self.cluster

    def _cell(self, name: str, document: int, groupings: dict[str, Grouping]) -> str:
        """A column that was not named gives only a year, or a group or a period of its charts; so no date of birth."""
        cell = self.study.metadata.cells[name][document]
        if name in self.named or (groupings[name].step and re.fullmatch(r"\d{4}", cell)):
            return cell if len(cell) <= LONGEST_CELL else cell[:LONGEST_CELL] + "…"
        grouping = groupings[name]
        group = grouping.numbers[document]
        if group == NO_GROUP:
            return ""
        return "week of " * (grouping.step == "week") + str(grouping.labels[group])

    def heading(self, document: int, groupings: dict[str, Grouping]) -> list[str]:
        """What stands above a passage. The folders of a source are columns, and so are left out of it."""
        source = re.split(r"[/\\]", self.study.metadata.sources[document])[-1]
        if self.cluster == "file":
            source = f"document {document + 1}"
        cells = ((name, self._cell(name, document, groupings)) for name in self.held)
        return [source, *(f"{name}: {cell}" for name, cell in cells if cell and (name, cell) != ("file", source))]


def _pooled_cells(cells: list[str], grouping: Grouping, clusters: Ints) -> list[str] | None:
    """The cells with `OTHERS` for the values that may point to a person; or None, if that leaves little to chart."""
    members = [clusters[grouping.numbers == group] for group in range(len(grouping.labels))]
    sizes = np.array(list(map(len, members)))
    is_shown = np.array([masked_name(str(label)) == str(label) for label in grouping.labels])
    # A few rare values are ordinary, as is a president of one speech. Where most are rare, people typed their own.
    if 2 * np.count_nonzero(sizes < SMALLEST_GROUP) > len(sizes):
        is_shown &= sizes >= SMALLEST_GROUP
    # A column whose groups are single clusters would give the clusters away under another name.
    is_shared = np.array([len(set(own)) > 1 for own in members])
    if is_shown.sum() < 2 or 2 * sizes[is_shown & is_shared].sum() <= sizes.sum():
        return None
    pairs = zip(cells, grouping.numbers, strict=True)
    return [cell if group == NO_GROUP or is_shown[group] else OTHERS for cell, group in pairs]


def _without_folders(cells: list[str]) -> list[str]:
    """A whole path tells of the machine and of its user. Windows' rules read the paths of every system."""
    paths = {cell: path.name for cell in dict.fromkeys(cells) if (path := PureWindowsPath(cell)).root}
    names = dict(zip(paths, distinct(paths.values()), strict=True))
    return [names.get(cell, cell) for cell in cells]


def choose_columns(study: Study, cluster: str | None, named: list[str], unmasked: bool) -> Columns:
    chosen = study.theme_set.passages.has_text
    unit = named_unit(study.metadata, cluster) if cluster else None
    clusters = unit_numbers(study.metadata.cells[unit], np.arange(len(chosen))) if unit else np.arange(len(chosen))
    # A table with no header has the cells of its first row for names.
    names = list(study.metadata.cells)
    shown = dict(zip(names, names if unmasked else masked_names(names), strict=True))
    metadata = copy.copy(study.metadata)
    metadata.cells = {shown[name]: cells for name, cells in metadata.cells.items()}
    cluster = shown[unit] if unit else cluster
    named = [shown[study.metadata.name_of(name)] for name in named]
    if "path" in metadata.cells and "path" not in named:
        metadata.cells["path"] = _without_folders(metadata.cells["path"])
    hidden = set(map(fold, study.record.get("hidden_columns", [])))
    found = {}
    for name, column in shown.items():
        is_personal = _PERSONAL_HEADING.fullmatch(re.sub(r"[\W\d_]", "", fold(name)))
        if column not in named and (column == cluster or fold(name) in hidden or is_personal):
            continue
        try:
            is_timed = metadata.holds_times(column)
            grouping = metadata.periods(column, None, chosen) if is_timed else metadata.categories(column, chosen)
        except InputError:  # Dates that cannot be read stop the page only if the user asked for them.
            if column in named:
                raise
            continue
        if not 2 <= len(grouping.labels) <= min(MOST_GROUPS, int((grouping.numbers != NO_GROUP).sum()) - 1):
            continue
        if column not in named and grouping.starts is None:
            if (pooled := _pooled_cells(metadata.cells[column], grouping, clusters)) is None:
                continue
            metadata.cells[column] = pooled
            grouping = metadata.categories(column, chosen)
        found[column] = grouping
    # Dates that all lie long before those of another column are most likely of birth, whatever their heading.
    starts = {column: grouping.starts for column, grouping in found.items() if grouping.starts is not None}
    latest = max((own[0] for own in starts.values()), default=0)
    found = {
        column: grouping
        for column, grouping in found.items()
        if column in named or column not in starts or not latest - 100 < starts[column][-1] < latest - 10
    }
    ordered = sorted(found, key=lambda column: (found[column].starts is None, len(found[column].labels) > FEW_GROUPS))
    charted = {column: found[column] for at, column in enumerate(ordered) if at < MOST_COLUMNS or column in named}
    return Columns(Study(study.theme_set, metadata, study.record), charted, named, cluster)
