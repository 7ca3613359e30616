"""`find_themes`: read, cut into passages, count, group, measure stability, score, mark and name.

Long texts show which words go together, so their words are grouped (`grouping`). Short ones do not, so their rows are
grouped (`tree`), and the groups are taught to the words (`teaching`). Either way, a theme is a weighted list of words.
"""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from importlib.metadata import version
from typing import Any, NamedTuple, cast

import numpy as np

from sparsewords._core.errors import InputError, OptionError, plural, warn
from sparsewords._core.matrices import Csr, Doubles, Floats, SparseRows, blocks, indptr_of, unit
from sparsewords._core.options import check_whole, one_of, option, takes, yes_or_no
from sparsewords._core.work import Progress, blas_threads, require_memory
from sparsewords.encoders.encoder import Encoder
from sparsewords.encoders.files import locate
from sparsewords.io.documents import Corpus, ReadOptions
from sparsewords.io.streams import PathLike, check_readable
from sparsewords.text.dates import ORDERS
from sparsewords.text.passages import UNITS
from sparsewords.text.tokenizer import Tokenizer
from sparsewords.text.vocabulary import NO_LANGUAGE, Vocabulary, check_language, detect_language, join_forms
from sparsewords.themes import word_lists
from sparsewords.themes.catalogue import add_catalogue
from sparsewords.themes.collection import Documents, Passages, read_collection
from sparsewords.themes.editing import checked_name, edited
from sparsewords.themes.grouping import Recipe, allowed_words, room_for_themes, usable_words
from sparsewords.themes.quality import STABLE, FittingOptions, Sample, best_fit, marks_of
from sparsewords.themes.reshaping import meanings_of, with_names_of
from sparsewords.themes.shares import (
    MOST_THEMES,
    Found,
    Meanings,
    TaughtModel,
    ThemeSet,
    word_counts,
)
from sparsewords.themes.study import Study, load_study
from sparsewords.themes.teaching import with_phrase_names
from sparsewords.themes.tree import Describer, chosen_rows
from sparsewords.themes.word_lists import Seeds, SeedWords, StopWords
from sparsewords.vectors.wordvectors import WordVectors, as_vectors

LONGEST_ROW = 400  # Themes are learned from stretches of at most so many words, however long the passages are.
SMALL_WORDS = 50_000  # A collection with fewer words keeps rarer ones, and gets a warning if its themes are unstable.
SMALL_IF_SHORT = 1_000_000  # Short texts need their rare words more.
LEAST_COUNT = 5
LEAST_COUNT_IF_SMALL = 2
LEAST_PASSAGES = 4
LEAST_WORDS = 5
SHORT_TEXT = 70  # If the average document has fewer words, the rows are grouped, and not the words.
ROWS_PER_THEME = 10
WORDS_PER_THEME = 300  # With fewer, a theme is often a single word or passage.


def _check_numbers(name: str, given: Any) -> list[int]:
    numbers = given if isinstance(given, Iterable) else [given]
    return sorted({check_whole(name, number, 1, MOST_THEMES) for number in numbers})


