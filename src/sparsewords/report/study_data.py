"""What a study's page holds."""

import base64
import copy
import gzip
import json
import re
import warnings
from functools import cache, partial
from itertools import pairwise
from pathlib import PureWindowsPath
from typing import Any, NamedTuple

import numpy as np

from sparsewords._core.display import plain
from sparsewords._core.errors import InputError, SparsewordsWarning
from sparsewords._core.matrices import Array, Ints
from sparsewords.io.tables import distinct, fold
from sparsewords.report.masking import masked_name, masked_names, masked_study
from sparsewords.text.metadata import NO_GROUP, Grouping
from sparsewords.text.passages import densest, known_words
from sparsewords.themes import comparisons, reading
from sparsewords.themes.effects import LEVEL, Trend, clearest_first
from sparsewords.themes.quality import STABLE
from sparsewords.themes.question import DOCUMENT, FEW_UNITS, Question, named_unit, unit_numbers
from sparsewords.themes.shares import Theme
from sparsewords.themes.study import Study, summary
from sparsewords.themes.usage import PERIODS, Concordance

# --- Which of a study's columns its page holds: those that the user names, and those that point to no single person.

MOST_COLUMNS = 6
MOST_GROUPS = 60  # A column with more values, such as a title, is not charted.
USAGE_GROUPS = 12  # Usage is given by time, and by the first column with at most so many groups.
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

    def _cell(self, name: str, document: int) -> str:
        """A column that was not named gives only the group or the period of its chart, and so no date of birth."""
        if name in self.named:
            cell = self.study.metadata.cells[name][document]
            return cell if len(cell) <= LONGEST_CELL else cell[:LONGEST_CELL] + "…"
        grouping = self.charted[name]
        group = grouping.numbers[document]
        if group == NO_GROUP:
            return ""
        return str(grouping.labels[group])

    def heading(self, document: int) -> list[str]:
        """What stands above a passage. The folders of a source are columns, and so are left out of it."""
        source = re.split(r"[/\\]", self.study.metadata.sources[document])[-1]
        if self.cluster == "file":
            source = f"document {document + 1}"
        cells = ((name, self._cell(name, document)) for name in self.held)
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
    ordered = sorted(found, key=lambda column: (found[column].starts is None, len(found[column].labels) > USAGE_GROUPS))
    charted = {column: found[column] for at, column in enumerate(ordered) if at < MOST_COLUMNS or column in named}
    return Columns(Study(study.theme_set, metadata, study.record), charted, named, cluster)


# --- Choosing the passages that a study's page holds, so that it stays small however large the collection is.

FOR_A_THEME = 12
FOR_A_POINT = 5
TEXT_BYTES = 14_000_000  # Prose packs to less than half of this.
LONGEST = 2500  # Of a passage with more characters, the part with most of the theme's words is kept.
EXAMPLE_LENGTH = 260

Point = tuple[str, int] | None  # This is a column and the place of one of its groups, or None for the whole collection.


