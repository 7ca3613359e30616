"""What a study's page holds."""

import base64
import gzip
import json
import warnings
from typing import Any

import numpy as np

from sparsewords._core.errors import InputError, SparsewordsWarning
from sparsewords._core.matrices import Ints, unit
from sparsewords._core.work import blas_threads
from sparsewords.report.answers import Axis, answers_of, axes_of
from sparsewords.report.columns import OTHERS, Columns, choose_columns
from sparsewords.report.maps import map_positions
from sparsewords.report.masking import masked_study
from sparsewords.report.quotes import FOR_A_GROUP, FOR_A_THEME, Quotes
from sparsewords.report.usage_data import page_words, word_contexts, word_uses
from sparsewords.text.metadata import NO_GROUP
from sparsewords.themes import editing, reading
from sparsewords.themes.effects import LEVEL
from sparsewords.themes.quality import STABLE
from sparsewords.themes.question import FEW_UNITS
from sparsewords.themes.reshaping import Reshaper
from sparsewords.themes.shares import NO_THEME, Theme, ThemeSet
from sparsewords.themes.study import Study, summary

TOP_WORDS = 20


def _theme(study: Study, theme: Theme) -> dict[str, Any]:
    weights = [[word, round(weight, 4)] for word, weight in study.vectors.top_words(theme.number, topn=TOP_WORDS)]
    return vars(theme) | {"words": weights, "typical": reading.typical_text(study.theme_set, theme.number)}


def _tree_and_map(study: Study) -> dict[str, Any]:
    """The tree is the one that `edit` goes up, to leave fewer themes."""
    numbers = study.theme_set.numbers
    if len(numbers) < 3:
        return {}
    try:
        centres, joins = Reshaper(study.theme_set, study.record).theme_tree()
    except InputError:  # Hardly any row has a theme.
        return {}
    positions = map_positions(unit(centres - centres.mean(axis=0))).tolist()
    return {"tree": joins, "map": [(number, *place) for number, place in zip(numbers, positions, strict=True)]}


def _axis(themes: ThemeSet, axis: Axis, quoted: list[int], uses: Ints) -> dict[str, Any]:
    grouping = axis.grouping
    has_text = themes.passages.has_text
    main = themes.main_of_documents
    labels: list[Any] = grouping.labels
    is_scale = grouping.starts is not None and not grouping.step

    def by_group(weights: Any) -> list[int]:
        return list(np.bincount(grouping.numbers + 1, weights, len(grouping.labels) + 1)[1:].astype(int).tolist())

    return {
        "column": axis.column,
        "step": grouping.step,
        "is_usual": axis.is_usual,
        "is_pooled": OTHERS in grouping.labels,
        "labels": [f"{label:.4g}" if is_scale and 0 < abs(label) < 1 else str(label) for label in labels],
        "starts": None if grouping.starts is None else grouping.starts.tolist(),
        "missing": int((has_text & (grouping.numbers == NO_GROUP)).sum()),
        "group_of": grouping.numbers[quoted].tolist(),  # This has the group of each document that is quoted.
        "documents": by_group(has_text),
        "rows": {theme: by_group(has_text & (main == theme)) for theme in (*themes.numbers, NO_THEME)},
        "tokens": by_group(themes.passages.document_lengths),
        "uses": uses.tolist(),
    }


def _packed(value: Any) -> str:
    text = json.dumps(value, separators=(",", ":"), ensure_ascii=False, allow_nan=False)
    return base64.b64encode(gzip.compress(text.encode("utf-8", "replace"), 4, mtime=0)).decode("ascii")


def _bulk(columns: Columns, is_short: bool) -> dict[str, Any]:
    """What grows with the collection."""
    themes = columns.study.theme_set
    axes = axes_of(columns)
    quotes = Quotes(themes, [axis.grouping for axis in axes], is_short)
    entries = {theme: quotes.of_theme(theme) for theme in themes.numbers + [NO_THEME] * is_short}
    usage = word_contexts(columns, quotes)
    texts, quoted = quotes.fill()
    words = page_words(themes)
    held = set(words)
    finest = {axis.column: axis.grouping for axis in sorted(axes, key=lambda axis: len(axis.grouping.labels))}
    uses = word_uses(themes, axes, words)
    return {
        "axes": [_axis(themes, axis, quoted, own) for axis, own in zip(axes, uses, strict=True)],
        "answers": answers_of(columns, axes),
        "quotes": texts,
        "has_all_texts": quotes.has_all,
        "is_full": not all(entry for own in entries.values() for _, entry in own),
        "documents": [columns.heading(document, finest) for document in quoted],
        "entries": {theme: [(share, *entry) for share, entry in own if entry] for theme, own in entries.items()},
        "words": words,
        "forms": [own for own in themes.passages.vocabulary.forms() if len(own) > 1 and own[0] in held],
        "usage": usage,
    }


def study_data(study: Study, cluster: str | None, named: list[str], unmasked: bool) -> dict[str, Any]:
    is_short = study.record.get("grouped") == "rows"
    # The page itself tells of small groups and missing values.
    with warnings.catch_warnings(action="ignore", category=SparsewordsWarning), blas_threads(1):
        columns = choose_columns(study if unmasked else masked_study(study), cluster, named, unmasked)
        bulk = _bulk(columns, is_short)
        tree_and_map = _tree_and_map(study) if is_short else {}
    facts = summary(study)
    return tree_and_map | {
        "summary": {key: facts[key] for key in ("documents", "passages", "tokens", "unthemed")},
        "is_short": is_short,
        "columns": columns.held,
        "cluster": columns.cluster,
        "named": columns.named,
        "limits": {
            "level": LEVEL,
            "few": FEW_UNITS,
            "stable": STABLE,
            "best_of_theme": FOR_A_THEME,
            "best_of_group": FOR_A_GROUP,
        },
        "themes": [_theme(columns.study, theme) for theme in columns.study.themes],
        "shifts": columns.study.shifts if "earlier_sizes" in study.record else None,
        "edits_header": editing.header_for(study.theme_set),
        "packed": _packed(bulk),
    }
