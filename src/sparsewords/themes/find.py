"""`find_themes`: read, cut into passages, count, group, measure stability, score, mark and name."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from importlib.metadata import version
from typing import Any, NamedTuple, cast

import numpy as np

from sparsewords._core.errors import InputError, OptionError, plural, warn
from sparsewords._core.matrices import Csr, Doubles, Floats, Ints, SparseRows, blocks, indptr_of, unit
from sparsewords._core.options import check_whole, one_of, option, takes, yes_or_no
from sparsewords._core.work import Progress, blas_threads, require_memory
from sparsewords.io.documents import Corpus, ReadOptions
from sparsewords.io.streams import PathLike, check_readable
from sparsewords.io.tables import rough_words
from sparsewords.text.dates import ORDERS
from sparsewords.text.passages import UNITS
from sparsewords.text.tokenizer import Tokenizer
from sparsewords.text.vocabulary import Vocabulary, check_language, detect_language, join_forms
from sparsewords.themes import word_lists
from sparsewords.themes.catalogue import add_catalogue
from sparsewords.themes.collection import Documents, Passages, Strings, read_collection
from sparsewords.themes.grouping import Recipe, allowed_words, ranked_for_reading, usable_words
from sparsewords.themes.quality import STABLE, FittingOptions, best_fit, marks_of
from sparsewords.themes.shares import Found, ThemeSet, checked_name, edited, word_counts
from sparsewords.themes.study import Study
from sparsewords.themes.word_lists import Seeds, SeedWords, StopWords
from sparsewords.vectors.wordvectors import WordVectors, as_vectors

MOST_THEMES = 1000
LONGEST_ROW = 400  # Themes are learned from stretches of at most so many words, however long the passages are.
SMALL_WORDS = 50_000  # A collection with fewer words keeps rarer ones, and gets a warning if its themes are unstable.
LEAST_COUNT = 5
LEAST_COUNT_IF_SMALL = 2
LEAST_PASSAGES = 4
SHORT_PASSAGE = 60  # In choosing the number of themes, the average passage counts as at least so many words.
WORDS_PER_THEME = 300  # With fewer, a theme is often a single word or passage.


def _check_numbers(name: str, given: Any) -> list[int]:
    numbers = given if isinstance(given, Iterable) else [given]
    return sorted({check_whole(name, number, 1, MOST_THEMES) for number in numbers})


@dataclass(frozen=True, kw_only=True)
class ThemeOptions(ReadOptions, FittingOptions):
    themes: int | Iterable[int] | None = option(
        None,
        "How many themes to find. Of several numbers, the best by held-out fit, coherence and stability is kept. "
        "Default: 5 to 100, by the size of the collection.",
        _check_numbers,
        metavar="N[,N...]",
    )
    passages: str = option("paragraph", "Cut documents by `paragraph`, `line` or `document`.", one_of(UNITS))
    language: str | None = option(
        None,
        "The language by which the forms of a word are joined, as a code such as de; `none` keeps them apart. "
        "Default: detected.",
        check_language,
        metavar="CODE",
    )
    metadata: Any = option(
        None,
        "A table of further columns. Its rows are matched by a column of file names, or by one that the collection "
        "has too.",
        python="It may be a data frame, and a list of texts is matched by position.",
    )
    date_order: str | None = option(
        None, "`dmy` or `mdy`, if no date in a column such as 3/4/2020 shows which.", one_of(ORDERS)
    )
    seed_words: SeedWords = option(
        (),
        'A file of themes to plant, a line each: "railways: railroad, freight, track".',
        python="It may also be a dictionary of names with their words, or a list of lists of words.",
    )
    stop_words: StopWords = option(
        (), "A file of words to keep out of the themes. Common words need not be listed.", python="It may be a list."
    )
    phrases: bool = option(True, 'Make one word of each phrase, such as "social security".', yes_or_no)
    vectors: WordVectors | PathLike | None = option(
        None, "Word vectors from a larger corpus. They show what short texts cannot: that two words mean the same."
    )


class Wishes(NamedTuple):
    """What the user says of the themes, with any files read."""

    themes: list[int]  # With none, the size of the collection decides; and of several, the best is kept.
    stop_words: list[str]
    seeds: list[Seeds]
    vectors: WordVectors | None


@takes(ThemeOptions)
def find_themes(collection: Any, options: ThemeOptions) -> Study:
    """Find the themes of a collection, in any language. The forms of a word count as one, under the commonest.

    Args:
        collection: A path, a list of `Path`, a pandas or Polars data frame, or a list of texts. Each row of a table
            is a document, whose other columns are kept. Any other file is a document, with the columns `file`, and
            `folder` if it lies in a subfolder.
    """
    options = options.on_this_machine()
    catalogue = options.metadata if isinstance(options.metadata, str | os.PathLike) else None
    if catalogue:
        check_readable(catalogue)
    wishes = _wishes(options)

    options.report(Progress("reading"))
    documents = read_collection(collection, options.passages, options, catalogue)
    if options.metadata is not None:
        add_catalogue(documents, options.metadata)
    metadata = documents.metadata(options.date_order)

    options.report(Progress("counting words"))
    tokenizer = Tokenizer(finds_phrases=options.phrases, verbatim=options.verbatim)
    language = options.language or detect_language(documents.passages)
    passages, least = _encoded(documents, tokenizer, language, options.threads)
    documents.passages.clear()  # The study has its own copy.
    stretches, owners = _stretches(passages)
    counts = word_counts(stretches, len(passages.vocabulary))

    recipe = _recipe(documents.name, counts, passages.vocabulary, least, wishes)
    options.report(Progress("finding themes"))
    fitted, stabilities, trials = best_fit(counts, owners, recipe, wishes.themes, options)

    options.report(Progress("scoring passages"))
    with blas_threads(1):
        shares = fitted.model.shares(word_counts(passages.tokens, len(passages.vocabulary)), passages.lengths)
    found = Found(fitted.model, ranked_for_reading(fitted), shares, stabilities, [], fitted.contexts)
    themes = ThemeSet(passages, found, np.arange(len(stabilities)), {})
    themes = _in_order(themes, marks_of(themes, fitted.topicality), len(wishes.seeds))
    themes = edited(themes, {number: seeds.name for number, seeds in enumerate(wishes.seeds)}, [], [])
    _warn_if_unstable(documents.name, stabilities)

    record = options.values("date_order", "passages", "phrases", "seed") | {
        "language": language,
        "text_columns": documents.text_columns,
        "hidden_columns": documents.hidden_columns,
        "seed_words": [seeds.words for seeds in wishes.seeds],
        "stop_words": wishes.stop_words,
        "with_vectors": wishes.vectors is not None,
        "version": version("sparsewords"),
        "tried": [trial._asdict() for trial in trials],
    }
    return Study(themes, metadata, record)


def _wishes(options: ThemeOptions) -> Wishes:
    stop_words = word_lists.read_stop_words(options.stop_words) if options.stop_words else []
    seeds = word_lists.read_seed_words(options.seed_words) if options.seed_words else []
    for planted in seeds:
        checked_name(planted.name)
    vectors = None if options.vectors is None else as_vectors(options.vectors)
    return Wishes(cast(list[int], options.themes or []), stop_words, seeds, vectors)


def _encoded(collection: Documents, tokenizer: Tokenizer, language: str, threads: int) -> tuple[Passages, int]:
    """The passages as words of a vocabulary, and the count that a word needed."""
    from sparsewords.corpus.encoding import encode  # Numba takes most of a second to import.

    lengths = np.array(list(map(rough_words, collection.passages)), np.int64)
    least = LEAST_COUNT if lengths.sum() >= SMALL_WORDS else LEAST_COUNT_IF_SMALL
    lines = (
        [passage.replace("\n", " ") for passage in collection.passages[start : start + 500]]
        for start in range(0, len(lengths), 500)
    )
    corpus = Corpus(("\n".join(batch) + "\n" for batch in lines), ReadOptions(verbatim=True))
    corpus.name = collection.name
    encoded = encode(corpus, tokenizer, min_count=1, threads=threads)
    vocabulary = join_forms(encoded.vocabulary, language, 1 if len(lengths) < LEAST_PASSAGES else least)
    if not vocabulary.words:
        raise InputError(f"{collection.name}: too little text, as no word occurs {least} times; use more text")
    ends = np.flatnonzero(encoded.ids < 0)
    forms = Csr(indptr_of(np.diff(ends, prepend=-1) - 1), np.array(encoded.ids[encoded.ids >= 0]))
    assert vocabulary.tokenizer
    shown = (vocabulary.tokenizer.forms.get(word, word) for word in encoded.words)
    rows = np.array([vocabulary.rows.get(word, -1) for word in shown], np.int32)[forms.indices]
    tokens = forms._replace(indices=rows).keep(rows >= 0)
    documents = np.repeat(np.arange(len(collection.sizes)), collection.sizes)
    texts = Strings.of(collection.passages)
    return Passages(vocabulary, texts, tokens, lengths, documents, len(collection.sizes)), least


def _stretches(passages: Passages) -> tuple[Csr, Ints]:
    """The passages' words in rows of limited length, and each row's document."""
    indptr = passages.tokens.indptr
    counts = -(-passages.tokens.sizes // LONGEST_ROW)
    owners = np.repeat(np.arange(len(counts)), counts)
    places = np.arange(len(owners)) - indptr_of(counts)[owners]
    starts = indptr[owners] + places * passages.tokens.sizes[owners] // counts[owners]
    return Csr(np.append(starts, indptr[-1]), passages.tokens.indices), passages.documents[owners]


def _given_vectors(vocabulary: Vocabulary, vectors: WordVectors) -> Floats:
    """A centred unit vector for each word that `vectors` know. A phrase that they lack is the mean of its words."""
    given = np.zeros((len(vocabulary), vectors.dim), np.float32)
    for row, word in enumerate(vocabulary.words):
        own = vectors.vocabulary.find(word, exact=False)
        if rows := vectors.vocabulary.rows_in(word.split("_")) if own is None else [own]:
            given[row] = unit(vectors.rows.take(np.array(rows))).mean(axis=0)
    is_known = np.asarray(given.any(axis=1))
    if is_known.mean() < 0.1:
        raise InputError(
            f"`vectors` know only {is_known.mean():.0%} of the collection's words; are they of its language?"
        )
    return unit((given - given[is_known].mean(axis=0)) * is_known[:, None])


def _recipe(name: str, counts: Any, vocabulary: Vocabulary, least: int, wishes: Wishes) -> Recipe:
    size = max(counts.sum(), SHORT_PASSAGE * counts.shape[0])
    usual = int(np.clip(5 * round(np.sqrt(size) / 100), 5, 100))
    recipe = Recipe(
        max(wishes.themes, default=0) or max(usual, 2 * len(wishes.seeds)),
        allowed_words(vocabulary, wishes.stop_words),
        least,
        [word_lists.seed_rows(vocabulary, seeds) for seeds in wishes.seeds],
        None if wishes.vectors is None else _given_vectors(vocabulary, wishes.vectors),
    )
    words = len(usable_words(counts, recipe)[1])
    if counts.shape[0] < LEAST_PASSAGES or words < recipe.themes:
        raise InputError(
            f"{name}: too little text for {plural(recipe.themes, 'theme')}: it has "
            f"{plural(counts.shape[0], 'passage')}, and {plural(words, 'word')} that recur among them; "
            "use more text or fewer `themes`"
        )
    if len(recipe.planted) > min(wishes.themes, default=recipe.themes):
        raise OptionError(f"`seed_words` plant {len(recipe.planted)} themes, which is more than `themes`")
    if len(wishes.themes) < 2 and recipe.themes > max(2 * usual, counts.sum() / WORDS_PER_THEME):
        warn(
            f"{name}: this is little text for {recipe.themes:,} themes. Many will be only one word or passage, and may "
            f"look stable all the same; about {usual} would suit it"
        )
    needed = 12 * counts.shape[0] * recipe.themes + 30 * max(6000, 10 * recipe.themes) ** 2 * (words > 3000)
    require_memory(needed, f"finding {recipe.themes:,} themes", "ask for fewer `themes`")
    return recipe


def _in_order(themes: ThemeSet, marks: list[str], planted: int) -> ThemeSet:
    """Planted themes come first and marked ones last. Within each kind, larger themes come before smaller."""
    order = sorted(themes.numbers[planted:], key=lambda theme: (bool(marks[theme]), -themes.mean_shares[theme]))
    order = themes.numbers[:planted] + order

    def moved(rows: SparseRows) -> SparseRows:
        return SparseRows.from_blocks((block[:, order] for block in blocks(rows)), rows.dim)

    found = themes.found
    model = replace(found.model, loadings=moved(found.model.loadings))
    marks = [marks[theme] for theme in order]
    found = Found(model, moved(found.vectors), moved(found.shares), found.stability[order], marks, found.contexts)
    return replace(themes, found=found)


def _warn_if_unstable(name: str, stabilities: Doubles) -> None:
    if (stable := int((stabilities >= STABLE).sum())) < len(stabilities) / 3:
        few = f"only {stable}" if stable else "none"
        warn(
            f"{name}: {few} of the {plural(len(stabilities), 'theme')} came back in both halves of the "
            "collection; let `themes` choose among several numbers, or use more text"
        )
