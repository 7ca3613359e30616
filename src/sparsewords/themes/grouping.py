"""Grouping the words of long texts into themes, by factorising their associations.

Themes do not start from word2vec, whose dimensions differ from seed to seed. Nothing here is random.
"""

import re
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from sparsewords._core.matrices import Array, Floats, Ints, SparseRows, turn_towards, unit, varimax
from sparsewords.text.vocabulary import Vocabulary
from sparsewords.themes.shares import ThemeModel, as_rows, weighted
from sparsewords.themes.tree import Describer

# --- How strongly words go together in passages, and how much each word says about its passage.

PRIOR_COUNT = 5.0  # This is added to what is seen and to what is expected, so that a few meetings prove little.
LEAST_ASSOCIATION = 0.05  # This is taken off every association, which leaves none between most common words.
TYPICAL_WORDS = 500  # A word's topicality is judged against so many of the commonest.
HALF_TOPICAL = 0.5  # A word with this share of their median focus has a topicality of one half.
COMMON_SHARE = 0.05  # A word counts for no more once it is in this share of the passages.
LEAST_COSINE = 0.3  # Given vectors add to the association of two words what their cosine has above this.
GIVEN_WEIGHT = 0.5
STRONGEST = 10


class Association(NamedTuple):
    matrix: Floats  # This is symmetric, and weighted so that frequent and topical words count for more.
    topicality: Floats  # This runs from 0, for a word such as "the", towards 1.


def _topicality(together: Floats, expected: Floats, rarity: Floats) -> Floats:
    """A word's focus is the squared distance between the company that it keeps and that of all words.

    Chance alone adds about `together` to each squared difference, so that is taken off, or rare words would lead.
    """
    excess = np.square(together - expected) - together
    focus = (excess @ np.square(rarity) / np.square(together.sum(axis=1) + 1)).clip(1e-12)
    return np.asarray(focus / (focus + HALF_TOPICAL * np.median(focus[:TYPICAL_WORDS])), np.float32)


def associate(present: Any, given: Floats | None, favoured: Array) -> Association:
    """The association of two words is their normalised PMI over passages.

    Args:
        present: A sparse matrix of ones, with a row for each passage and a column for each word, commonest first.
        given: A unit vector for each word, from elsewhere.
        favoured: The columns of words that count as topical, whatever their statistics.
    """
    passages = present.shape[0]
    together = (present.T @ present).toarray()
    frequencies = together.diagonal().copy()
    np.fill_diagonal(together, 0)
    meetings = together.sum(axis=1)
    expected = np.outer(meetings, meetings / (meetings.sum() + 1))
    topicality = _topicality(together, expected, np.log((passages + 1) / (frequencies + 1)))
    topicality[favoured] = 1
    matrix = np.log((together + PRIOR_COUNT) / (expected + PRIOR_COUNT))
    matrix /= np.log((passages + 2) / (together + 1)).clip(1)
    matrix = np.maximum(matrix - LEAST_ASSOCIATION, 0)
    if given is not None:
        matrix += GIVEN_WEIGHT * np.maximum(given @ given.T - LEAST_COSINE, 0)
    np.fill_diagonal(matrix, 0)
    strongest = min(STRONGEST, len(matrix))  # A word goes with itself as it does with its closest companions.
    np.fill_diagonal(matrix, np.partition(matrix, -strongest)[:, -strongest:].mean(axis=1))
    weights = topicality * np.minimum(frequencies, COMMON_SHARE * passages) ** 0.25
    matrix *= np.outer(weights, weights)
    return Association(matrix, topicality)


# --- Sparse, non-negative word vectors whose dot products give back a matrix of associations.
#
# Here a matrix of vectors has a row for each dimension and a column for each word, as that is how it is updated.

SPARE_DIRECTIONS = 60
POWER_STEPS = 5
VARIMAX_STEPS = 20
POSITIVE_STEPS = 20
FITTING_STEPS = 10


