"""What a study's page holds."""

import base64
import gzip
import json
import warnings
from itertools import chain, zip_longest
from typing import Any

import numpy as np

from sparsewords._core.errors import InputError, SparsewordsWarning, with_flags
from sparsewords._core.matrices import Ints, unit
from sparsewords._core.work import blas_threads
from sparsewords.report.answers import Axis, answers_of, axes_of
from sparsewords.report.columns import FEW_GROUPS, OTHERS, Columns, choose_columns
from sparsewords.report.maps import map_positions
from sparsewords.report.masking import masked_study
from sparsewords.report.quotes import FOR_A_GROUP, FOR_A_THEME, Quotes
from sparsewords.text.metadata import NO_GROUP
from sparsewords.text.vocabulary import NO_LANGUAGE
from sparsewords.themes import edit_files, reading, word_lists
from sparsewords.themes.effects import LEVEL
from sparsewords.themes.quality import STABLE
from sparsewords.themes.question import FEW_UNITS, Question
from sparsewords.themes.regression import q_values, sums_by
from sparsewords.themes.reshaping import Reshaper
from sparsewords.themes.shares import NO_THEME, Theme, ThemeSet, word_counts
from sparsewords.themes.study import Study, summary
from sparsewords.themes.usage import PERIODS, Account, Concordance

TOP_WORDS = 20
COUNTED_CELLS = 1_500_000  # The commonest words are counted in every group, up to so many counts in all.

# --- Words. All but the rarest have their counts by group, and some have their contexts too.

CONTEXT_WORDS = 400
NEIGHBORS = 8
CHANGED_WORDS = 20


def _words(themes: ThemeSet) -> list[str]:
    """The vocabulary, with a gap for each word that masking took out; then the words that only its phrases have."""
    vocabulary = themes.passages.vocabulary
    is_used = np.bincount(themes.passages.tokens.indices, minlength=len(vocabulary)) > 0
    words = [word * used for word, used in zip(vocabulary.words, is_used.tolist(), strict=True)]
    parts = dict.fromkeys(part for word in words if "_" in word for part in word.split("_"))
    return words + [part for part in parts if part and vocabulary.find(part) is None]


def _word_uses(themes: ThemeSet, axes: list[Axis], words: list[str]) -> list[Ints]:
    """For each axis, a row for each group with its uses of each word. Those inside phrases count too."""
    from scipy.sparse import csr_array

    vocabulary = themes.passages.vocabulary
    count = COUNTED_CELLS // max(1, sum(len(axis.grouping.labels) for axis in axes))
    pairs = [(row, own) for own, word in enumerate(words[:count]) if word for row in vocabulary.rows_holding(word)]
    rows, owners = np.array(pairs, np.int64).reshape(-1, 2).T
    holding = csr_array((np.ones(len(pairs)), (rows, owners)), (len(vocabulary), min(count, len(words))))
    uses = word_counts(themes.passages.document_tokens, len(vocabulary)) @ holding
    by_group = (sums_by(axis.grouping.numbers + 1, uses, len(axis.grouping.labels) + 1) for axis in axes)
    return [own.toarray()[1:].astype(np.int64) for own in by_group]


def _context_words(study: Study) -> list[str]:
    """The themes' top words, rank by rank; and with each rank, more of the commonest words that are not grammar."""
    themes = study.theme_set
    vocabulary = themes.passages.vocabulary
    grammar = word_lists.function_words(vocabulary, study.record.get("function_words", NO_LANGUAGE))
    is_telling = (themes.found.model.word_weights > 0) & ~word_lists.are_function_words(vocabulary, grammar)
    common = [vocabulary.words[row] for row in np.flatnonzero(is_telling)[:CONTEXT_WORDS]]
    lists = [themes.top_words(theme, TOP_WORDS) for theme in themes.numbers]
    lists += [common[start::TOP_WORDS] for start in range(TOP_WORDS)]
    in_turn = dict.fromkeys(chain.from_iterable(zip_longest(*lists)))
    return [word for word in in_turn if word and word not in grammar][:CONTEXT_WORDS]


