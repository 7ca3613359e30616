"""The words of a study's page. All but the rarest have their counts by group, and some have their contexts too."""

from itertools import chain, zip_longest
from typing import Any

import numpy as np

from sparsewords._core.errors import InputError, with_flags
from sparsewords._core.matrices import Ints
from sparsewords.report.answers import Axis
from sparsewords.report.columns import FEW_GROUPS, Columns
from sparsewords.report.quotes import Quotes
from sparsewords.text.vocabulary import NO_LANGUAGE
from sparsewords.themes import word_lists
from sparsewords.themes.effects import LEVEL
from sparsewords.themes.question import Question
from sparsewords.themes.regression import q_values, sums_by
from sparsewords.themes.shares import OWN_WORDS, ThemeSet, word_counts
from sparsewords.themes.study import Study
from sparsewords.themes.usage import PERIODS, Account, Concordance

COUNTED_CELLS = 1_500_000  # The commonest words are counted in every group, up to so many counts in all.
CONTEXT_WORDS = 400
NEIGHBORS = 8
CHANGED_WORDS = 20


def page_words(themes: ThemeSet) -> list[str]:
    """The vocabulary, with a gap for each word that masking took out; then the words that only its phrases have."""
    vocabulary = themes.passages.vocabulary
    is_used = np.bincount(themes.passages.tokens.indices, minlength=len(vocabulary)) > 0
    words = [word * used for word, used in zip(vocabulary.words, is_used.tolist(), strict=True)]
    parts = dict.fromkeys(part for word in words if "_" in word for part in word.split("_"))
    return words + [part for part in parts if part and vocabulary.find(part) is None]


def word_uses(themes: ThemeSet, axes: list[Axis], words: list[str]) -> list[Ints]:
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
    lists = [themes.top_words(theme, OWN_WORDS) for theme in themes.numbers]
    lists += [common[start::OWN_WORDS] for start in range(OWN_WORDS)]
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


def word_contexts(columns: Columns, quotes: Quotes) -> list[dict[str, Any]]:
    """Contexts are given by time, and by the first column that has few groups."""
    times = [column for column, grouping in columns.charted.items() if grouping.step]
    small = [column for column, own in columns.charted.items() if not own.step and len(own.labels) <= FEW_GROUPS]
    words = _context_words(columns.study)
    return list(filter(None, (_contexts(columns, column, words, quotes) for column in times[:1] + small[:1])))
