"""`Study`, the public front of `StudyData`. Each method checks its arguments and hands the work on."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, overload

import numpy as np

from sparsewords._core import checks
from sparsewords._core.csr import Csr, indptr_of
from sparsewords._core.errors import OptionError, plural
from sparsewords.io import container, sheets
from sparsewords.io.outputs import check_kind
from sparsewords.io.streams import PathLike
from sparsewords.text.corpus import as_texts_or_tokens
from sparsewords.text.metadata import Where
from sparsewords.text.times import Step
from sparsewords.themes import comparisons, editing, export, reading, storage
from sparsewords.themes.data import StudyData
from sparsewords.themes.effects import Comparison, Comparisons
from sparsewords.themes.model import word_counts
from sparsewords.themes.reading import Passage, Theme
from sparsewords.themes.usage import Change, Concordance, Usage
from sparsewords.vectors.wordvectors import WordVectors, wrap

Columns = str | Iterable[str]


def _listed(columns: Columns) -> list[str]:
    return [columns] if isinstance(columns, str) else list(columns or ())


class Study:
    """A collection with its themes, made by `find_themes`. It holds the collection's full text.

    Wherever a theme is asked for, give its number, its name, or one of its top twenty words.

    `where` chooses documents by their columns, and all its conditions must hold. A condition is a value, a list of
    values, or a range with both its ends, as in `{"party": ["Whig", "Democratic"], "year": "1830..1860"}`. Either end
    may be left out.

    `cluster` names a column, such as the author, whose documents are not independent of each other. By default the
    study looks for one, and "none" makes each document a unit of its own. Copies of a text always count once.

    `adjust` names columns to hold fixed. Groups are held exactly, and numbers and times by a smooth curve.
    """

    def __init__(self, data: StudyData) -> None:
        self._data = data

    def __repr__(self) -> str:
        documents = plural(len(self._data.metadata.sources), "document")
        return f"<Study: {plural(len(self._data.numbers), 'theme')}, with the texts of {documents}>"

    @cached_property
    def themes(self) -> list[Theme]:
        """The themes in the order of their numbers: planted ones first, then the largest, and marked ones last."""
        return reading.themes(self._data)

    @cached_property
    def vectors(self) -> WordVectors:
        """Sparse word vectors in which dimension k is theme k."""
        return wrap(self._data.vectors)

    @property
    def columns(self) -> list[str]:
        """The names of the collection's other columns."""
        return list(self._data.metadata.cells)

    def transform(self, texts: Iterable[str | Sequence[str]]) -> Any:
        """A `scipy.sparse.csr_array` with each theme's share of each of the `texts`, which are taken as passages.

        A row adds up to less than 1, and to 0 if the text has no word of any theme.
        """
        vocabulary = self._data.vocabulary
        read = list(map(vocabulary.as_read, as_texts_or_tokens(texts)))
        lengths = np.array([len(text.split() if isinstance(text, str) else text) for text in read])
        rows = [np.array(vocabulary.rows_in(text), np.int32) for text in read]
        tokens = Csr(indptr_of(list(map(len, rows))), np.concatenate([np.zeros(0, np.int32), *rows]))
        shares = self._data.found.model.shares(word_counts(tokens, len(vocabulary)), lengths)
        return self._data.edited(shares).as_matrix()

    def passages(self, theme: int | str | Theme, *, where: Where | None = None, topn: int = 10) -> list[Passage]:
        """The `topn` passages that best show a `theme`, among the documents that meet `where`."""
        return reading.best_passages(self._data, self._data.number_of(theme), where, checks.whole("topn", topn, 1))

    def compare(
        self, by: str, *, adjust: Columns = (), cluster: str | None = None, where: Where | None = None
    ) -> Comparisons[Comparison]:
        """Each theme's share in each group of the column `by`, with its effect, intervals and a test.

        A column of five or more different numbers or times gives a slope, as `trend` does. The result has the `unit`,
        and its method `rows` gives it as a long table. `adjust`, `cluster` and `where` are described above.
        """
        return comparisons.compare(self._data, by, _listed(adjust), cluster, where)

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
        if by is None:
            return comparisons.trend(self._data, over, step, _listed(adjust), cluster, where)
        return comparisons.curves(self._data, over, by, step, _listed(adjust), cluster, where)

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
        topn = checks.whole("topn", topn, 1)
        concordance = Concordance(self._data, by, step, _listed(adjust), cluster, where)
        return concordance.changes(topn) if word is None else concordance.usage(word, topn)

    def edit(
        self,
        *,
        names: Mapping[Any, str] | None = None,
        merge: Iterable[Iterable[int | str]] = (),
        drop: Iterable[int | str] = (),
    ) -> "Study":
        """A copy with some themes changed. All keep their numbers, and the shares of the others stay as they are.

        Args:
            names: A new name for each of some themes. An empty name brings back the automatic one.
            merge: Lists of themes. Those of a list become one, under the first one's number, and their shares add up.
            drop: The themes to leave out of every result.
        """
        return Study(editing.edited(self._data, names or {}, merge, drop))

    def table(self, *, per: str = "document") -> dict[str, Any]:
        """The collection's columns and a column for each theme, with a row `per` `document` or `passage`.

        It is a dictionary of columns, which `pandas.DataFrame` and `polars.DataFrame` take as it is.
        """
        return export.table(self._data, per)

    def export(self, path: PathLike, *, per: str = "document", force: bool = False) -> None:
        """Write `table` to a CSV or TSV file at `path`, with a row `per` `document` or `passage`.

        The collection's cells stand as they were typed. Only an earlier export is replaced, unless `force` is given.
        """
        is_source = any(source.startswith(f"{Path(path).name}, ") for source in self._data.metadata.sources)
        check_kind(path, None if is_source else "shares", force)
        columns = export.table(self._data, per, as_typed=True)
        sheets.write_table(path, list(columns), zip(*columns.values(), strict=True))

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write one file at `path`. It holds the collection's full text, so share it as you would that text.

        Only a study is replaced, unless `force` is given.
        """
        check_kind(path, "study", force)
        storage.write(path, self._data)


def data_of(study: Study) -> StudyData:
    return study._data  # noqa: SLF001


def load_study(path: PathLike) -> Study:
    """Open the study at `path`. The collection is not needed."""
    return Study(storage.from_container(container.load(path, "study")))
