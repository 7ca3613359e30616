import io
import json
import sys
import zipfile

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest

import sparsewords as sw

COUNTS = {"rain": 2, "then": 1, "the": 1, "mill": 1}
TEXTS = ["Rain, then rain", 'The "mill"']


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'id,body\n1,"Rain, then rain"\n2,"The ""mill"""\n'),
        ("a.txt", "My letters\n\nid; Body\n1; Rain, then rain\n2; The mill\n"),
        ("a.csv", "sep=|\nid|body\n1|Rain, then rain\n2|The mill"),
        ("a.csv", 'Export,,\n,,\n,id,body\n,1,"Rain, then\nrain"\n,2,The mill\n'),
        ("a.csv", "body\nRain, then rain\nThe mill\n"),
        ("a.csv", 'body\n"Rain, then\nrain"\nThe mill\n'),
        ("a.tsv", 'body\tid\n"Rain, then rain\t1\nThe mill"\t2\n'),
        ("a.jsonl", "\n".join(json.dumps({"id": 1, "body": text}) for text in TEXTS)),
        ("a.json", json.dumps([{"id": 1, "body": text} for text in TEXTS], indent=2)),
    ],
)
def test_tables(write, name, content):
    assert sw.count_words(write(name, content), text_column="body") == COUNTS


def test_workbooks_and_parquet(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Letters"], [], ["id", "body"], *enumerate(TEXTS)):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    pyarrow.parquet.write_table(pyarrow.table({"id": [1, 2], "body": TEXTS}), tmp_path / "a.parquet")
    for name in ("a.xlsx", "a.parquet"):
        assert sw.count_words(tmp_path / name, text_column="body") == COUNTS


def test_a_missing_extra_names_its_install_command(write, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(ImportError, match=r"pip install .*\[tables\]"):
        sw.count_words(write("a.parquet", b"PAR1\x15\x04"))


def test_columns_are_guessed_or_listed(write):
    assert sw.count_words(write("a.csv", "id,note\n1,Rain then rain\n2,The mill\n")) == COUNTS
    with pytest.warns(sw.SparsewordsWarning, match="from the column 'body'"):
        assert sw.count_words(write("a.csv", "body,note\nRain then rain the mill,it was seen by two\n")) == COUNTS
    assert sw.count_words(write("a.csv", "Rain then rain the mill\nrain\n"))["rain"] == 3
    path = write("a.csv", "one,two\nRain then rain,The old mill\n")
    for column in (None, "three"):
        with pytest.raises(sw.InputError, match="'one', 'two'"):
            sw.count_words(path, text_column=column)
    assert sw.count_words(path, text_column="2") == {"the": 1, "old": 1, "mill": 1}


def test_empty_cells_are_reported(write):
    with pytest.warns(sw.SparsewordsWarning, match="skipped 2 rows"):
        sw.count_words(write("a.jsonl", '{"text": "a"}\n{"text": null}\n{"other": "b"}\n'))


def test_bad_json_names_its_line(write):
    with pytest.raises(sw.InputError, match="line 3: not valid JSON"):
        sw.count_words(write("a.jsonl", '{"text": "a"}\n\n{"text": \n'))


def test_folders_mix_kinds_and_skip_binary_files(write, tmp_path):
    write("in/a.txt", TEXTS[0])
    write("in/deep/b.csv", "id,body\n1,The mill\n")
    write("in/.git/c.txt", "hidden")
    write("in/photo.jpg", b"\xff\xd8\xff\xe0")
    (tmp_path / "in/deep/loop").symlink_to(tmp_path / "in")
    with pytest.warns(sw.SparsewordsWarning, match=r"skipped .*photo\.jpg"):
        assert sw.count_words(tmp_path / "in", text_column="body") == COUNTS


def test_a_zip_on_standard_input(monkeypatch):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for number, text in enumerate(TEXTS):
            archive.writestr(f"{number}.txt", text)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(buffer.getvalue())))
    assert sw.count_words("-") == COUNTS


def test_a_str_in_a_list_is_text(write):
    with pytest.warns(sw.SparsewordsWarning, match="names a file"):
        assert "txt" in sw.count_words([str(write("a.txt", "mill"))])


def test_a_url_that_is_not_read_keeps_its_password_to_itself():
    url = "ftp://reader:secret@example.org/a.txt"
    with pytest.raises(sw.InputError, match=r"^ftp:/\*\*\*@example.org/a.txt: no such file"):
        sw.count_words(url)
    with pytest.warns(sw.SparsewordsWarning, match=r"^'ftp://\*\*\*@example.org/a.txt' is a URL"):
        sw.count_words([url, "a text"])


def test_a_callers_tokenizer():
    assert sw.count_words(["猫喜欢猫"], tokenizer=list) == {"猫": 2, "喜": 1, "欢": 1}


def test_japanese_that_is_cut_only_at_spaces_is_reported():
    with pytest.warns(sw.SparsewordsWarning, match="segmented"):
        sw.count_words(["今日は天気がとても良いので、公園を散歩しました。"], tokenizer="whitespace")


@pytest.mark.parametrize("corpus", [3, b"text", [None], [[1, 2]], "two\nlines"])
def test_other_objects_are_refused(corpus):
    with pytest.raises(sw.InputError, match=r"(?i)path"):
        sw.count_words(corpus)


def test_a_columns_number_is_not_looked_for_among_the_cells(write):
    assert sw.count_words(write("a.csv", "id,note\n1,Rain then rain\n2,The mill\n"), text_column="2") == COUNTS


def test_a_catalogue_in_a_folder_is_skipped(write, tmp_path):
    write("in/a.txt", " ".join(TEXTS))
    write("in/index.csv", "id,date,sender\n1,1820,Miller\n")
    write("in/metadata.json", json.dumps({"year": 1820, "box": 3}, indent=2))
    with pytest.warns(sw.SparsewordsWarning, match="skipped .*(index|metadata)") as caught:
        assert sw.count_words(tmp_path / "in") == COUNTS
    assert len(caught) == 2


def test_an_empty_column_is_not_taken_for_the_text_by_its_name(write):
    path = write("a.csv", "title,abstract\n" + "".join(f"the mill on river {n},\n" for n in "abcde"))
    with pytest.warns(sw.SparsewordsWarning, match="read the text from the column 'title'"):
        assert sw.count_words(path)["mill"] == 5
