"""From a collection to a study: counting its words, fitting themes to it and to its halves, and ordering them."""

from dataclasses import replace
from importlib.metadata import version
from typing import Any, NamedTuple

import numpy as np

from sparsewords._core.arrays import Doubles, Floats, Ints
from sparsewords._core.csr import Csr, indptr_of
from sparsewords._core.errors import InputError, OptionError, plural, warn
from sparsewords._core.machine import blas_threads, map_in_order, require_memory
from sparsewords._core.progress import Callback, Progress
from sparsewords._core.rows import SparseRows, blocks, unit
from sparsewords.corpus.encoding import encode
from sparsewords.text.corpus import Corpus
from sparsewords.text.files import ReadOptions
from sparsewords.text.tokenizer import Tokenizer
from sparsewords.text.vocabulary import Vocabulary
from sparsewords.themes import choosing, stability, word_lists
from sparsewords.themes.collection import Collection
from sparsewords.themes.data import Found, Passages, Strings, StudyData
from sparsewords.themes.editing import edited
from sparsewords.themes.fitting import Fit, Recipe, fit, usable_words
from sparsewords.themes.marks import marks_of
from sparsewords.themes.model import word_counts
from sparsewords.themes.word_lists import Seeds
from sparsewords.vectors.data import VectorData

LONGEST_ROW = 400  # Themes are learned from stretches of at most so many words, however long the passages are.
SMALL_WORDS = 50_000  # A collection with fewer words keeps rarer ones, and gets a warning if its themes are unstable.
LEAST_COUNT = 5
LEAST_COUNT_IF_SMALL = 2
LEAST_PASSAGES = 4
SHORT_PASSAGE = 60  # In choosing the number of themes, the average passage counts as at least so many words.
WORDS_PER_THEME = 300  # With fewer, a theme is often a single word or passage.
FAMILIAR = 50  # In ranking a theme's words, all that are in fewer passages than this count as equally rare.
RARITY_POWER = 0.25
EXCLUSIVITY_POWER = 0.45
LEAST_TYPICALITY = 0.05
RARE_TYPICALITY = 0.5  # This stands in for the typicality of a word that is too rare to be measured.


class Options(NamedTuple):
    themes: list[int]  # With none, the size of the collection decides; and of several, the best is kept.
    stop_words: list[str]
    seeds: list[Seeds]
    vectors: VectorData | None
    seed: int
    threads: int


def _encoded(collection: Collection, tokenizer: Tokenizer, threads: int) -> tuple[Vocabulary, Passages, int]:
    """The vocabulary, the passages as its words, and the count that a word needed."""
    lengths = np.array([len(passage.split()) for passage in collection.passages], np.int64)
    least = LEAST_COUNT if lengths.sum() >= SMALL_WORDS else LEAST_COUNT_IF_SMALL
    lines = (
        [passage.replace("\n", " ") for passage in collection.passages[start : start + 500]]
        for start in range(0, len(lengths), 500)
    )
    corpus = Corpus(("\n".join(batch) + "\n" for batch in lines), ReadOptions(verbatim=True))
    corpus.name = collection.name
    encoded = encode(corpus, tokenizer, min_count=1 if len(lengths) < LEAST_PASSAGES else least, threads=threads)
    ends = np.flatnonzero(encoded.ids < 0)
    tokens = Csr(indptr_of(np.diff(ends, prepend=-1) - 1), np.array(encoded.ids[encoded.ids >= 0]))
    documents = np.repeat(np.arange(len(collection.sizes)), collection.sizes)
    return encoded.vocabulary, Passages(Strings.of(collection.passages), tokens, lengths, documents), least


