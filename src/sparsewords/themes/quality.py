"""Judging themes: how stable they are, how many suit the collection, and which are not about a subject."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from sparsewords._core.errors import InputError
from sparsewords._core.matrices import Array, Doubles, Floats, Ints, SparseRows, unit
from sparsewords._core.options import ProgressOptions, SeedOptions, ThreadOptions
from sparsewords._core.work import Progress, blas_threads, map_in_order
from sparsewords.io.tables import UNSPACED_RUN
from sparsewords.themes import grouping, teaching
from sparsewords.themes.grouping import Fit, Recipe
from sparsewords.themes.shares import TOP_WORDS, ThemeModel, ThemeSet
from sparsewords.themes.word_lists import heaviness

# --- How far each theme is found again in other samples of the documents.

STABLE = 0.5  # A theme with this stability or more counts as found again.
SPLITS = 2
FEW_DOCUMENTS = 10  # With fewer documents than this, runs of neighbouring passages are sampled in their place.
RUNS = 20
COMPARED_PASSAGES = 20_000


def _halves(documents: Ints, seed: int) -> Iterator[Array]:
    """The passages of one random half of the documents, then those of the other half; and so on for each split."""
    units = np.unique(documents, return_inverse=True)[1]
    if units.max() + 1 < FEW_DOCUMENTS:
        units = np.unique(np.arange(len(documents)) * RUNS // len(documents), return_inverse=True)[1]
    random = np.random.default_rng(seed)
    for _ in range(SPLITS):
        sides = random.permutation(units.max() + 1)[units] % 2
        yield from (np.flatnonzero(sides == side) for side in (0, 1))


def correlations(shares: Array, other_shares: Array) -> Doubles:
    """Of each column of one with each of the other; but none is below 0."""
    ours, theirs = (unit(each.T - each.sum(axis=0)[:, None] / max(1, len(each))) for each in (shares, other_shares))
    return np.asarray((ours @ theirs.T).clip(0, 1), np.float64)


def _best_matches(shares: Floats, other_shares: Floats, planted: int) -> Doubles:
    """For each theme, the highest correlation over passages that it has with any theme of another model.

    The first themes are `planted` in both models, and each of those must match its own counterpart.
    """
    alike = correlations(shares, other_shares)
    return np.append(alike.diagonal()[:planted], alike[planted:].max(axis=1))


def _stability(matches: list[Doubles]) -> Doubles:
    """A theme must be found in both halves of a split, so the worse half counts. `matches` come as `_halves` do."""
    return np.asarray(np.reshape(matches, (SPLITS, 2, -1)).min(axis=1).mean(axis=0))


# --- Choosing among numbers of themes, by held-out fit, coherence and stability.

HELD_OUT_PASSAGES = 4000
THEMED = 0.3  # This share of a passage's words is predicted by its themes, and the rest by their frequencies.


class Trial(NamedTuple):
    themes: int
    fit: float
    coherence: float
    stability: float  # This is the mean over the themes.


def _held_out_fit(model: ThemeModel, counts: Any) -> float:
    """The bits saved on each of half the words of unseen passages, by knowing the themes of their other half."""
    counts = counts[:: 1 + counts.shape[0] // HELD_OUT_PASSAGES]
    seen = counts.copy()
    seen.data = np.random.default_rng(0).binomial(counts.data.astype(np.int64), 0.5).astype(np.float32)
    hidden = (counts - seen).tocoo()
    shares = model.shares(seen).take(slice(None))
    shares /= shares.sum(axis=1, keepdims=True) + 1e-12
    parts = model.parts.take(slice(None))
    usual = (model.uses @ model.evidence) / (model.evidence[:, None] + 1e-12)
    lifts = parts / (model.uses @ parts + 1e-12) * usual  # A theme makes a word so many times as likely.
    predicted = np.einsum("ij,ij->i", shares[hidden.row], lifts[hidden.col])
    weights = hidden.data * model.evidence[hidden.col] * (shares.sum(axis=1) > 0)[hidden.row]
    return float(weights @ np.log2(THEMED * predicted + 1 - THEMED) / (weights.sum() + 1e-12))


def _coherence(ranked: SparseRows, counts: Any) -> float:
    """The mean normalised PMI, over passages, of each theme's top words."""
    present = counts.sign().tocsc()
    scores = []
    for theme in range(ranked.dim):
        words, values = ranked.column_entries(theme)
        top = present[:, words[np.argsort(-values)[:TOP_WORDS]]]
        together = (top.T @ top).toarray().astype(np.float64) / (counts.shape[0] + 1) + 1e-12
        npmi = np.log(together / np.outer(together.diagonal(), together.diagonal())) / -np.log(together)
        scores.append(npmi[np.triu_indices(len(npmi), 1)].sum() / (TOP_WORDS * (TOP_WORDS - 1) / 2))
    return float(np.mean(scores))