class PassagePool:
    """Every point of every chart gets its best passage before any gets its second."""

    def __init__(self, columns: Columns) -> None:
        self._columns = columns
        self._themes = columns.study.theme_set
        self._offers: list[tuple[int, float, int, Point, int]] = []
        self._documents: set[int] = set()
        self._known_words = cache(partial(known_words, self._themes.passages.vocabulary))
        self._worth = cache(partial(reading.word_worth, self._themes))

    def offer(self, theme: int, point: Point, passages: Ints, shares: Array) -> None:
        """The `passages` come with the best first."""
        for rank in range(min(len(passages), FOR_A_POINT if point else FOR_A_THEME)):
            self._offers.append((rank if point else -1, float(shares[rank]), theme, point, int(passages[rank])))

    def example(self, passage: reading.Passage) -> dict[str, Any]:
        """A short part of a passage, in pieces. Every second piece is marked."""
        self._documents.add(passage.document)
        text, places = densest(passage.text, passage.spans, EXAMPLE_LENGTH)
        cuts = [0, *(end for place in places for end in place), len(text)]
        return {"document": passage.document, "pieces": [text[start:end] for start, end in pairwise(cuts)]}

    def _text(self, passage: int, theme: int) -> str:
        text = self._themes.passages.texts.get(passage)
        if len(text) <= LONGEST:
            return text
        return densest(text, [(start, end) for start, end, _ in self._marks(text, theme)], LONGEST)[0]

    def _marks(self, text: str, theme: int) -> list[tuple[int, int, float]]:
        """Where the words stand that earn a theme most, and how much each does beside the best."""
        places = self._known_words(text)
        worth = self._worth(theme)[places[:, 2]]
        marked = np.flatnonzero(worth > reading.LEAST_MARKED * worth.max(initial=0))
        return list(
            zip(
                *places[marked, :2].T.tolist(),
                (worth[marked] / worth.max(initial=1e-9)).astype(float).round(1).tolist(),
                strict=True,
            )
        )

    def contents(self) -> dict[str, Any]:
        """The texts; each point's passages, as [text, document, share, marks]; and what is known of their documents."""
        texts: dict[str, int] = {}
        points: dict[str, list[tuple[int, int, float, Any]]] = {}
        room = TEXT_BYTES
        for _, share, theme, point, passage in sorted(self._offers, key=lambda offer: offer[0]):
            if room <= 0:
                break
            text = self._text(passage, theme)
            if text not in texts:
                texts[text] = len(texts)
                room -= len(text.encode("utf-8", "replace"))
            document = int(self._themes.passages.documents[passage])
            self._documents.add(document)
            entries = points.setdefault(f"{theme} {point[1]} {point[0]}" if point else str(theme), [])
            if all(entry[0] != texts[text] for entry in entries):
                entries.append((texts[text], document, round(share, 3), self._marks(text, theme)))
        documents = {document: self._columns.heading(document) for document in sorted(self._documents)}
        return {"texts": list(texts), "points": points, "documents": documents}


# --- The page.

TOP_WORDS = 20
USAGE_WORDS = 300
CHANGED_WORDS = 20
NEIGHBORS = 8


def _chart(study: Study, column: str, grouping: Grouping, cluster: str | None, pool: PassagePool) -> dict[str, Any]:
    """Each theme's share in each group of a column, with the best passages of each."""
    results = comparisons.answered(Question(study.theme_set, study.metadata, column, grouping, (), cluster))
    groups = [grouping.labels.index(label) for label in results[0].means]
    themes = {}
    for rank, result in enumerate(clearest_first(results)):
        passages, shares = reading.ranked_passages(study.theme_set, result.theme)
        passage_groups = grouping.numbers[study.theme_set.passages.documents[passages]]
        points = [(mean, *(result.intervals[label] or ())) for label, mean in result.means.items()]
        themes[result.theme] = {
            "rank": rank,
            "q": result.q,
            "course": int(np.sign(result.slope)) if isinstance(result, Trend) and result.slope_q < LEVEL else 0,
            "points": [[round(value, 6) for value in point] for point in points],
        }
        for place, group in enumerate(groups):
            is_inside = passage_groups == group
            pool.offer(result.theme, (column, place), passages[is_inside], shares[is_inside])
    return {
        "column": column,
        "cluster": None if results.unit == DOCUMENT else results.unit,
        "method": results.method.replace("`cluster`", "--cluster"),
        "labels": [str(label) for label in results[0].means],
        "sizes": list(results[0].sizes.values()),
        "starts": None if grouping.starts is None else grouping.starts[groups].tolist(),
        "themes": themes,
    }


def _usage_words(study: Study) -> list[str]:
    """The first word of every theme, and then the words that earn the themes most in the whole collection."""
    counts = study.theme_set.passages.vocabulary.counts
    assert counts is not None
    firsts = [word for theme in study.theme_set.numbers for word, _ in study.vectors.top_words(theme, topn=1)]
    strongest = np.max(
        [reading.word_worth(study.theme_set, theme) for theme in study.theme_set.numbers], axis=0
    ) * np.sqrt(counts)
    others = [
        study.theme_set.passages.vocabulary.words[row] for row in np.argsort(-strongest)[:USAGE_WORDS] if strongest[row]
    ]
    return list(dict.fromkeys([*firsts, *others]))[:USAGE_WORDS]


