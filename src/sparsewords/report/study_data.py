"""What the page needs to know about a study. The passages and the uses of words are packed, as they are large."""

import base64
import gzip
import json
import warnings
from typing import Any

import numpy as np

from sparsewords._core.display import plain
from sparsewords._core.errors import InputError, SparsewordsWarning
from sparsewords.report.columns import USAGE_GROUPS, choose_columns
from sparsewords.report.masking import masked_study
from sparsewords.report.passage_pool import PassagePool
from sparsewords.text.metadata import NO_GROUP, Grouping
from sparsewords.themes import comparisons, reading
from sparsewords.themes.data import StudyData
from sparsewords.themes.effects import LEVEL, Trend, clearest_first
from sparsewords.themes.question import FEW_UNITS, Question
from sparsewords.themes.stability import STABLE
from sparsewords.themes.units import DOCUMENT
from sparsewords.themes.usage import Concordance
from sparsewords.vectors.dimensions import top_words

TOP_WORDS = 20
USAGE_WORDS = 300
CHANGED_WORDS = 20
NEIGHBORS = 8


def _chart(data: StudyData, column: str, grouping: Grouping, cluster: str | None, pool: PassagePool) -> dict[str, Any]:
    """Each theme's share in each group of a column, with the best passages of each."""
    results = comparisons.answered(Question(data, column, grouping, (), cluster))
    groups = [grouping.labels.index(label) for label in results[0].means]
    themes = {}
    for rank, result in enumerate(clearest_first(results)):
        passages, shares = reading.ranked_passages(data, result.theme)
        passage_groups = grouping.numbers[data.passages.documents[passages]]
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


def _usage_words(data: StudyData) -> list[str]:
    """The first word of every theme, and then the words that earn the themes most in the whole collection."""
    counts = data.vocabulary.counts
    assert counts is not None
    firsts = [word for theme in data.numbers for word, _ in top_words(data.vectors, theme, 1)]
    strongest = np.max([reading.word_worth(data, theme) for theme in data.numbers], axis=0) * np.sqrt(counts)
    others = [data.vocabulary.words[row] for row in np.argsort(-strongest)[:USAGE_WORDS] if strongest[row]]
    return list(dict.fromkeys([*firsts, *others]))[:USAGE_WORDS]


def _usage(data: StudyData, column: str, cluster: str | None, pool: PassagePool) -> dict[str, Any]:
    concordance = Concordance(data, column, None, (), cluster, None)
    try:
        changed = [change.word for change in concordance.changes(CHANGED_WORDS)]
    except InputError:  # No word is frequent enough.
        changed = []
    words = []
    for word in dict.fromkeys([*changed, *_usage_words(data)]):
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
                "themes": [[data.number_of(name), round(share, 3)] for name, share in group.themes],
                "examples": list(map(pool.example, group.passages)),
            }
            for group in found
        ]
        words.append([word, {"p": found[0].p, "groups": groups}])
    return {"column": column, "changed": changed, "words": words}


def _theme(data: StudyData, theme: reading.Theme) -> dict[str, Any]:
    weights = [[word, round(weight, 4)] for word, weight in top_words(data.vectors, theme.number, TOP_WORDS)]
    return vars(theme) | {"words": weights}


def _worth(data: StudyData, theme: int) -> list[tuple[str, float]]:
    worth = reading.word_worth(data, theme)
    return [(data.vocabulary.words[row], round(float(worth[row]), 3)) for row in np.flatnonzero(worth)]


def _packed(value: Any) -> str:
    text = json.dumps(plain(value), separators=(",", ":"), ensure_ascii=False)
    return base64.b64encode(gzip.compress(text.encode("utf-8", "replace"), 6, mtime=0)).decode("ascii")


def study_data(data: StudyData, cluster: str | None, named: list[str], unmasked: bool) -> dict[str, Any]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", SparsewordsWarning)  # The page itself tells of small groups and missing values.
        columns = choose_columns(data if unmasked else masked_study(data), cluster, named, unmasked)
        data, groupings, _, cluster = columns
        pool = PassagePool(columns)
        for theme in data.numbers:
            pool.offer(theme, None, *reading.ranked_passages(data, theme))
        clusters = {column: None if column == cluster else cluster for column in groupings}
        charts = [_chart(data, column, grouping, clusters[column], pool) for column, grouping in groupings.items()]
        times = [column for column, grouping in groupings.items() if grouping.starts is not None]
        small = [
            column for column in groupings if column not in times and len(groupings[column].labels) <= USAGE_GROUPS
        ]
        usage = [_usage(data, column, clusters[column], pool) for column in times[:1] + small[:1]]
    for chart in charts:
        chart["missing"] = int((data.choose(None) & (groupings[chart["column"]].numbers == NO_GROUP)).sum())
    worth = {theme: _worth(data, theme) for theme in data.numbers}
    summary = data.summary()
    return {
        "summary": {key: summary[key] for key in ("documents", "passages", "tokens")},
        "columns": columns.held,
        "cluster": cluster,
        "limits": {
            "level": LEVEL,
            "few": FEW_UNITS,
            "stable": STABLE,
            "marked": reading.LEAST_MARKED,
        },
        "themes": [_theme(data, theme) for theme in reading.themes(data)],
        "charts": charts,
        "usageColumns": [each["column"] for each in usage],
        "packed": _packed({**pool.contents(), "worth": worth, "usage": usage}),
    }