def _best_trial(trials: Sequence[Trial]) -> int:
    """Fit favours many themes, and stability few. The best trial falls least short of the best on each, in all."""
    scores = np.array([trial[1:] for trial in trials])
    shortfalls = (scores.max(axis=0) - scores) / (np.abs(scores).max(axis=0) + 1e-12)
    return int(shortfalls.sum(axis=1).argmin())


@dataclass(frozen=True, kw_only=True)
class FittingOptions(SeedOptions, ThreadOptions, ProgressOptions):
    seed: int = SeedOptions.reworded(
        "seed", "This draws the halves by which stability is measured. The themes themselves do not depend on it."
    )
    threads: int = ThreadOptions.reworded(
        "threads", "How many threads to use. The result is the same with any. Default: one for each core."
    )


class Sample(NamedTuple):
    """The rows that themes are learned from."""

    counts: Any  # This SciPy matrix has a column for each word.
    documents: Ints
    meanings: Floats | None

    def fit(self, rows: Any, recipe: Recipe) -> Fit | None:
        if recipe.describer is None:
            return grouping.fit(self.counts[rows], recipe)
        return teaching.fit(self.counts[rows], recipe, None if self.meanings is None else self.meanings[rows])


class Judged(NamedTuple):
    whole: Fit
    stability: Doubles
    halves: list[tuple[Fit, Ints]]  # Each comes with the rows that it has not seen.