def _usage(study: Study, column: str, cluster: str | None, pool: PassagePool) -> dict[str, Any]:
    grouping = study.metadata.grouping(column, None, study.theme_set.passages.has_text, PERIODS)
    concordance = Concordance(Question(study.theme_set, study.metadata, column, grouping, (), cluster))
    try:
        changed = [change.word for change in concordance.changes(CHANGED_WORDS)]
    except InputError:  # No word is frequent enough.
        changed = []
    words = []
    for word in dict.fromkeys([*changed, *_usage_words(study)]):
        try:
            found = concordance.usage(word, NEIGHBORS)
        except InputError:  # The word is only in documents that have no value in this column.
            continue
        groups = [
            {
                "label": str(group.group),
                "uses": group.uses,
                "documents": group.documents,
                "neighbors": [neighbor for neighbor, _ in group.neighbors],
                "themes": [[study.theme_set.number_of(name), round(share, 3)] for name, share in group.themes],
                "examples": list(map(pool.example, group.passages)),
            }
            for group in found
        ]
        words.append([word, {"p": found[0].p, "groups": groups}])
    return {"column": column, "changed": changed, "words": words}


def _theme(study: Study, theme: Theme) -> dict[str, Any]:
    weights = [[word, round(weight, 4)] for word, weight in study.vectors.top_words(theme.number, topn=TOP_WORDS)]
    return vars(theme) | {"words": weights}


def _forms(study: Study, words: set[str]) -> list[tuple[str, str]]:
    """The other forms of those words, by which a reader may look for them."""
    tokenizer = study.theme_set.passages.vocabulary.tokenizer
    return [(form, word) for form, word in tokenizer.forms.items() if word in words] if tokenizer else []


def _packed(value: Any) -> str:
    text = json.dumps(plain(value), separators=(",", ":"), ensure_ascii=False)
    return base64.b64encode(gzip.compress(text.encode("utf-8", "replace"), 6, mtime=0)).decode("ascii")


def study_data(study: Study, cluster: str | None, named: list[str], unmasked: bool) -> dict[str, Any]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", SparsewordsWarning)  # The page itself tells of small groups and missing values.
        columns = choose_columns(study if unmasked else masked_study(study), cluster, named, unmasked)
        study, groupings, _, cluster = columns
        pool = PassagePool(columns)
        for theme in study.theme_set.numbers:
            pool.offer(theme, None, *reading.ranked_passages(study.theme_set, theme))
        clusters = {column: None if column == cluster else cluster for column in groupings}
        charts = [_chart(study, column, grouping, clusters[column], pool) for column, grouping in groupings.items()]
        times = [column for column, grouping in groupings.items() if grouping.starts is not None]
        small = [
            column for column in groupings if column not in times and len(groupings[column].labels) <= USAGE_GROUPS
        ]
        usage = [_usage(study, column, clusters[column], pool) for column in times[:1] + small[:1]]
    for chart in charts:
        chart["missing"] = int(
            (study.theme_set.passages.has_text & (groupings[chart["column"]].numbers == NO_GROUP)).sum()
        )
    themes = [_theme(study, theme) for theme in study.themes]
    facts = summary(study)
    return {
        "summary": {key: facts[key] for key in ("documents", "passages", "tokens")},
        "columns": columns.held,
        "cluster": cluster,
        "limits": {"level": LEVEL, "few": FEW_UNITS, "stable": STABLE},
        "themes": themes,
        "forms": _forms(study, {word for each in (*themes, *usage) for word, _ in each["words"]}),
        "charts": charts,
        "usageColumns": [each["column"] for each in usage],
        "packed": _packed({**pool.contents(), "usage": usage}),
    }
