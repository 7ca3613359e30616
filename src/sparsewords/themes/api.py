"""The way in to a study. Numba takes most of a second to import, so it is loaded late."""

import os
from collections.abc import Iterable
from typing import Any

from sparsewords._core import checks
from sparsewords._core.progress import Callback, Progress, ignore
from sparsewords.io.decoding import check_encoding
from sparsewords.io.streams import PathLike, check_readable
from sparsewords.text import dates
from sparsewords.text.columns import TextColumns
from sparsewords.text.files import ReadOptions
from sparsewords.text.passages import UNITS
from sparsewords.text.tokenizer import Tokenizer
from sparsewords.themes.catalogue import add_catalogue
from sparsewords.themes.collection import read_collection
from sparsewords.themes.editing import checked_name
from sparsewords.themes.study import Study
from sparsewords.themes.word_lists import SeedWords, StopWords, read_seed_words, read_stop_words
from sparsewords.vectors.wordvectors import WordVectors, data_of, load

MOST_THEMES = 1000


def find_themes(
    collection: Any,
    *,
    themes: int | Iterable[int] | None = None,
    text_column: TextColumns = None,
    passages: str = "paragraph",
    metadata: Any = None,
    date_order: str | None = None,
    seed_words: SeedWords = (),
    stop_words: StopWords = (),
    phrases: bool = True,
    vectors: WordVectors | PathLike | None = None,
    encoding: str | None = None,
    verbatim: bool = False,
    seed: int = 0,
    threads: int | None = None,
    callback: Callback | None = None,
) -> Study:
    """Find the themes of a collection, in any language that puts spaces between its words.

    Args:
        collection: A path, a list of `Path`, a pandas or Polars data frame, or a list of texts. Each row of a table
            is a document, whose other columns are kept. Any other file is a document, with the columns `file`, and
            `folder` if it lies in a subfolder.
        themes: How many themes to find. By default it is from 5 to 100, by the size of the collection. Of several
            numbers, the best by held-out fit, coherence and stability is kept.
        text_column: In a table, the column of texts: its name, or its number from 1. Several, in a list, make one
            text. By default it is guessed.
        passages: What documents are cut into: `paragraph`, `line` or `document`.
        metadata: A table or a data frame of further columns. Its rows are matched by a column of file names, by a
            column that the collection has too, or, for a list of texts, by position.
        date_order: `dmy` or `mdy`, for a column of dates such as 3/4/2020 that does not show which comes first.
        seed_words: Themes to plant: a dictionary of names with their words, a list of lists of words, or a file with
            a line for each theme, such as "railways: railroad, freight, track".
        stop_words: Words to keep out of the themes, as a list or a file. Common words need not be listed.
        phrases: Whether to find phrases, such as "social security", and treat each as one word.
        vectors: Word vectors from a larger corpus, or their file. They add what short texts cannot show, which is
            that two words mean nearly the same.
        encoding: The encoding of the collection's files. By default it is detected.
        verbatim: Whether to read markup as text and repair nothing.
        seed: This draws the halves by which stability is measured. The themes themselves do not depend on it.
        threads: How many threads to use. The default is one for each core, and the result is the same with any.
        callback: A function that is called with a `Progress` as the work goes on.
    """
    from sparsewords.themes import finding

    checks.choice("passages", passages, UNITS)
    check_encoding(encoding)
    date_order = None if date_order is None else checks.choice("date_order", date_order, dates.ORDERS)
    catalogue = metadata if isinstance(metadata, str | os.PathLike) else None
    if catalogue:
        check_readable(catalogue)
    numbers = [] if themes is None else themes if isinstance(themes, Iterable) else [themes]
    options = finding.Options(
        themes=sorted({checks.whole("themes", number, 1, MOST_THEMES) for number in numbers}),
        seed=checks.seed(seed),
        threads=checks.threads(threads),
        stop_words=read_stop_words(stop_words or ()),
        seeds=read_seed_words(seed_words or ()),
        vectors=None if vectors is None else data_of(vectors if isinstance(vectors, WordVectors) else load(vectors)),
    )
    for seeds in options.seeds:
        checked_name(seeds.name)
    callback = callback or ignore
    callback(Progress("reading"))
    tokenizer = Tokenizer(finds_phrases=phrases, verbatim=bool(verbatim))
    read = read_collection(collection, passages, ReadOptions(text_column, encoding, verbatim), tokenizer, catalogue)
    if metadata is not None:
        add_catalogue(read, metadata)
    record = {
        "text_columns": read.text_columns,
        "hidden_columns": read.hidden_columns,
        "date_order": date_order,
        "passages": passages,
        "phrases": bool(phrases),
        "seed": options.seed,
        "seed_words": [seeds.words for seeds in options.seeds],
        "stop_words": options.stop_words,
        "with_vectors": vectors is not None,
    }
    return Study(finding.find(read, tokenizer, options, record, callback))