def leading_factors(matrix: Floats, count: int) -> Floats:
    """The eigenvectors of the largest eigenvalues, each times the root of its eigenvalue, by subspace iteration.

    It starts from sums of the matrix's own rows and not at random, so the same text always gives the same themes.
    """
    from scipy import linalg

    width = min(len(matrix), count + SPARE_DIRECTIONS)
    basis = np.stack([matrix[start::width].sum(axis=0) for start in range(width)], axis=1)
    for _ in range(POWER_STEPS):
        basis = matrix @ linalg.lu(basis, permute_l=True, check_finite=False)[0]
    basis = linalg.qr(basis, mode="economic", check_finite=False)[0]
    values, directions = np.linalg.eigh(basis.T @ (matrix @ basis))
    factors = (basis @ directions) * np.sqrt(values.clip(1e-6))
    return np.ascontiguousarray(factors.T[::-1][:count], np.float32)


def _rotated(factors: Floats) -> Floats:
    """Turn the factors until each has a few large values, and then until those are positive."""
    words = factors.T
    turned = words @ varimax(words, VARIMAX_STEPS, gamma=0)
    turned *= np.sign((turned * turned * turned).sum(axis=0))
    for _ in range(POSITIVE_STEPS):
        turned = words @ turn_towards(words, np.square(np.maximum(turned, 0)))
    return np.ascontiguousarray(turned.T)


def sweep(rows: Floats, targets: Floats, gram: Floats) -> None:
    """Improve each row in turn, in place, towards the non-negative solution of gram @ rows = targets (HALS)."""
    for row, products in enumerate(gram):
        rows[row] += (targets[row] - products @ rows) / (products[row] + 1e-12)
        np.maximum(rows[row], 0, out=rows[row])


def sparse_vectors(matrix: Floats, factors: Floats) -> Floats:
    """Symmetric NMF from the rotated `factors`: two copies are fitted in turn, each pulled towards the other."""
    vectors = np.maximum(_rotated(factors), 0)
    twin = vectors.copy()
    for _ in range(FITTING_STEPS):
        gram = vectors @ vectors.T
        pull = np.median(gram.diagonal()) / 2
        sweep(twin, vectors @ matrix + pull * vectors, gram + pull * np.eye(len(gram), dtype=np.float32))
        vectors, twin = twin, vectors
    return vectors


# --- Learning themes: sparse word vectors first, which are then refined against the passages.

CORE_WORDS = 3000, 6000  # Associations are measured among the commonest words: more of them in a larger collection.
PASSAGES_PER_CORE_WORD = 10
MOST_WORDS = 30_000  # Rarer words up to this rank join the themes while those are refined.
CONTEXT_DIM = 64
SHORT_PASSAGE = 60  # In judging the room for themes, the average passage counts as at least so many words.
WEAK_FACTOR = 0.1
REFINING_STEPS = 5
ANCHOR = 0.3  # While it is refined, a theme is pulled back to its word vectors with this force.
PLANTED_ANCHOR = 5.0
LOYAL = 0.25  # A word keeps half its place in a planted theme if this share of its passages have a seed.
FAINT = 0.02  # A word leaves a theme if it has less than this share of the strongest word's loading.
LEAST_WORDS = 25  # However faint they are, a theme keeps so many.
COMPANY = 0.02  # A theme gets a little of all the words of its passages, as in short texts it may be left with few.


class Recipe(NamedTuple):
    themes: int  # With 0, the texts decide.
    is_allowed: Array  # This says for each word whether it may be in a theme.
    is_function: Array
    least_passages: int  # A word must also be in so many passages.
    planted: list[Ints]  # These are the seed words of the first themes.
    given: Floats | None  # These are unit vectors from elsewhere, with a row for each word.
    describer: Describer | None  # With this, the rows are grouped, and not the words.


class Fit(NamedTuple):
    model: ThemeModel
    vectors: SparseRows  # By these, a theme's telling words come first.
    topicality: Floats | None
    contexts: Floats  # These are dense unit vectors of the core words, and zeros for the rest.


def allowed_words(vocabulary: Vocabulary, stop_words: Collection[str]) -> Array:
    """Figures, lone letters and stop words are in no theme, nor is a phrase that starts or ends with a stop word."""
    entries = {word: "_".join(vocabulary.tokens(word)) for word in stop_words}
    stems = tuple(entry for word, entry in entries.items() if entry and word.endswith("*"))
    stopped = set(entries.values())
    stopped |= {vocabulary.words[row] for entry in stopped if (row := vocabulary.find(entry)) is not None}
    for word, entry in entries.items():
        if re.search(r"\w-\d", word):  # COVID-19 is cut in two, and its figure is in no theme anyway.
            stopped.add(entry.split("_")[0])

    def is_allowed(word: str) -> bool:
        parts = word.split("_")
        ends = {"_".join(run) for size in range(1, len(parts) + 1) for run in (parts[:size], parts[-size:])}
        is_stopped = not stopped.isdisjoint(ends) or word.startswith(stems) or parts[-1].startswith(stems)
        is_letter = len(word) == 1 and word != word.upper()
        is_figure = word[0].isnumeric() and not word[0].isalpha()
        return not is_figure and not is_letter and not is_stopped

    return np.array(list(map(is_allowed, vocabulary.words)))