def _stretches(passages: Passages) -> tuple[Csr, Ints]:
    """The passages' words in rows of limited length, and each row's document."""
    indptr = passages.tokens.indptr
    counts = -(-passages.tokens.sizes // LONGEST_ROW)
    owners = np.repeat(np.arange(len(counts)), counts)
    places = np.arange(len(owners)) - indptr_of(counts)[owners]
    starts = indptr[owners] + places * passages.tokens.sizes[owners] // counts[owners]
    return Csr(np.append(starts, indptr[-1]), passages.tokens.indices), passages.documents[owners]


def _given_vectors(vocabulary: Vocabulary, vectors: VectorData) -> Floats:
    """A centred unit vector for each word that `vectors` know. A phrase that they lack is the mean of its words."""
    given = np.zeros((len(vocabulary), vectors.dim), np.float32)
    for row, word in enumerate(vocabulary.words):
        own = vectors.vocabulary.find(word, exact=False)
        if rows := vectors.vocabulary.rows_in(word.replace("_", " ")) if own is None else [own]:
            given[row] = unit(vectors.rows.take(np.array(rows))).mean(axis=0)
    is_known = np.asarray(given.any(axis=1))
    if is_known.mean() < 0.1:
        raise InputError(
            f"`vectors` know only {is_known.mean():.0%} of the collection's words; are they of its language?"
        )
    return unit((given - given[is_known].mean(axis=0)) * is_known[:, None])


def _recipe(name: str, counts: Any, vocabulary: Vocabulary, least: int, options: Options) -> Recipe:
    size = max(counts.sum(), SHORT_PASSAGE * counts.shape[0])
    usual = int(np.clip(5 * round(np.sqrt(size) / 100), 5, 100))
    recipe = Recipe(
        max(options.themes, default=0) or max(usual, 2 * len(options.seeds)),
        word_lists.allowed_words(vocabulary, options.stop_words),
        least,
        [word_lists.seed_rows(vocabulary, seeds) for seeds in options.seeds],
        None if options.vectors is None else _given_vectors(vocabulary, options.vectors),
    )
    words = len(usable_words(counts, recipe)[1])
    if counts.shape[0] < LEAST_PASSAGES or words < recipe.themes:
        raise InputError(
            f"{name}: too little text for {plural(recipe.themes, 'theme')}: it has "
            f"{plural(counts.shape[0], 'passage')}, and {plural(words, 'word')} that recur among them; "
            "use more text or fewer `themes`"
        )
    if len(recipe.planted) > min(options.themes, default=recipe.themes):
        raise OptionError(f"`seed_words` plant {len(recipe.planted)} themes, which is more than `themes`")
    if len(options.themes) < 2 and recipe.themes > max(2 * usual, counts.sum() / WORDS_PER_THEME):
        warn(
            f"{name}: this is little text for {recipe.themes:,} themes. Many will be only one word or passage, and may "
            f"look stable all the same; about {usual} would suit it"
        )
    needed = 12 * counts.shape[0] * recipe.themes + 30 * max(6000, 10 * recipe.themes) ** 2 * (words > 3000)
    require_memory(needed, f"finding {recipe.themes:,} themes", "ask for fewer `themes`")
    return recipe


def _fit_with_stability(
    counts: Any, documents: Ints, recipe: Recipe, options: Options, callback: Callback
) -> tuple[Fit, Doubles, list[tuple[Fit, Ints]]]:
    """The whole fit, each theme's stability, and each half's fit with the rows that it has not seen.

    The fits run side by side on one thread each, so their results do not depend on the number of threads.

    Every half is given the seed words, so a planted theme is judged only by the words that it grew.
    """
    compared = counts[:: 1 + counts.shape[0] // stability.COMPARED_PASSAGES]
    is_seed = np.isin(np.arange(counts.shape[1]), [row for rows in recipe.planted for row in rows])
    samples: list[Any] = [slice(None), *stability.halves(documents, options.seed)]

    def fit_sample(rows: Any) -> tuple[Fit | None, Floats]:
        part = counts[rows]
        own = recipe if isinstance(rows, slice) else recipe._replace(least_passages=-(-recipe.least_passages // 2))
        if len(usable_words(part, own)[1]) < recipe.themes:
            return None, np.zeros((compared.shape[0], recipe.themes), np.float32)
        fitted = fit(part, own)
        shares = fitted.model.shares(compared).take(slice(None))
        if planted := len(recipe.planted):
            seedless = compared.multiply(~is_seed).tocsr()
            shares[:, :planted] = fitted.model.shares(seedless).take(slice(None))[:, :planted]
        return fitted, shares

    with blas_threads(1):
        results = map_in_order(fit_sample, samples, min(options.threads, len(samples)))
        whole, shares = next(results)
        matches: list[Doubles] = []
        halves = []
        for number, (half, other_shares) in enumerate(results):
            halves += [(half, samples[1 + (number ^ 1)])] if half and len(options.themes) > 1 else []
            matches.append(stability.best_matches(shares, other_shares, len(recipe.planted)))
            callback(Progress("measuring stability", fraction=len(matches) / (len(samples) - 1)))
    assert whole
    return whole, stability.stability(matches), halves


def _best_fit(
    counts: Any, documents: Ints, recipe: Recipe, options: Options, callback: Callback
) -> tuple[Fit, Doubles, list[choosing.Trial]]:
    if len(options.themes) < 2:
        return *_fit_with_stability(counts, documents, recipe, options, callback)[:2], []
    fits = []
    trials = []
    for themes in options.themes:
        fitted, stabilities, halves = _fit_with_stability(
            counts, documents, recipe._replace(themes=themes), options, callback
        )
        held_out = np.mean([choosing.held_out_fit(half.model, counts[rows]) for half, rows in halves] or 0)
        coherence = choosing.coherence(_ranked_for_reading(fitted), counts)
        fits.append((fitted, stabilities))
        trials.append(choosing.Trial(themes, float(held_out), coherence, float(stabilities.mean())))
    return *fits[choosing.best(trials)], trials


def _ranked_for_reading(fitted: Fit) -> SparseRows:
    """A word ranks higher in a theme if it is rare, is in few other themes, and keeps the theme's usual company."""
    loadings = fitted.model.loadings
    words = loadings.csr.entry_rows()
    exclusivity = loadings.values / np.bincount(words, loadings.values)[words]
    rarity = FAMILIAR / (FAMILIAR + fitted.frequencies[words])
    values = loadings.values * rarity**RARITY_POWER * exclusivity**EXCLUSIVITY_POWER
    centres = unit(loadings.with_values(np.square(values)).as_matrix().T @ fitted.contexts)
    cosines = (fitted.contexts @ centres.T)[words, loadings.csr.indices]
    has_context = np.asarray(fitted.contexts.any(axis=1))
    typicality = np.where(has_context[words], cosines.clip(LEAST_TYPICALITY), RARE_TYPICALITY)
    return loadings.with_values(values * np.square(typicality))


def _in_order(data: StudyData, marks: list[str], planted: int) -> StudyData:
    """Planted themes come first and marked ones last. Within each kind, larger themes come before smaller."""
    order = sorted(data.numbers[planted:], key=lambda theme: (bool(marks[theme]), -data.mean_shares[theme]))
    order = data.numbers[:planted] + order

    def moved(rows: SparseRows) -> SparseRows:
        return SparseRows.from_blocks((block[:, order] for block in blocks(rows)), rows.dim)

    found = data.found
    model = replace(found.model, loadings=moved(found.model.loadings))
    marks = [marks[theme] for theme in order]
    return replace(data, found=Found(model, moved(found.vectors), moved(found.shares), found.stability[order], marks))


def find(
    collection: Collection, tokenizer: Tokenizer, options: Options, record: dict[str, Any], callback: Callback
) -> StudyData:
    callback(Progress("counting words"))
    vocabulary, passages, least = _encoded(collection, tokenizer, options.threads)
    metadata = collection.metadata(record["date_order"])
    collection.passages.clear()  # The study has its own copy.
    stretches, documents = _stretches(passages)
    counts = word_counts(stretches, len(vocabulary))
    recipe = _recipe(collection.name, counts, vocabulary, least, options)
    callback(Progress("finding themes"))
    fitted, stabilities, trials = _best_fit(counts, documents, recipe, options, callback)
    recipe = recipe._replace(themes=len(stabilities))
    record = record | {"version": version("sparsewords"), "tried": [trial._asdict() for trial in trials]}
    callback(Progress("scoring passages"))
    with blas_threads(1):
        shares = fitted.model.shares(word_counts(passages.tokens, len(vocabulary)), passages.lengths)
    found = Found(fitted.model, _ranked_for_reading(fitted), shares, stabilities, [""] * recipe.themes)
    data = StudyData(record, vocabulary, fitted.contexts, passages, metadata, found, np.arange(recipe.themes), {})
    data = _in_order(data, marks_of(data, fitted.topicality), len(options.seeds))
    if (stable := int((stabilities >= stability.STABLE).sum())) < recipe.themes / 3:
        few = f"only {stable}" if stable else "none"
        warn(
            f"{collection.name}: {few} of the {plural(recipe.themes, 'theme')} came back in both halves of the "
            "collection; let `themes` choose among several numbers, or use more text"
        )
    return edited(data, {number: seeds.name for number, seeds in enumerate(options.seeds)}, [], [])
