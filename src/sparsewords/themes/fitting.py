"""Learning themes: sparse word vectors first, which are then refined against the passages."""

from typing import Any, NamedTuple

import numpy as np

from sparsewords._core.arrays import Array, Floats, Ints
from sparsewords._core.rows import SparseRows, unit
from sparsewords.themes.association import associate
from sparsewords.themes.factors import leading_factors, sparse_vectors, sweep
from sparsewords.themes.model import ThemeModel, weighted

CORE_WORDS = 3000, 6000  # Associations are measured among the commonest words: more of them in a larger collection.
PASSAGES_PER_CORE_WORD = 10
MOST_WORDS = 30_000  # Rarer words up to this rank join the themes while those are refined.
CONTEXT_DIM = 64
REFINING_STEPS = 5
ANCHOR = 0.3  # While it is refined, a theme is pulled back to its word vectors with this force.
PLANTED_ANCHOR = 5.0
LOYAL = 0.25  # A word keeps half its place in a planted theme if this share of its passages have a seed.
FAINT = 0.02  # A word leaves a theme if it has less than this share of the strongest word's loading.
LEAST_WORDS = 25  # However faint they are, a theme keeps so many.
COMPANY = 0.02  # A theme gets a little of all the words of its passages, as in short texts it may be left with few.


class Recipe(NamedTuple):
    themes: int
    is_allowed: Array  # This says for each word whether it may be in a theme.
    least_passages: int  # A word must also be in so many passages.
    planted: list[Ints]  # These are the seed words of the first themes.
    given: Floats | None  # These are unit vectors from elsewhere, with a row for each word.


class Fit(NamedTuple):
    model: ThemeModel
    frequencies: Ints  # Each word is in so many passages.
    topicality: Floats
    contexts: Floats  # These are dense unit vectors of the core words, and zeros for the rest.


def usable_words(counts: Any, recipe: Recipe) -> tuple[Ints, Ints]:
    """How many passages have each word, and the words that may be in a theme, commonest first."""
    frequencies = np.bincount(counts.indices, minlength=counts.shape[1])
    usable = np.flatnonzero(recipe.is_allowed & (frequencies >= recipe.least_passages))
    return frequencies, usable[np.argsort(-frequencies[usable], kind="stable")][:MOST_WORDS]


def _with_planted(vectors: Floats, association: Floats, planted: list[Array]) -> Floats:
    """Each planted theme takes the place of the theme most like it, or else of the weakest."""
    grown = []
    for seeds in planted:
        company = unit(association[seeds]).sum(axis=0) ** 3
        company[seeds] = 0
        company = unit(company[None])[0]
        company[seeds] = len(seeds) ** -0.5  # The seeds together weigh as much as all the company that they keep.
        grown.append(company)
        cosines = unit(vectors) @ unit(company[None])[0]
        replaced = cosines.argmax() if cosines.max() > 0.5 else np.linalg.norm(vectors, axis=1).argmin()
        vectors = np.delete(vectors, replaced, axis=0)
    return np.vstack([*grown, vectors])


def _refined(start: Floats, passages: Any, anchors: Floats) -> Floats:
    """A few steps of NMF on the passages. Many more would leave themes that are each one common word."""
    loadings = start.copy()
    amounts = np.zeros((len(start), passages.shape[0]), np.float32)
    for step in range(REFINING_STEPS):
        cosines = np.ascontiguousarray((passages @ loadings.T).T)
        for _ in range(1 if step else 2):
            sweep(amounts, cosines, loadings @ loadings.T)
        gram = amounts @ amounts.T
        pulls = anchors * gram.diagonal() + 1e-6
        company = (passages.T @ amounts.T).T
        sweep(loadings, company + pulls[:, None] * start, gram + np.diag(pulls))
        loadings = unit(loadings)
    return _without_faint_words(loadings + COMPANY * unit(company))


def _loyalty(present: Any, seeds: Array) -> Floats:
    """How far each word goes with the seeds. A common companion, as "reduce" is of "emissions", mostly goes without."""
    has_seed = (present[:, seeds].sum(axis=1) > 0).astype(np.float32)
    together = np.square((present.T @ has_seed) / (present.sum(axis=0) + 1))
    loyalty = together / (together + LOYAL**2)
    loyalty[seeds] = 1
    return np.asarray(loyalty, np.float32)


def _without_faint_words(loadings: Floats) -> Floats:
    last_kept = np.sort(loadings)[:, -LEAST_WORDS:][:, :1]
    return unit(loadings * (loadings >= np.minimum(last_kept, FAINT * loadings.max(axis=1, keepdims=True))))


def fit(counts: Any, recipe: Recipe) -> Fit:
    """`counts` is a SciPy matrix with a row for each passage and a column for each word."""
    passage_count, word_count = counts.shape
    frequencies, usable = usable_words(counts, recipe)
    seeds = np.concatenate([usable[:0], *recipe.planted])
    core = usable[: max(10 * recipe.themes, np.clip(passage_count // PASSAGES_PER_CORE_WORD, *CORE_WORDS))]
    core = np.concatenate([core, np.setdiff1d(seeds, core)])
    given = None if recipe.given is None else recipe.given[core]
    association = associate(counts[:, core].sign(), given, np.isin(core, seeds))
    factors = leading_factors(association.matrix, max(recipe.themes, CONTEXT_DIM))
    vectors = sparse_vectors(association.matrix, factors[: recipe.themes])
    planted = [np.flatnonzero(np.isin(core, words)) for words in recipe.planted]

    topicality = np.zeros(word_count, np.float32)
    topicality[usable] = np.median(association.topicality[-len(core) // 4 :])  # A rare word is like the rarest known.
    topicality[core] = association.topicality
    word_weights = (np.log((passage_count + 1) / (frequencies + 0.5)) * np.square(topicality)).astype(np.float32)
    used = np.concatenate([core, np.setdiff1d(usable, core)])
    passages = weighted(counts[:, used], word_weights[used])
    start = np.pad(unit(_with_planted(vectors, association.matrix, planted)), ((0, 0), (0, len(used) - len(core))))
    anchors = np.where(np.arange(len(start)) < len(planted), PLANTED_ANCHOR, ANCHOR).astype(np.float32)
    refined = _refined(start, passages, anchors)
    for theme, own in enumerate(planted):
        refined[theme] = _without_faint_words(refined[[theme]] * _loyalty(passages.sign(), own))[0]

    loadings = np.zeros((word_count, len(refined)), np.float32)
    loadings[used] = refined.T
    model = ThemeModel(word_weights, SparseRows.from_blocks(iter([loadings]), len(refined)), counts.sum(axis=0))
    contexts = np.zeros((word_count, min(CONTEXT_DIM, len(factors))), np.float32)
    contexts[core] = unit(factors[:CONTEXT_DIM].T)
    return Fit(model, frequencies, topicality, contexts)
