"""`Study`, and its native file."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, overload

import numpy as np

from sparsewords._core.display import Results
from sparsewords._core.errors import InputError, OptionError, plural
from sparsewords._core.matrices import Array, Csr, Ints, SparseRows
from sparsewords._core.options import ThreadOptions, check_real, check_whole
from sparsewords._core.work import Callback, Progress, blas_threads, ignore
from sparsewords.encoders.encoder import Encoder
from sparsewords.encoders.files import locate
from sparsewords.io import container, outputs
from sparsewords.io.container import Container, Contents, NativeModel
from sparsewords.io.documents import ReadOptions, TextColumns, as_texts_or_tokens
from sparsewords.io.outputs import check_kind
from sparsewords.io.streams import PathLike
from sparsewords.text import dates
from sparsewords.text.dates import Step
from sparsewords.text.metadata import NO_GROUP, Grouping, Metadata, Where
from sparsewords.text.tokenizer import Tokenizer
from sparsewords.text.vocabulary import Vocabulary
from sparsewords.themes import comparisons, export, reading, reshaping, search
from sparsewords.themes.collection import Passages, Strings, read_again
from sparsewords.themes.editing import edited, read_edits
from sparsewords.themes.effects import Comparison, Comparisons
from sparsewords.themes.question import Question
from sparsewords.themes.reading import Passage
from sparsewords.themes.reshaping import Shift
from sparsewords.themes.shares import (
    DROPPED,
    MOST_THEMES,
    Found,
    Meanings,
    TaughtModel,
    Theme,
    ThemeModel,
    ThemeSet,
)
from sparsewords.themes.usage import PERIODS, Change, Concordance, Usage
from sparsewords.themes.version1 import FirstModel
from sparsewords.vectors import comparison
from sparsewords.vectors.wordvectors import WordVectors, saved_names, to_tensors, vectors_in

HOLDS = "the full text and the columns of the collection"

Columns = str | Iterable[str]


def _listed(columns: Columns) -> list[str]:
    return [columns] if isinstance(columns, str) else list(columns or ())


class Study(NativeModel):
    """A collection with its themes, made by `find_themes`. It holds the collection's full text.

    Wherever a theme is asked for, give its number, its name, or one of its top twenty words.

    `where` chooses documents by their columns, and all its conditions must hold. A condition is a value, a list of
    values, or a range with both its ends, as in `{"party": ["Whig", "Democratic"], "year": "1830..1860"}`. Either end
    may be left out.

    `cluster` names a column, such as the author, whose documents are not independent of each other. By default the
    study looks for one, and "none" makes each document a unit of its own. Copies of a text always count once.

    `adjust` names columns to hold fixed. Groups are held exactly, and numbers and times by a smooth curve.
    """

    def __init__(self, theme_set: ThemeSet, metadata: Metadata, record: dict[str, Any]) -> None:
        self.theme_set = theme_set
        self.metadata = metadata
        self.record = record  # This says what was read, and with which options.

    def __reduce__(self) -> tuple[Any, ...]:
        return study_from_bytes, (container.to_bytes(_contents(self)),)

    def __repr__(self) -> str:
        documents = plural(len(self.metadata.sources), "document")
        return f"<Study: {plural(len(self.theme_set.numbers), 'theme')}, with the texts of {documents}>"

    @cached_property
    def themes(self) -> list[Theme]:
        """The themes in the order of their numbers: planted ones first, then the largest, and marked ones last."""
        return self.theme_set.described()

    @property
    def vectors(self) -> WordVectors:
        """Sparse word vectors in which dimension k is theme k."""
        return self.theme_set.vectors

    @property
    def columns(self) -> list[str]:
        """The names of the collection's other columns."""
        return list(self.metadata.cells)

    def transform(self, texts: Iterable[str | Sequence[str]]) -> Any:
        """A `scipy.sparse.csr_array` with each theme's share of each of the `texts`, which are taken as passages.

        A row's largest share is its main theme, if no themes were merged. A row adds up to less than 1, and is empty if
        its text fits no theme.
        """
        read = list(map(self.theme_set.passages.vocabulary.as_read, as_texts_or_tokens(texts)))
        return self.theme_set.shares_of(read).as_matrix()

    def apply(
        self,
        collection: Any,
        *,
        text_column: TextColumns = None,
        encoding: str | None = None,
        encoder: PathLike | None = None,
        callback: Callback | None = None,
    ) -> "Study":
        """A study of another collection, with the same themes, names and edits, and then any that are `new` in it.

        Args:
            collection: The new texts, in any form that `find_themes` takes.
            text_column: Their column. By default it is the study's own, if they have that.
            encoding: The encoding of their files. By default it is detected.
            encoder: The study's encoder, if its folder has moved. It serves only to find new themes.
            callback: It is called with a `Progress` now and then.
        """
        report = callback or ignore
        encoder = encoder or self.record.get("encoder")
        if encoder and not self.record.get("encoder"):
            raise OptionError("the study was made with no `encoder`, so it cannot be applied with one")
        opened = Encoder(locate(encoder), ThreadOptions().on_this_machine().threads) if encoder else None
        report(Progress("reading"))
        tokenizer = self.theme_set.passages.vocabulary.tokenizer
        options = ReadOptions(
            text_column=text_column, encoding=encoding, verbatim=bool(tokenizer and tokenizer.verbatim)
        )
        unit = self.record.get("passages", "paragraph")
        documents = read_again(collection, unit, options, self.record.get("text_columns", []))
        with blas_threads(1):
            themes = reshaping.applied(self.theme_set, self.record, documents, opened, report)
        record = self.record | {
            "text_columns": documents.text_columns,
            "hidden_columns": documents.hidden_columns,
            **reshaping.sizes_to_compare(self.theme_set, themes),
        }
        return Study(themes, documents.metadata(self.record.get("date_order")), record)

    @property
    def shifts(self) -> list[Shift]:
        """For a study that `apply` made, which themes grew or shrank. The clearest change comes first."""
        return Results(reshaping.shifts(self.theme_set, self.record))

    def match(self, other: "Study", *, threshold: float = 0.5) -> comparison.Comparison:
        """Which themes recur in an `other` study: those that correlate at `threshold` over the passages of both."""
        threshold = check_real("threshold", threshold, below=1, positive=True)
        return reshaping.compared(self.theme_set, other.theme_set, threshold)

    def passages(
        self,
        theme: int | str | Theme,
        *,
        where: Where | None = None,
        topn: int = 10,
        sample: int | None = None,
        doubtful: bool = False,
    ) -> list[Passage]:
        """The `topn` passages that best show a `theme`, among the documents that meet `where`.

        Of the passages whose main theme it is, `sample` gives so many at random, and `doubtful` the least clear.
        """
        if sample is not None and doubtful:
            raise OptionError("give `sample` or `doubtful`, not both")
        order = reading.doubtful_passages if doubtful else reading.ranked_passages
        count = check_whole("topn", topn, 1)
        if sample is not None:
            order = reading.sampled_passages
            count = check_whole("sample", sample, 1)
        number = self.theme_set.number_of(theme)
        return reading.shown_passages(self.theme_set, self.metadata, number, where, count, order)

    def search(self, query: str, *, where: Where | None = None) -> list[Passage]:
        """The passages that have every word of the `query` in any form, among the documents that meet `where`.

        Those that have the words as a phrase come first, with a score of 1. `immigr*` is any word that starts so.
        """
        passages = self.theme_set.passages
        texts = passages.texts.all()
        chosen = {int(row): texts[row] for row in np.flatnonzero(self._chosen(where)[passages.documents])}
        return Results(
            reading.passage_with(self.theme_set, self.metadata, number, score, (), spans)
            for number, score, spans in search.hits(query, passages.vocabulary.tokenizer or Tokenizer(), chosen)
        )

    def _chosen(self, where: Where | None) -> Array:
        return self.metadata.choose(where, self.theme_set.passages.has_text)

    def _question(self, column: str, groups: Grouping, adjust: Columns, cluster: str | None) -> Question:
        return Question(self.theme_set, self.metadata, column, groups, _listed(adjust), cluster)

    def compare(
        self, by: str, *, adjust: Columns = (), cluster: str | None = None, where: Where | None = None
    ) -> Comparisons[Comparison]:
        """Each theme's share in each group of the column `by`, with its effect, intervals and a test.

        A column of five or more different numbers or times gives a slope, as `trend` does. The result is in the order
        of the themes. It has the `unit`, and its method `rows` gives it as a long table. `adjust`, `cluster` and
        `where` are described above.
        """
        groups = self.metadata.grouping(by, None, self._chosen(where))
        return comparisons.answered(self._question(by, groups, adjust, cluster))

    def trend(
        self,
        over: str,
        *,
        step: Step | None = None,
        by: str | None = None,
        adjust: Columns = (),
        cluster: str | None = None,
        where: Where | None = None,
    ) -> Comparisons[Any]:
        """Each theme's share in each period, with intervals, a slope and tests. The result has `unit` and `rows` too.

        Args:
            over: A column of years, dates or other numbers.
            step: The length of a period: a number of years, or `quarter`, `month`, `week` or `day`. By default it is
                a round one that makes up to 30 periods.
            by: A column of groups. Each result then has `curves`, a trend for each, and tests whether those differ.
            adjust: Columns to hold fixed.
            cluster: The column whose values are the independent units.
            where: Conditions that the documents must meet.
        """
        periods = self.metadata.periods(over, step, self._chosen(where))
        if by is None:
            return comparisons.answered(self._question(over, periods, adjust, cluster))
        groups = self.metadata.categories(by, periods.numbers != NO_GROUP)
        return comparisons.curves(self._question(by, groups, [over, *_listed(adjust)], cluster), periods)

    @overload
    def usage(
        self,
        word: str,
        by: str,
        *,
        step: Step | None = None,
        adjust: Columns = (),
        cluster: str | None = None,
        where: Where | None = None,
        topn: int = 10,
    ) -> list[Usage]: ...
    @overload
    def usage(
        self,
        word: None = None,
        *,
        by: str,
        step: Step | None = None,
        adjust: Columns = (),
        cluster: str | None = None,
        where: Where | None = None,
        topn: int = 10,
    ) -> list[Change]: ...
    def usage(
        self,
        word: str | None = None,
        by: str | None = None,
        *,
        step: Step | None = None,
        adjust: Columns = (),
        cluster: str | None = None,
        where: Where | None = None,
        topn: int = 10,
    ) -> list[Usage] | list[Change]:
        """How a word is used in each group or period; or, with no word, the words whose use differs most.

        Args:
            word: A word or a phrase. Its uses inside phrases count too.
            by: The column of groups. Years and dates are put into periods.
            step: The length of a period, as for `trend`. By default there are up to 8 periods.
            adjust: Columns to hold fixed in the test.
            cluster: The column whose values are the independent units.
            where: Conditions that the documents must meet.
            topn: How many neighbours to give for each group; with no word, how many words to give.
        """
        if by is None:
            raise OptionError("`by` must name the column of groups or of times")
        topn = check_whole("topn", topn, 1)
        groups = self.metadata.grouping(by, step, self._chosen(where), PERIODS)
        concordance = Concordance(self._question(by, groups, adjust, cluster))
        return concordance.changes(topn) if word is None else concordance.usage(word, topn)

    def edit(
        self,
        *,
        names: Mapping[Any, str] | None = None,
        merge: Iterable[Iterable[int | str]] = (),
        drop: Iterable[int | str] = (),
        split: Iterable[int | str] = (),
        themes: int | None = None,
        edits: PathLike | None = None,
    ) -> "Study":
        """A copy with some themes changed. All keep their numbers.

        Args:
            names: A new name for each of some themes. An empty name brings back the automatic one.
            merge: Lists of themes. Those of a list become one, under the first one's number, and their shares add up.
            drop: The themes to leave out of every result.
            split: The themes to cut in two. The larger piece keeps the number, and the other gets a new one.
            themes: How many themes to end with, by merging the closest or splitting the broadest.
            edits: A file of names, merges and drops that this study's report has saved. They are made first.
        """
        if edits is not None:
            study = self.edit(**read_edits(edits, self.theme_set)._asdict())
            return study.edit(names=names, merge=merge, drop=drop, split=split, themes=themes)
        before = self.theme_set
        after = edited(before, names or {}, merge, drop)
        to_split = dict.fromkeys(int(after.owners[number]) for number in before.numbers_of(split))
        if DROPPED in to_split:
            raise OptionError("a theme cannot be both split and dropped")
        merged = sorted({int(after.owners[n]) for n in before.numbers if after.owners[n] not in (n, DROPPED)})
        if to_split or themes is not None or (merged and any(before.found.names)):
            reshaper = reshaping.Reshaper(after, self.record)
            with blas_threads(1):
                reshaper.rename(merged)
                for number in to_split:
                    reshaper.split(number)
                if themes is not None:
                    reshaper.resize(check_whole("themes", themes, 1, MOST_THEMES))
            after = reshaper.themes
        return Study(after, self.metadata, self.record)

    def table(self, *, per: str = "document") -> dict[str, Any]:
        """The collection's columns and each row's themes, with a row `per` `document` or `passage`.

        `main_theme`, `second_theme` and `deciding_words` come first, and then a column for each theme's share. It is a
        dictionary of columns, which `pandas.DataFrame` and `polars.DataFrame` take as it is.
        """
        return export.table(self.theme_set, self.metadata, per)

    def export(self, path: PathLike, *, per: str = "document", force: bool = False) -> None:
        """Write `table` to a CSV, TSV or xlsx file at `path`, with a row `per` `document` or `passage`.

        A workbook also has a sheet of the themes. The collection's cells stand as they were typed. Only an earlier
        export that nobody has corrected is replaced, unless `force` is given.
        """
        is_source = any(source.startswith(f"{Path(path).name}, ") for source in self.metadata.sources)
        check_kind(path, None if is_source else "shares", force)
        if not force and Path(path).is_file() and not outputs.is_workbook(path) and export.has_corrections(path):
            raise InputError(
                f"{path}: it was changed by hand, and would be overwritten; choose another output, or give `force`"
            )
        columns = export.table(self.theme_set, self.metadata, per, as_typed=True)
        if outputs.is_workbook(path):
            outputs.write_workbook(path, {"rows": columns, "themes": export.overview(self.theme_set)})
        else:
            outputs.write_table(path, list(columns), zip(*columns.values(), strict=True))

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write one file at `path`. It holds the collection's full text, so share it as you would that text.

        Only a study is replaced, unless `force` is given.
        """
        check_kind(path, "study", force)
        container.write(path, _contents(self))


def summary(study: Study) -> dict[str, Any]:
    lengths = study.theme_set.passages.lengths
    return {
        "holds": HOLDS,
        "documents": len(study.metadata.sources),
        "passages": len(lengths),
        "tokens": int(lengths.sum()),
        "themes": len(study.theme_set.numbers),
        "unthemed": study.theme_set.unthemed,
        "columns": study.columns,
        "options": study.record,
    }


# --- The native file. It holds the collection's texts, and is a model of word vectors too.


def _pack(name: str, strings: Strings) -> dict[str, Array]:
    return {f"{name}.indptr": strings.indptr, f"{name}.characters": strings.characters}


def _contents(study: Study) -> Contents:
    themes = study.theme_set
    found = themes.found
    with_context = np.flatnonzero(found.contexts.any(axis=1))
    cells = [cell for column in (study.metadata.sources, *study.metadata.given.values()) for cell in column]
    description: dict[str, Any] = {
        "metadata": themes.vectors.metadata,
        "study": study.record,
        "holds": HOLDS,
        "columns": list(study.metadata.given),
        "marks": found.marks,
        "names": saved_names(themes.names),
        "phrases": found.names,
        "new": found.new,
    }
    if isinstance(found.model, FirstModel):  # An edited study stays in the version that its shares were made by.
        description["reserve"] = found.model.reserve
    tensors = {
        **to_tensors(themes.vectors),
        **_pack("texts", themes.passages.texts),
        **_pack("cells", Strings.of(cells)),
        **container.pack_rows("loadings", found.model.loadings),
        **container.pack_rows("found_vectors", found.vectors),
        **container.pack_rows("shares", found.shares),
        "tokens.indptr": themes.passages.tokens.indptr,
        "tokens.indices": themes.passages.tokens.indices,
        "lengths": themes.passages.lengths,
        "documents": themes.passages.documents,
        "word_weights": found.model.word_weights,
        "contexts": found.contexts[with_context],
        "contexts.words": with_context,
        "stability": found.stability,
        "owners": themes.owners,
    }
    if isinstance(found.model, TaughtModel):
        description["floor"] = found.model.floor
        tensors["evidence"] = found.model.evidence
    if themes.meanings:
        tensors |= {"meanings": themes.meanings.codes, "meanings.passages": themes.meanings.passages}
    return Contents("study", description, tensors, 1 if "reserve" in description else None)


def _numbers(file: Container, name: str, dtype: Any, length: int | None, least: int, limit: float) -> Array:
    """A tensor whose values are at least `least`, and below `limit`."""
    values = file.array(name, dtype, length)
    if len(values) and not least <= values.min() <= values.max() < limit:
        raise file.damaged(f"the tensor {name!r} is out of range")
    return values


def _indptr(file: Container, name: str, total: int) -> Ints:
    indptr = file.array(f"{name}.indptr", np.int64, None)
    if len(indptr) < 2 or indptr[0] != 0 or indptr[-1] != total or (np.diff(indptr) < 0).any():
        raise file.damaged(f"its {name} are out of order")
    return indptr


def _strings(file: Container, name: str) -> Strings:
    characters = file.array(f"{name}.characters", np.uint8, None)
    return Strings(_indptr(file, name, len(characters)), characters)


def _by_theme(file: Container, name: str, count: int, themes: int) -> SparseRows:
    rows = file.rows(name, count)
    if not isinstance(rows, SparseRows) or rows.dim != themes or (rows.values < 0).any():
        raise file.damaged(f"{name!r} does not fit its themes")
    return rows


def _metadata(file: Container) -> Metadata:
    names = list(map(str, file.field("columns", list)))
    cells = _strings(file, "cells").all()
    documents, rest = divmod(len(cells), len(names) + 1)
    if rest:
        raise file.damaged("its columns differ in length")
    sources, *columns = (cells[start : start + documents] for start in range(0, len(cells), documents))
    record = file.field("study", dict)
    texts = record.get("text_columns", [])
    if not isinstance(texts, list) or record.get("date_order") not in (None, *dates.ORDERS):
        raise file.damaged("its options are malformed")
    return Metadata(dict(zip(names, columns, strict=True)), sources, texts, record.get("date_order"))


def _passages(file: Container, vocabulary: Vocabulary, documents: int) -> Passages:
    texts = _strings(file, "texts")
    count = len(texts.indptr) - 1
    ids = _numbers(file, "tokens.indices", np.int32, None, 0, len(vocabulary))
    tokens = Csr(_indptr(file, "tokens", len(ids)), ids)
    if tokens.row_count != count:
        raise file.damaged("its tokens do not fit its texts")
    lengths = _numbers(file, "lengths", np.int64, count, 1, 2**40)
    owners = _numbers(file, "documents", np.int64, count, 0, documents)
    return Passages(vocabulary, texts, tokens, lengths, owners, documents)


def study_in(file: Container) -> Study:
    vectors = vectors_in(file)
    words = len(vectors.words)
    themes = vectors.dim
    uses = _numbers(file, "counts", np.int64, words, 1, np.inf)
    metadata = _metadata(file)
    passages = _passages(file, vectors.vocabulary, len(metadata.sources))
    loadings = _by_theme(file, "loadings", words, themes)
    model = ThemeModel(_numbers(file, "word_weights", np.float32, words, 0, np.inf), loadings, uses)
    if "reserve" in file.description:
        model = FirstModel(model.word_weights, loadings, uses, max(file.field("reserve", float), 1e-9))
    if "floor" in file.description:
        evidence = _numbers(file, "evidence", np.float32, words, 0, np.inf)
        model = TaughtModel(model.word_weights, loadings, uses, evidence, floor=file.field("floor", float))
    marks = list(map(str, file.field("marks", list)))
    phrases = list(map(str, file.field("phrases", list))) if "phrases" in file.description else [""] * themes
    new = [number for number in range(themes) if "new" in file.description and number in file.field("new", list)]
    owners = _numbers(file, "owners", np.int64, themes, DROPPED, themes)
    left = owners[owners != DROPPED]
    if {len(marks), len(phrases)} != {themes} or not len(left) or (owners[left] != left).any():
        raise file.damaged("its list of themes is malformed")
    found_vectors = _by_theme(file, "found_vectors", words, themes)
    shares = _by_theme(file, "shares", len(passages.lengths), themes)
    with_context = _numbers(file, "contexts.words", np.int64, None, 0, words)
    stored = file.array("contexts", np.float32, len(with_context), None)
    contexts = np.zeros((words, stored.shape[1]), np.float32)
    contexts[with_context] = stored
    names = {int(key): str(name) for key, name in file.field("names", dict).items() if key.isdecimal()}
    stability = file.array("stability", np.float64, themes)
    found = Found(model, found_vectors, shares, stability, marks, contexts, phrases, new)
    meanings = None
    if "meanings" in file.tensors:
        encoded = _numbers(file, "meanings.passages", np.int64, None, 0, len(passages.lengths))
        meanings = Meanings(encoded, file.array("meanings", np.int8, len(encoded), None))
    return Study(ThemeSet(passages, found, owners, names, meanings), metadata, file.field("study", dict))


def study_from_bytes(data: bytes) -> Study:
    """Pickles name this function, so it must keep its name and its module."""
    return study_in(container.from_bytes(data, "study"))


def load_study(path: PathLike) -> Study:
    """Open the study at `path`. The collection is not needed."""
    return study_in(container.load(path, "study"))