def _changed(accounts: dict[str, Account]) -> list[str]:
    """The words whose contexts clearly differ, by the most first."""
    tests = {word: account.test for word, account in accounts.items() if account.is_comparable}
    corrected = q_values(np.array([test.p for test in tests.values()]))
    clear = [word for word, q in zip(tests, corrected, strict=True) if q < LEVEL]
    return sorted(clear, key=lambda word: -tests[word].explained)[:CHANGED_WORDS]


def _contexts(columns: Columns, column: str, words: list[str], quotes: Quotes) -> dict[str, Any]:
    themes = columns.study.theme_set
    grouping = columns.study.metadata.grouping(column, None, themes.passages.has_text, PERIODS)
    if not grouping.step:  # A few different times would each be a group, and be shown to the second.
        grouping = columns.charted[column]
    accounts = {}
    try:
        question = Question(themes, columns.study.metadata, column, grouping, (), columns.cluster_for(column))
    except InputError:  # So long a step leaves a single period.
        return {}
    concordance = Concordance(question)
    for word in words:
        try:
            accounts[word] = concordance.account(word, NEIGHBORS)
        except InputError:  # The word is only in documents that have no value in this column.
            continue

    def described(account: Account) -> dict[str, Any]:
        groups = [
            {
                "label": str(grouping.labels[outline.group]),
                "uses": outline.uses,
                "documents": outline.documents,
                "neighbors": [neighbor for neighbor, _ in outline.neighbors],
                "themes": [(theme, round(share, 3)) for theme, share in outline.themes],
                "examples": quotes.of_word([passage for passage, _ in outline.examples], account.rows),
            }
            for outline in account.groups
        ]
        return {"p": account.test.p, "caution": account.caution, "groups": groups}

    return {
        "column": column,
        "method": with_flags(question.method),
        "changed": _changed(accounts),
        "words": [(word, described(account)) for word, account in accounts.items()],
    }


def _usage(columns: Columns, quotes: Quotes) -> list[dict[str, Any]]:
    """Contexts are given by time, and by the first column that has few groups."""
    times = [column for column, grouping in columns.charted.items() if grouping.step]
    small = [column for column, own in columns.charted.items() if not own.step and len(own.labels) <= FEW_GROUPS]
    words = _context_words(columns.study)
    return list(filter(None, (_contexts(columns, column, words, quotes) for column in times[:1] + small[:1])))


def _forms(themes: ThemeSet, words: list[str]) -> list[list[str]]:
    """For each word that has several forms, the one that stands for them, and then the others."""
    tokenizer = themes.passages.vocabulary.tokenizer
    forms = {word: [word] for word in words if word}
    for form, word in tokenizer.forms.items() if tokenizer else ():
        forms.get(word, []).append(form)
    return [own for own in forms.values() if len(own) > 1]


# --- Themes and groups.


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


# --- The page.


def _packed(value: Any) -> str:
    text = json.dumps(value, separators=(",", ":"), ensure_ascii=False, allow_nan=False)
    return base64.b64encode(gzip.compress(text.encode("utf-8", "replace"), 4, mtime=0)).decode("ascii")


def _bulk(columns: Columns, is_short: bool) -> dict[str, Any]:
    """What grows with the collection."""
    themes = columns.study.theme_set
    axes = axes_of(columns)
    quotes = Quotes(themes, [axis.grouping for axis in axes], is_short)
    entries = {theme: quotes.of_theme(theme) for theme in themes.numbers + [NO_THEME] * is_short}
    usage = _usage(columns, quotes)
    texts, quoted = quotes.fill()
    words = _words(themes)
    finest = {axis.column: axis.grouping for axis in sorted(axes, key=lambda axis: len(axis.grouping.labels))}
    uses = _word_uses(themes, axes, words)
    return {
        "axes": [_axis(themes, axis, quoted, own) for axis, own in zip(axes, uses, strict=True)],
        "answers": answers_of(columns, axes),
        "quotes": texts,
        "has_all_texts": quotes.has_all,
        "is_full": not all(entry for own in entries.values() for _, entry in own),
        "documents": [columns.heading(document, finest) for document in quoted],
        "entries": {theme: [(share, *entry) for share, entry in own if entry] for theme, own in entries.items()},
        "words": words,
        "forms": _forms(themes, words),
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
        "edits_header": edit_files.header_for(study.theme_set),
        "packed": _packed(bulk),
    }
