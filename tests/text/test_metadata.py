"""Years, dates and categories are read as people type them."""

from datetime import date

import numpy as np
import pytest

import sparsewords as sw
from sparsewords.text import dates
from sparsewords.text.metadata import Metadata, typed


def column(*cells):
    return Metadata({"a": list(cells)}, [f"row {number}" for number in range(len(cells))]), np.ones(len(cells), bool)


@pytest.mark.parametrize(
    "cell", ["1850", "1850.0", "1,850", "c. 1850", "[1850?]", "1850s", "1850-51", "1850–1855", "FY1850", "spring 1850"]
)
def test_years(cell):
    assert dates.read_time(cell) == dates.Time(1850)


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
    assert dates.read_time(cell).day == date(2021, 3, 14)


@pytest.mark.parametrize("cell", ["Whig", "12-Mar", "May", "unknown", "12th", "9" * 400])
def test_what_is_no_time(cell):
    assert dates.read_time(cell) is None


def days_of(*cells, name="a", order=None):
    return [time and time.day for time in Metadata({name: list(cells)}, list(cells), (), order).times_of(name)]


@pytest.mark.parametrize(
    ("cells", "order", "first"),
    [
        (["3/4/2020", "25/4/2020"], None, date(2020, 4, 3)),
        (["3/4/2020", "4/25/2020"], None, date(2020, 3, 4)),
        (["3/4/2020", "4/25/2020"], "dmy", date(2020, 3, 4)),
        (["03 05 2021", "03 25 2021"], None, date(2021, 3, 5)),
        (["3/4/2020"], "dmy", date(2020, 4, 3)),
        (["3/4/2020"], "mdy", date(2020, 3, 4)),
        (["Fri 05/03/2021"], None, date(2021, 3, 5)),
        (["lundi 05/03/2021 à 22:39"], None, date(2021, 5, 3)),
        (["3/1/22, 1:05 PM", "3/13/22, 9:00 AM"], None, date(2022, 3, 1)),
    ],
)
def test_the_whole_column_says_whether_the_day_comes_first(cells, order, first):
    assert days_of(*cells, order=order)[0] == first


@pytest.mark.parametrize("cells", [["3/4/2020", "5.6.2020"], ["3/4/2020", "25/4/2020", "4/25/2020"]])
def test_an_order_in_doubt_is_never_guessed(cells):
    metadata, chosen = column(*cells)
    assert metadata.periods("a", "year", chosen).labels == [2020]
    assert metadata.choose({"a": 2020}, chosen).all()
    for step in (None, "month", 0.5):
        with pytest.raises(sw.InputError, match=r"day or the month comes first: row 0 has '3/4/2020'.*`date_order`"):
            metadata.periods("a", step, chosen)
    with pytest.raises(sw.InputError, match="comes first"):
        metadata.choose({"a": "2020-04.."}, chosen)


@pytest.mark.parametrize(
    "cell",
    [
        *("1614556800", "1614556800000", "1614556800.000200", "1614556800000000000", "1.6145568e+12"),
        *(
            "Mar-21",
            "W9 2021",
            "2021 Mar-Apr",
            "Mär 21",
            "03.2021",
            "3/2021",
            "202103",
            "2021-03",
            "2021-W09",
            "2021W091",
        ),
        *("1 mars 2021", "1. März 2021 um 10:00 Uhr", "1 de marzo de 2021", "1 марта 2021 г.", "2021年3月1日"),
        *("Mon Mar 01 23:00:00 +0000 2021", "Mon, 1 Mar 2021 23:00:00 -0800 (PST)", "2021/3/1 9:00"),
    ],
)
def test_the_first_of_march_as_programs_and_people_write_it(cell):
    assert days_of(cell) == [date(2021, 3, 1)]


def test_a_number_is_a_spreadsheets_date_only_where_a_date_is_meant():
    assert days_of("44256", "44257.5", name="Start Date") == [date(2021, 3, 1), date(2021, 3, 2)]
    salaries, chosen = column("44256", "45000")
    assert not salaries.holds_times("a")
    assert salaries.periods("a", 10_000, chosen).labels == ["40000–49999"]
    assert salaries.choose({"a": "..44900"}, chosen).tolist() == [True, False]
    assert salaries.periods("a", "month", chosen).labels[0] == "2021-03"


def test_amounts_stay_amounts():
    cells = {"response_time": ["11000", "38000"], "date": ["11000", "38000"], "revenue": ["700000000", "1650000000"]}
    metadata, chosen = Metadata(cells | {"spend": ["£1,492.50", "12 €"]}, ["a", "b"]), np.ones(2, bool)
    assert [name for name in metadata.cells if metadata.holds_times(name)] == ["date"]
    assert metadata.periods("date", 10_000, chosen).labels == ["10000–19999", "30000–39999"]
    assert metadata.choose({"response_time": "5000..30000"}, chosen).tolist() == [True, False]
    assert [time.value for time in metadata.times_of("spend")] == [1492.5, 12]


def test_na_among_codes_is_a_group():
    metadata, chosen = column("EMEA", "NA", "APAC")
    assert metadata.categories("a", chosen).labels == ["APAC", "EMEA", "NA"]


def test_numbers_stay_numbers_unless_all_are_dates():
    metadata, chosen = column("202103", "202113", "150000", "1614556800")
    assert not metadata.holds_times("a")
    assert metadata.choose({"a": "202103..202200"}, chosen).tolist() == [True, True, False, False]


@pytest.mark.parametrize(
    ("step", "labels"),
    [
        (10, ["2010–2019", "2020–2029"]),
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
        (["2020-01-31", "2020-02-01", "2020-07-31", "2020-08-01"], "février 2020..juillet 2020", [1, 2]),
        (["2020-03-01", "2020-03-02", "2020-03-08", "2020-03-09"], "2020-W10", [1, 2]),
        (["1583020800", "1585699200"], "2020-03", [0]),
        (["202002", "202003", "202004"], "202003..", [1, 2]),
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
    with pytest.warns(sw.SparsewordsWarning, match="'5-Jan-65' was taken for 1965"):
        assert days_of("5-Jan-65", "25/1/11") == [date(1965, 1, 5), date(2011, 1, 25)]


def test_a_stray_number_among_years_is_left_out_and_named():
    metadata, chosen = column(*map(str, range(1900, 1910)), "19100")
    with pytest.warns(sw.SparsewordsWarning, match="the first is row 10, which has '19100'"):
        assert metadata.periods("a", 5, chosen).labels == ["1900–1904", "1905–1909"]


def test_cells_keep_their_values_in_a_table():
    assert typed(["1.5", "10", "NA"]) == [1.5, 10, None]
    assert typed(["EU", "NA", "", "01"]) == ["EU", "NA", None, "01"]
