import csv
import io

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sparsewords as sw


def rows_of(path, **options):
    data = sw.read_labelled(path, **options)
    return list(zip(data.texts, data.labels, strict=True))


@pytest.mark.parametrize(
    "content",
    [
        "text,label\nlate parcel,NA\nbad card,01\nno sign in,NA\n",
        "Tickets, March\nby the desk\n\nId;Category;Message\n1;NA;late parcel\n\n2;01;bad card\n3;NA;no sign in\n",
        "what,kind\nlate parcel,NA\nbad card,01\nno sign in,NA\nlate parcel,NA\n",
        "NA\tlate parcel\n01\tbad card\nNA\tno sign in\n",
        '{"text": "late parcel", "label": "NA"}\n{"label": "01", "text": "bad card"}\n{"text": "no sign in", '
        '"label": "NA"}',
        "__label__NA late parcel\nbad card __label__01\n__label__NA\tno sign in\n",
    ],
)
def test_layouts(write, content):
    assert rows_of(write("a", content))[:3] == [("late parcel", "NA"), ("bad card", "01"), ("no sign in", "NA")]


# A tab and a newline in one cell can make a quoted file that is also a well-formed unquoted one.
cells = (st.text('ab ,;|"\n=é') | st.text('ab ,;|"\t')).map(lambda text: f"x{text}x") | st.just('"quoted"')


@given(
    st.lists(st.tuples(cells, st.sampled_from(["a", "b c", "1.0"])), min_size=1),
    st.sampled_from(",;\t|"),
    st.booleans(),
)
def test_whatever_the_csv_module_writes_comes_back(tmp_path, rows, separator, quote_all):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=separator, quoting=csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL).writerows(
        [("text", "label"), *rows]
    )
    (tmp_path / "a").write_bytes(buffer.getvalue().encode())
    assert rows_of(tmp_path / "a") == rows


def test_unquoted_tsv_keeps_its_quotes(write):
    texts = ['"Great" film', '"', *["plain"] * 3000, '"whole"', '"open', 'shut"']
    assert sw.read_labelled(write("a", "label\ttext\n" + "".join(f"a\t{text}\n" for text in texts))).texts == texts


def test_a_huge_cell(write):
    assert len(sw.read_labelled(write("a", f'text,label\n"{"word " * 500_000}",a\n')).texts[0]) == 2_500_000


def test_an_unclosed_quote_names_its_line(write):
    with pytest.raises(sw.InputError, match="line 3: a quote that is never closed"):
        sw.read_labelled(write("a", 'text,label\nfine,a\n"open,b\nlost,c\n'))


def test_unclear_columns_are_listed(write):
    path = write("a", "text,team,mood\n" + "late parcel,post,sad\nbad card,bank,cross\n" * 3)
    with pytest.raises(sw.InputError, match=r"`label_column`.*'team', 'mood'"):
        sw.read_labelled(path)
    assert sw.read_labelled(path, label_column="mood").labels[:2] == ["sad", "cross"]


def test_spreadsheet_numbers_are_as_typed(tmp_path):
    book = openpyxl.Workbook()
    for row in (["text", "label"], ["late", 1], ["bad", "01"], [404, 2.5]):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    assert rows_of(tmp_path / "a.xlsx") == [("late", "1"), ("bad", "01"), ("404", "2.5")]


def test_a_folder_for_each_label(write, tmp_path):
    write("in/post/1.txt", "late\r\nparcel\r\n")
    write("in/bank/2024/2.txt", "bad card".encode("utf-16"))
    write("in/bank/.DS_Store", b"\0\0")
    assert rows_of(tmp_path / "in") == [("bad card", "bank"), ("late\nparcel", "post")]


@pytest.mark.parametrize(("header", "labels"), [("sms,spam", "ny"), ("ticket,kind", ["bug", "question"])])
def test_a_label_that_is_a_usual_column_name_is_no_header(write, header, labels):
    rows = [(f"some text {number}", labels[number % 2]) for number in range(8)]
    assert rows_of(write("a", "\n".join([header, *map(",".join, rows)]))) == rows


def test_columns_by_number_in_a_file_with_no_header(write):
    path = write("a.csv", '3,"Title","the first body"\n1,"Title","the second body"\n3,"Other","the third body"\n')
    assert sw.read_labelled(path, text_column="3", label_column="1").labels == ["3", "1", "3"]


def test_a_surveys_questions_are_a_header(write):
    with pytest.warns(sw.SparsewordsWarning, match="took the first row for a header"):
        assert (
            len(sw.read_labelled(write("a", "How was your visit today?,Score\n" + "fine thanks,5\nnot good,1\n" * 6)))
            == 12
        )


def test_a_column_with_a_plural_name_holds_the_labels_only_when_there_may_be_several(write):
    rows = "".join(f"the text of row {row},{'ab'[row % 2]},x{row}\n" for row in range(12))
    path = write("rows.csv", "text,team,tags\n" + rows)
    with pytest.raises(sw.InputError, match="'tags' may hold several labels; give `multi_label`, or `label_column`"):
        sw.read_labelled(path)
    lists = "".join(f'{{"id": {row}, "text": "row {row}", "tags": ["a{row}", "b"]}}\n' for row in range(12))
    with pytest.raises(sw.InputError, match="'tags' may hold several labels; give `multi_label`"):
        sw.read_labelled(write("rows.jsonl", lists))
    assert sw.read_labelled(path, multi_label=True).label_column == "tags"