@dataclass(frozen=True, kw_only=True)
class ThemeOptions(ReadOptions, FittingOptions):
    themes: int | Iterable[int] | None = option(
        None,
        "How many themes to find. Of several numbers, the best by held-out fit, coherence and stability is kept. "
        "Default: as many as the texts show.",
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
    encoder: PathLike | None = option(
        None,
        "A sentence encoder, such as Xenova/all-MiniLM-L6-v2, or its folder. It groups texts by meaning, which gives "
        "much better themes of short ones. Their words still explain them.",
    )
    like: Study | PathLike | None = option(None, "An earlier study. Themes that recur keep the names they had there.")
    vectors: WordVectors | PathLike | None = option(
        None, "Word vectors from a larger corpus. They show what short texts cannot: that two words mean the same."
    )


class Wishes(NamedTuple):
    """What the user says of the themes, with any files read."""

    themes: list[int]  # With none, the texts decide; and of several, the best is kept.
    stop_words: list[str]
    seeds: list[Seeds]
    vectors: WordVectors | None
    encoder: Encoder | None
    like: Study | None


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
    detected = detect_language(documents.passages) if options.language in (None, NO_LANGUAGE) else options.language
    language = options.language or detected
    groups_rows = wishes.encoder is not None or bool(
        documents.lengths.sum() < SHORT_TEXT * np.count_nonzero(documents.sizes)
    )
    passages, least = _encoded(documents, tokenizer, language, groups_rows, options.threads)
    documents.passages.clear()  # The study has its own copy.
    counts = word_counts(passages.tokens, len(passages.vocabulary))
    function_words = word_lists.function_words(passages.vocabulary, detected)

    recipe = _recipe(passages, least, wishes, function_words, groups_rows)
    sample, meanings = _rows(passages, counts, recipe, wishes, options) if groups_rows else (_stretches(passages), None)
    _check_room(documents.name, sample, recipe, wishes.themes)
    options.report(Progress("finding themes"))
    fitted, stabilities, trials = best_fit(sample, recipe, wishes.themes, options)

    options.report(Progress("scoring passages"))
    with blas_threads(1):
        shares = fitted.model.shares(counts, passages.lengths)
    blank = [""] * len(stabilities)
    found = Found(fitted.model, fitted.vectors, shares, stabilities, blank, fitted.contexts, blank, [])
    themes = ThemeSet(passages, found, np.arange(len(stabilities)), {}, meanings)
    marks = marks_of(themes, recipe.is_function, fitted.topicality, themes.numbers)
    themes = _in_order(themes, list(marks.values()), len(wishes.seeds))
    if groups_rows:
        themes = with_phrase_names(themes, themes.numbers, function_words)
    names = {number: seeds.name for number, seeds in enumerate(wishes.seeds) if seeds.name}
    themes = edited(themes, names, [], [])
    if wishes.like:
        themes = with_names_of(themes, wishes.like.theme_set)
    _warn_if_unstable(documents.name, stabilities)

    record = options.values("date_order", "passages", "phrases", "seed") | {
        "language": language,
        "function_words": detected,
        "grouped": "rows" if groups_rows else "words",
        "encoder": options.encoder and (os.path.abspath if os.path.isdir(options.encoder) else str)(options.encoder),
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
    like = load_study(options.like) if isinstance(options.like, str | os.PathLike) else options.like
    encoder = None if options.encoder is None else Encoder(locate(options.encoder), options.threads)
    return Wishes(cast(list[int], options.themes or []), stop_words, seeds, vectors, encoder, like)


def _encoded(
    collection: Documents, tokenizer: Tokenizer, language: str, keeps_rare: bool, threads: int
) -> tuple[Passages, int]:
    """The passages as words of a vocabulary, and the count that a word needed."""
    from sparsewords.corpus.encoding import encode  # Numba takes most of a second to import.

    lengths = collection.lengths
    least = LEAST_COUNT if lengths.sum() >= (SMALL_IF_SHORT if keeps_rare else SMALL_WORDS) else LEAST_COUNT_IF_SMALL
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
    return Passages.of(collection, vocabulary, tokens), least


def _rows(
    passages: Passages, counts: Any, recipe: Recipe, wishes: Wishes, options: ThemeOptions
) -> tuple[Sample, Meanings | None]:
    """The passages that will be grouped, with their meanings if an encoder or word vectors give any."""
    chosen = chosen_rows(counts, passages.vocabulary.words)
    meanings = None
    if wishes.encoder:
        meanings = meanings_of(wishes.encoder, passages, chosen, options.report)
    elif recipe.given is not None:
        meanings = Meanings.of(chosen, counts[chosen] @ (recipe.given * ~recipe.is_function[:, None]))
    return Sample(counts[chosen], passages.documents[chosen], meanings.vectors if meanings else None), meanings


def _stretches(passages: Passages) -> Sample:
    """The passages' words in rows of limited length."""
    indptr = passages.tokens.indptr
    counts = -(-passages.tokens.sizes // LONGEST_ROW)
    owners = np.repeat(np.arange(len(counts)), counts)
    places = np.arange(len(owners)) - indptr_of(counts)[owners]
    starts = indptr[owners] + places * passages.tokens.sizes[owners] // counts[owners]
    stretches = Csr(np.append(starts, indptr[-1]), passages.tokens.indices)
    return Sample(word_counts(stretches, len(passages.vocabulary)), passages.documents[owners], None)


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


def _recipe(
    passages: Passages, least: int, wishes: Wishes, function_words: frozenset[str], groups_rows: bool
) -> Recipe:
    vocabulary = passages.vocabulary
    is_allowed = allowed_words(vocabulary, wishes.stop_words)
    return Recipe(
        max(wishes.themes, default=0),
        is_allowed,
        word_lists.are_function_words(vocabulary, function_words),
        least,
        [word_lists.seed_rows(vocabulary, seeds) for seeds in wishes.seeds],
        None if wishes.vectors is None else _given_vectors(vocabulary, wishes.vectors),
        Describer.of(vocabulary, is_allowed, function_words) if groups_rows else None,
    )


def _check_room(name: str, sample: Sample, recipe: Recipe, asked: list[int]) -> None:
    """Whether the texts and the memory suffice for the themes."""
    counts = sample.counts
    usual = room_for_themes(counts)
    themes = recipe.themes
    words = len(usable_words(counts, recipe)[1])
    if counts.shape[0] < max(LEAST_PASSAGES, themes * bool(recipe.describer)) or words < (
        themes or max(LEAST_WORDS, 2 * len(recipe.planted))
    ):
        raise InputError(
            f"{name}: too little text for {plural(themes, 'theme') if themes else 'themes'}: it has "
            f"{plural(counts.shape[0], 'passage')} to learn from, and {plural(words, 'word')} that recur among them; "
            "use more text or fewer `themes`"
        )
    if asked and len(recipe.planted) > min(asked):
        raise OptionError(f"`seed_words` plant {len(recipe.planted)} themes, which is more than `themes`")
    room = counts.shape[0] / ROWS_PER_THEME if recipe.describer else counts.sum() / WORDS_PER_THEME
    if len(asked) == 1 and themes > max(2 * usual, room):
        warn(
            f"{name}: this is little text for {themes:,} themes. Many will be only one word or passage, and may "
            f"look stable all the same; about {usual} would suit it"
        )
    themes = themes or usual
    needed = 12 * counts.shape[0] * themes + 30 * max(6000, 10 * themes) ** 2 * (words > 3000)
    require_memory(needed, f"finding {themes:,} themes", "ask for fewer `themes`")


def _in_order(themes: ThemeSet, marks: list[str], planted: int) -> ThemeSet:
    """Planted themes come first and marked ones last. Within each kind, larger themes come before smaller."""
    sizes = themes.sizes if isinstance(themes.found.model, TaughtModel) else themes.mean_shares
    order = sorted(themes.numbers[planted:], key=lambda theme: (bool(marks[theme]), -sizes[theme]))
    order = themes.numbers[:planted] + order

    def moved(rows: SparseRows) -> SparseRows:
        return SparseRows.from_blocks((block[:, order] for block in blocks(rows)), rows.dim)

    found = themes.found
    model = replace(
        found.model, loadings=moved(found.model.loadings), uses=np.asarray(themes.passages.vocabulary.counts)
    )
    marks = [marks[theme] for theme in order]
    found = found._replace(model=model, vectors=moved(found.vectors), shares=moved(found.shares))
    found = found._replace(stability=found.stability[order], marks=marks)
    return replace(themes, found=found)


def _warn_if_unstable(name: str, stabilities: Doubles) -> None:
    if (stable := int((stabilities >= STABLE).sum())) < len(stabilities) / 3:
        few = f"only {stable}" if stable else "none"
        warn(
            f"{name}: {few} of the {plural(len(stabilities), 'theme')} came back in both halves of the "
            "collection; let `themes` choose among several numbers, or use more text"
        )