def _fit_with_stability(sample: Sample, recipe: Recipe, options: FittingOptions, keeps_halves: bool = False) -> Judged:
    """The fits run side by side on one thread each, so their results do not depend on the number of threads.

    Every half is given the seed words, so a planted theme is judged only by the words that it grew.
    """
    counts = sample.counts
    compared = counts[:: 1 + counts.shape[0] // COMPARED_PASSAGES]
    is_seed = np.isin(np.arange(counts.shape[1]), [row for rows in recipe.planted for row in rows])
    samples: list[Any] = [slice(None), *_halves(sample.documents, options.seed)]

    def fit_sample(rows: Any) -> tuple[Fit | None, Floats]:
        own = recipe if isinstance(rows, slice) else recipe._replace(least_passages=-(-recipe.least_passages // 2))
        if (fitted := sample.fit(rows, own)) is None:
            return None, np.zeros((compared.shape[0], recipe.themes), np.float32)
        shares = fitted.model.shares(compared).take(slice(None))
        if planted := len(recipe.planted):
            seedless = compared.multiply(~is_seed).tocsr()
            shares[:, :planted] = fitted.model.shares(seedless).take(slice(None))[:, :planted]
        return fitted, shares

    with blas_threads(1):
        first = [] if recipe.themes else [fit_sample(samples[0])]  # The halves must wait for the number of themes.
        recipe = recipe._replace(themes=first[0][1].shape[1]) if first else recipe
        results = chain(first, map_in_order(fit_sample, samples[len(first) :], min(options.threads, len(samples))))
        whole, shares = next(results)
        if whole is None:
            raise InputError("too little text: too few of the texts share any word; use more text or fewer `themes`")
        matches: list[Doubles] = []
        halves = []
        for number, (half, other_shares) in enumerate(results):
            halves += [(half, samples[1 + (number ^ 1)])] if half and keeps_halves else []
            matches.append(_best_matches(shares, other_shares, len(recipe.planted)))
            options.report(Progress("measuring stability", fraction=len(matches) / (len(samples) - 1)))
    return Judged(whole, _stability(matches), halves)


def best_fit(
    sample: Sample, recipe: Recipe, numbers: Sequence[int], options: FittingOptions
) -> tuple[Fit, Doubles, list[Trial]]:
    """The fit of the best of the `numbers` of themes, each theme's stability, and how each number did."""
    if len(numbers) < 2:
        fitted, stabilities, _ = _fit_with_stability(sample, recipe, options)
        if recipe.describer and not numbers:
            with blas_threads(1):
                fitted, is_kept = teaching.without_leftovers(fitted, sample.counts, stabilities, len(recipe.planted))
            stabilities = stabilities[is_kept]
        return fitted, stabilities, []
    fits = []
    trials = []
    for themes in numbers:
        fitted, stabilities, halves = _fit_with_stability(sample, recipe._replace(themes=themes), options, True)
        held_out = np.mean([_held_out_fit(half.model, sample.counts[rows]) for half, rows in halves] or 0)
        coherence = _coherence(fitted.vectors, sample.counts)
        fits.append((fitted, stabilities))
        trials.append(Trial(themes, float(held_out), coherence, float(stabilities.mean())))
    return *fits[_best_trial(trials)], trials


# --- Telling which themes are not about a subject.

SAMPLED_PASSAGES = 20
BESIDE_NUMBERS = 0.5  # The words of a theme of numbers stand next to a figure at least this often.
GRAMMAR_WEIGHT = 0.93  # The words of a theme of grammar are lighter than this, by `heaviness`.
OF_FUNCTION_WORDS = 0.7  # So is a theme that has this much of its share from function words.
ONE_DOCUMENT = 0.5  # A theme is one document's if that holds this much more of its words' uses than of all words.


def _is_of_numbers(themes: ThemeSet, theme: int, words: list[str]) -> bool:
    passages, shares = themes.shares.column_entries(theme)
    vocabulary = themes.passages.vocabulary
    forms = vocabulary.tokenizer.forms if vocabulary.tokenizer else {}
    uses = dict.fromkeys(words, 0)
    beside = dict.fromkeys(words, 0)
    for passage in passages[np.argsort(-shares)[:SAMPLED_PASSAGES]]:
        tokens = [forms.get(token, token) for token in vocabulary.tokens(themes.passages.texts.get(passage)[:5000])]
        for at, token in enumerate(tokens):
            if token in uses:
                uses[token] += 1
                beside[token] += any(other[0].isdigit() for other in tokens[max(0, at - 1) : at + 2])
    rates = [beside[word] / uses[word] for word in words if uses[word]]
    return bool(rates) and float(np.mean(rates)) >= BESIDE_NUMBERS


def _is_of_one_document(themes: ThemeSet, uses_by_document: Ints) -> bool:
    richest = uses_by_document.argmax()
    expected = themes.passages.document_lengths[richest] / themes.passages.document_lengths.sum()
    return bool(uses_by_document[richest] / uses_by_document.sum() - expected > ONE_DOCUMENT * (1 - expected) + 1e-9)


def _are_of_grammar(themes: ThemeSet, is_function: Array, topicality: Floats | None) -> Array:
    """For each theme, whether it lives on function words, or on light ones that are less topical than most."""
    model = themes.found.model
    vocabulary = themes.passages.vocabulary
    parts = model.parts.as_matrix()
    are_listed = np.asarray((model.uses * is_function) @ parts > OF_FUNCTION_WORDS * (model.uses @ parts))
    if topicality is None or UNSPACED_RUN.match(vocabulary.words[0]):  # In those scripts, all words are short.
        return are_listed
    weights = model.loadings.with_values(np.square(model.loadings.values)).as_matrix()
    topicalities = topicality @ weights
    is_light = heaviness(vocabulary) @ weights < GRAMMAR_WEIGHT
    return np.asarray(are_listed | (is_light & (topicalities < np.median(topicalities))))


def marks_of(themes: ThemeSet, is_function: Array, topicality: Floats | None, numbers: Sequence[int]) -> dict[int, str]:
    """For each of those themes: "numbers", "grammar", "one document", "empty", or "" for an ordinary one."""
    tops = list(map(themes.top_words, numbers))
    is_top = np.zeros(len(is_function), bool)
    is_top[[themes.passages.vocabulary.rows[word] for words in tops for word in words]] = True
    top_tokens = themes.passages.tokens.keep(is_top[themes.passages.tokens.indices])
    token_documents = np.repeat(themes.passages.documents, top_tokens.sizes)
    are_of_grammar = _are_of_grammar(themes, is_function, topicality)

    def mark_of(theme: int, words: list[str]) -> str:
        rows = [themes.passages.vocabulary.rows[word] for word in words]
        if not rows or not themes.mean_shares[theme]:
            return "empty"
        if topicality is not None and _is_of_numbers(themes, theme, words):  # Short texts with prices have a subject.
            return "numbers"
        if are_of_grammar[theme]:
            return "grammar"
        uses = np.bincount(token_documents[np.isin(top_tokens.indices, rows, kind="table")])
        return "one document" if _is_of_one_document(themes, uses) else ""

    return {theme: mark_of(theme, words) for theme, words in zip(numbers, tops, strict=True)}
