"""Telling which themes are not about a subject. Only statistics are used, so that it works in any language."""

import numpy as np

from sparsewords._core.arrays import Array, Floats, Ints
from sparsewords.themes.data import StudyData
from sparsewords.vectors.dimensions import top_words

TOP_WORDS = 10
SAMPLED_PASSAGES = 20
BESIDE_NUMBERS = 0.5  # The words of a theme of numbers stand next to a figure at least this often.
GRAMMAR_WEIGHT = 0.93  # The words of a theme of grammar are lighter than this, by `_word_heaviness`.
LONG_WORD = 10
ONE_DOCUMENT = 0.5  # A theme is one document's if that holds this much more of its words' uses than of all words.


def _is_of_numbers(data: StudyData, theme: int, words: list[str]) -> bool:
    passages, shares = data.shares.column_entries(theme)
    uses = dict.fromkeys(words, 0)
    beside = dict.fromkeys(words, 0)
    for passage in passages[np.argsort(-shares)[:SAMPLED_PASSAGES]]:
        tokens = data.vocabulary.tokens(data.passages.texts.get(passage)[:5000])
        for at, token in enumerate(tokens):
            if token in uses:
                uses[token] += 1
                beside[token] += any(other[0].isdigit() for other in tokens[max(0, at - 1) : at + 2])
    rates = [beside[word] / uses[word] for word in words if uses[word]]
    return bool(rates) and float(np.mean(rates)) >= BESIDE_NUMBERS


def _is_of_one_document(data: StudyData, uses_by_document: Ints) -> bool:
    richest = uses_by_document.argmax()
    expected = data.document_lengths[richest] / data.document_lengths.sum()
    return bool(uses_by_document[richest] / uses_by_document.sum() - expected > ONE_DOCUMENT * (1 - expected) + 1e-9)


def _word_heaviness(words: list[str], counts: Array) -> Array:
    """In every language, the words of grammar are the commonest and the shortest.

    This is the share of the text that commoner words take up, plus half a word's length over the average one.
    """
    lengths = np.array(list(map(len, words))).clip(max=LONG_WORD)
    return np.asarray(np.cumsum(counts) / counts.sum() + 0.5 * lengths / np.average(lengths, weights=counts))


def _are_of_grammar(data: StudyData, counts: Array, topicality: Floats) -> Array:
    """For each theme, whether its words are light, and also less topical than those of most themes."""
    loadings = data.found.model.loadings
    weights = loadings.with_values(np.square(loadings.values)).as_matrix()
    topicalities = topicality @ weights
    is_light = _word_heaviness(data.vocabulary.words, counts) @ weights < GRAMMAR_WEIGHT
    return np.asarray(is_light & (topicalities < np.median(topicalities)))


def marks_of(data: StudyData, topicality: Floats) -> list[str]:
    """For each theme: "numbers", "grammar", "one document", "empty", or "" for an ordinary one."""
    counts = data.vocabulary.counts
    assert counts is not None
    tops = [[word for word, _ in top_words(data.vectors, theme, TOP_WORDS)] for theme in data.numbers]
    is_top = np.zeros(len(counts), bool)
    is_top[[data.vocabulary.rows[word] for words in tops for word in words]] = True
    top_tokens = data.passages.tokens.keep(is_top[data.passages.tokens.indices])
    token_documents = np.repeat(data.passages.documents, top_tokens.sizes)
    are_of_grammar = _are_of_grammar(data, counts, topicality)

    def mark_of(theme: int, words: list[str]) -> str:
        rows = [data.vocabulary.rows[word] for word in words]
        if not rows or not data.mean_shares[theme]:
            return "empty"
        if _is_of_numbers(data, theme, words):
            return "numbers"
        if are_of_grammar[theme]:
            return "grammar"
        uses = np.bincount(token_documents[np.isin(top_tokens.indices, rows, kind="table")])
        return "one document" if _is_of_one_document(data, uses) else ""

    return [mark_of(theme, words) for theme, words in enumerate(tops)]