def usable_words(counts: Any, recipe: Recipe) -> tuple[Ints, Ints]:
    """How many passages have each word, and the words that may be in a theme, commonest first."""
    frequencies = np.bincount(counts.indices, minlength=counts.shape[1])
    usable = np.flatnonzero(recipe.is_allowed & (frequencies >= recipe.least_passages))
    return frequencies, usable[np.argsort(-frequencies[usable], kind="stable")][:MOST_WORDS]


def room_for_themes(counts: Any) -> int:
    """The most themes that so much text usually bears, if its passages are long."""
    size = max(counts.sum(), SHORT_PASSAGE * counts.shape[0])
    return int(np.clip(5 * round(np.sqrt(size) / 100), 5, 100))


def _strong_factors(factors: Floats) -> int:
    """They are judged against the second, as the first often only parts old texts from new, or long from short."""
    strengths = np.square(factors).sum(axis=1)
    return int(np.count_nonzero(strengths >= WEAK_FACTOR * strengths[:2].min()))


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


def fit(counts: Any, recipe: Recipe) -> Fit | None:
    """`counts` is a SciPy matrix with a row for each passage and a column for each word. None, if too few recur."""
    passage_count, word_count = counts.shape
    frequencies, usable = usable_words(counts, recipe)
    if len(usable) < max(1, recipe.themes):
        return None
    most = recipe.themes or max(room_for_themes(counts), 2 * len(recipe.planted))
    seeds = np.concatenate([usable[:0], *recipe.planted])
    core = usable[: max(10 * most, np.clip(passage_count // PASSAGES_PER_CORE_WORD, *CORE_WORDS))]
    core = np.concatenate([core, np.setdiff1d(seeds, core)])
    given = None if recipe.given is None else recipe.given[core]
    association = associate(counts[:, core].sign(), given, np.isin(core, seeds))
    factors = leading_factors(association.matrix, max(most, CONTEXT_DIM))
    themes = recipe.themes or min(most, _strong_factors(factors) + len(recipe.planted))
    vectors = sparse_vectors(association.matrix, factors[:themes])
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
    model = ThemeModel(word_weights, as_rows(loadings), counts.sum(axis=0))
    contexts = np.zeros((word_count, min(CONTEXT_DIM, len(factors))), np.float32)
    contexts[core] = unit(factors[:CONTEXT_DIM].T)
    return Fit(model, _ranked_for_reading(model.loadings, frequencies, contexts), topicality, contexts)


FAMILIAR = 50  # In ranking a theme's words, all that are in fewer passages than this count as equally rare.
RARITY_POWER = 0.25
EXCLUSIVITY_POWER = 0.45
LEAST_TYPICALITY = 0.05
RARE_TYPICALITY = 0.5  # This stands in for the typicality of a word that is too rare to be measured.


def _ranked_for_reading(loadings: SparseRows, frequencies: Ints, contexts: Floats) -> SparseRows:
    """A word ranks higher in a theme if it is rare, is in few other themes, and keeps the theme's usual company."""
    words = loadings.csr.entry_rows()
    exclusivity = loadings.values / np.bincount(words, loadings.values)[words]
    rarity = FAMILIAR / (FAMILIAR + frequencies[words])
    values = loadings.values * rarity**RARITY_POWER * exclusivity**EXCLUSIVITY_POWER
    centres = unit(loadings.with_values(np.square(values)).as_matrix().T @ contexts)
    cosines = (contexts @ centres.T)[words, loadings.csr.indices]
    has_context = np.asarray(contexts.any(axis=1))
    typicality = np.where(has_context[words], cosines.clip(LEAST_TYPICALITY), RARE_TYPICALITY)
    return loadings.with_values(values * np.square(typicality))
