"""Years, dates and categories are read as people type them."""

from datetime import date

import numpy as np
import pytest

import sparsewords as sw
from sparsewords.text import times
from sparsewords.text.metadata import Metadata, typed


def column(*cells):
    return Metadata({"a": list(cells)}, [f"row {number}" for number in range(len(cells))]), np.ones(len(cells), bool)


@pytest.mark.parametrize(
    "cell", ["1850", "1850.0", "1,850", "c. 1850", "[1850?]", "1850s", "1850-51", "1850–1855", "FY1850", "3. März 1850"]
)
def test_years(cell):
    assert times.read_time(cell) == times.Time(1850)


@pytest.mark.parametrize(
    "cell",
    [
        "2021-03-14",
        "20210314",
        "14/3/2021",
        "3/14/2021",
        "14.03.2021",
        "March 14th, 2021",
        "14 Mar 2021",
        "2021-03-14T23:30:00-08:00",
    ],
)
def test_dates(cell):
    assert times.read_time(cell).day == date(2021, 3, 14)


@pytest.mark.parametrize("cell", ["Whig", "May", "unknown", "12th", "9" * 400])
def test_what_is_no_time(cell):
    assert times.read_time(cell) is None


def test_the_whole_column_says_whether_the_day_comes_first():
    assert times.read_times("a", ["3/4/2020", "25/4/2020"])["3/4/2020"].day == date(2020, 4, 3)
    assert times.read_times("a", ["3/4/2020", "4/25/2020"])["3/4/2020"].day == date(2020, 3, 4)
    with pytest.warns(sw.SparsewordsWarning, match="does not show whether '3/4/2020' starts with its day"):
        times.read_times("a", ["3/4/2020"])


@pytest.mark.parametrize(
    ("step", "labels"),
    [
        (10, [2010, 2020]),
        ("year", [2019, 2020]),
        ("quarter", ["2019-Q4", "2020-Q1"]),
        ("months", ["2019-12", "2020-01", "2020-02"]),
        ("week", ["2019-12-30", "2020-02-24"]),
        (None, ["2019-12-30", "2020-02-24"]),
    ],
)
def test_periods(step, labels):
    metadata, chosen = column("2020-01-01", "2019-12-31", "2020-02-29")
    assert metadata.periods("a", step, chosen).labels == labels


def test_spellings_of_one_category_are_one_group():
    metadata, chosen = column("Whig", "whig", "Whig", "None", "Tory")
    with pytest.warns(sw.SparsewordsWarning, match="'whig' was counted as 'Whig'"):
        grouping = metadata.categories("A", chosen)
    assert (grouping.labels, grouping.numbers.tolist()) == (["None", "Tory", "Whig"], [2, 2, 2, 0, 1])


@pytest.mark.parametrize(
    ("wanted", "rows"),
    [
        (2020, [1, 2, 3]),
        ("..2019", [0]),
        ("2020-02..", [2, 3]),
        ("2019..2020-02", [0, 1, 2]),
        (range(2019, 2020), [0]),
        ([date(2020, 1, 1), "2019"], [0, 1]),
    ],
)
def test_conditions_on_dates(wanted, rows):
    metadata, chosen = column("2019-12-31", "2020-01-01", "2020-02-29", "2020-12-31")
    assert np.flatnonzero(metadata.choose({"a": wanted}, chosen)).tolist() == rows


@pytest.mark.parametrize(
    ("cells", "wanted", "rows"),
    [
        (["1850", "1850-03-04", "c. 1850", "4 May 1850", "1851"], "1850", [0, 1, 2, 3]),
        (["2020-06-30", "2020-07-01", "2020-09-30", "2020-10-01"], "2020-Q3", [1, 2]),
        (["2020-01-01", "2020-06-30", "2020-07-01"], "2020-Q1..2020-Q2", [0, 1]),
        (["15/01/2020", "15/06/2020"], "01/06/2020..30/06/2020", [1]),
        (["1849", "1850", "1859", "1860"], "1850s", [1, 2]),
        (["1849", "1850", "1855", "1856"], "1850-1855", [1, 2]),
        (["1850-51", "1851-52"], "1850-51", [0]),
        (["2.5", "3", "3.5"], "..3", [0, 1]),
    ],
)
def test_a_condition_takes_in_its_whole_span(cells, wanted, rows):
    metadata, chosen = column(*cells)
    assert np.flatnonzero(metadata.choose({"a": wanted}, chosen)).tolist() == rows


@pytest.mark.parametrize("cells", [["2020-01", "2020-02", "2020-06"], ["2020-Q1", "2020-Q2"]])
def test_periods_are_never_finer_than_the_cells(cells):
    metadata, chosen = column(*cells)
    assert metadata.periods("a", None, chosen).labels == cells


def test_years_of_two_digits_lie_in_the_past():
    with pytest.warns(sw.SparsewordsWarning, match="taken to run from 1965 .'5-Jan-65'. to 2011"):
        read = times.read_times("a", ["5-Jan-65", "25/1/11"])
    assert read["5-Jan-65"].day == date(1965, 1, 5)


def test_a_stray_number_among_years_is_left_out_and_named():
    metadata, chosen = column(*map(str, range(1900, 1910)), "19100")
    with pytest.warns(sw.SparsewordsWarning, match="the first is row 10, which has '19100'"):
        assert metadata.periods("a", 5, chosen).labels == [1900, 1905]


def test_cells_keep_their_values_in_a_table():
    assert typed(["1.5", "10", "NA"]) == [1.5, 10, None]
    assert typed(["EU", "NA", "", "01"]) == ["EU", "NA", None, "01"]
