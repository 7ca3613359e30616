"""What other programs export gives the same words, rows and columns as a clean table."""

import json
import struct
import zipfile
from collections import Counter

import docx
import openpyxl
import pypdf
import pytest
from docx.oxml import parse_xml
from helpers import recorded_warnings

import sparsewords as sw
from sparsewords.io import tables, typed_tables
from sparsewords.io.documents import ReadOptions
from sparsewords.io.formats import File, read_table
from sparsewords.io.streams import one_stream
from sparsewords.themes.collection import read_collection

TEXTS = ["the mill ground our wheat today", "rain fell on the barley again", "a heron stood by the weir"]
COUNTS = Counter(" ".join(TEXTS).split())


def read(path, column=None):
    with recorded_warnings():
        return read_collection(path, "document", ReadOptions(text_column=column), None)


def in_pieces(text):
    return [text[:6], {"type": "bold", "text": text[6:9]}, text[9:]]


def listing(*posts):
    return {"kind": "Listing", "data": {"after": None, "children": [{"kind": "t1", "data": post} for post in posts]}}


def lines(form):
    return "".join(form.format(n=number, text=text) for number, text in enumerate(TEXTS, 1))


TWEETS = [{"tweet": {"id": "1", "full_text": text, "entities": {"hashtags": [{"text": "x"}]}}} for text in TEXTS]
EXPORTS = {
    "mallet.txt": lines("doc{n}\ten\t{text}\n"),
    "savedrecs.txt": "\ufeffPT\tAU\tAB\tCR\r\n"
    + lines("J\tQuill, A\t{text}\t" + "Reed B, 1999, ANN {n}; " * 9 + "\t\r\n"),
    "sheet.txt": "id,text\n" + lines("{n},{text}\n"),
    "tweets.js": "window.YTD.tweets.part0 = " + json.dumps(TWEETS, indent=1),
    "tweets.jsonl": "\n".join(json.dumps({"full_text": text, "user": {"description": "a b"}}) for text in TEXTS),
    "telegram.json": json.dumps({"name": "Mill", "messages": [{"id": 1, "text": in_pieces(text)} for text in TEXTS]}),
    "all chats.json": json.dumps({"about": "x", "chats": {"list": [{"messages": [{"text": t}]} for t in TEXTS]}}),
    "reddit.json": json.dumps(listing({"body": TEXTS[0], "replies": listing({"body": TEXTS[1]})}, {"body": TEXTS[2]})),
    "hits.json": json.dumps({"took": 3, "hits": {"hits": [{"_id": "a", "_source": {"body": t}} for t in TEXTS]}}),
    "nested.jsonl": "\n".join(json.dumps({"id": 1, "review": {"stars": 3, "text": text}}) for text in TEXTS),
    "android.txt": "3/1/22, 1:00\u202fPM - Messages are encrypted.\n"
    + lines("3/{n}/22, 1:05\u202fPM - Wren: {text}\n"),
    "iphone.txt": lines(
        "[0{n}.03.22, 13:05:00] Wren: {text}\n\u200e[0{n}.03.22, 13:06:00] Lark: \u200eBild weggelassen\n"
    ),
    "irc.log": lines("[10:0{n}] <wren> {text}\n"),
    "marks.csv": "id,text\n" + lines("{n},{text}\n") + "4,NA\n5,[removed]\n6,[No abstract available]\n7,#N/A\n8,\\N\n",
}


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_gives_its_texts_and_nothing_else(name, write):
    path = write(name, EXPORTS[name])
    assert read(path).passages == TEXTS
    with recorded_warnings():
        assert sw.count_words(path) == COUNTS


def test_a_chats_stamps_and_senders_are_columns(write):
    path = write("chat.txt", lines("3/{n}/22, 1:05 PM - Wren A: {text}\nand: more\n"))
    assert read(path).rows[1] == {"date": "3/2/22, 1:05 PM", "sender": "Wren A", "text": f"{TEXTS[1]}\nand: more"}
    assert sw.count_words(path, verbatim=True)["wren"] == 3


@pytest.mark.parametrize(
    "text",
    [
        lines("\t{text}\n"),
        lines("At 10:0{n} Wren said: {text}\n"),
        lines("2021-03-0{n} 08:30 Letter number {n}: {text}\n"),
        lines("{n}.\t{text}\n") * 20 + "Signed at Geneva.\n",
        "We agree as follows.\n" + lines("{n}.\t{text}\n") * 20,
    ],
)
def test_prose_is_no_table(text, write):
    assert sw.count_words(write("a.txt", text)) == sw.count_words([text])


def test_a_transcripts_line_with_no_speaker_is_kept(write):
    path = write("a.txt", lines("[00:0{n}:10] Wren: {text}\n") + "[00:04:10] I said <no way at all>\n")
    assert read(path).passages == [*TEXTS, "I said <no way at all>"]


@pytest.mark.parametrize("inner", [{"entities": [{"text": "x"}]}, {"images": [{"description": "a photo"}]}])
def test_rows_with_prose_of_their_own_are_not_searched_for_others(inner, write):
    assert read(write("a.json", json.dumps([{"story": text, **inner} for text in TEXTS]))).passages == TEXTS


def test_a_small_list_beside_the_rows_is_passed_over(write):
    whole = {"data": [{"text": text} for text in TEXTS], "errors": [{"message": "too many"}]}
    assert read(write("a.json", json.dumps(whole))).passages == TEXTS


def test_a_reddit_post_is_its_title_and_its_body(write):
    rows = [{"selftext": "", "title": TEXTS[0]}, {"selftext": TEXTS[2], "title": TEXTS[1]}]
    assert sw.count_words(write("a.json", json.dumps(rows))) == COUNTS


def test_an_inner_objects_cells_are_columns_but_come_back_nested(write, command, desk_classifier, tmp_path):
    row = {"text": "my card", "user": {"name": "Wren"}}
    assert read(write("a.jsonl", json.dumps(row))).rows == [{"text": "my card", "user.name": "Wren"}]
    desk_classifier.save(tmp_path / "model")
    assert command("classifier", "predict", tmp_path / "model", tmp_path / "a.jsonl", "--json").json()["row"] == row


def test_a_key_that_first_appears_late_is_a_column(write, command, desk_classifier, tmp_path):
    rows = [{"text": "my card"}] * (tables.SAMPLE_OBJECTS + 1) + [{"text": "a refund", "label": "late"}]
    path = write("a.jsonl", "\n".join(map(json.dumps, rows)))
    desk_classifier.save(tmp_path / "model")
    header, *_, last = command("classifier", "predict", tmp_path / "model", path).out.splitlines()
    assert header.startswith("text,label,prediction")
    assert last.startswith("a refund,late,")
    with recorded_warnings():
        assert sw.read_labelled(path).labels == ["late"]


def test_several_columns_make_one_text(write, command, tmp_path):
    rows = "".join(f"{word} {n},2020,about the {word},{word}\n" for n in range(20) for word in ("mill", "rain"))
    path = write("a.csv", "Title,year,Abstract,label\nNA,2020,about the mill,mill\n" + rows)
    assert read(path, ["title", "abstract"]).passages[:2] == ["about the mill", "mill 0\nabout the mill"]
    flags = "--text-column", "Title", "--text-column", "Abstract"
    assert command("classifier", "train", path, "-o", tmp_path / "m", "--dim", 20, *flags).status == 0
    new = write("new.csv", "Abstract,Title\nunheard,rain\nmill,unheard\n")
    predicted = command("classifier", "predict", tmp_path / "m", new).out.splitlines()
    assert [line.split(",")[2] for line in predicted] == ["prediction", "rain", "mill"]


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return book


def test_sheets_with_one_header_are_one_table(tmp_path):
    rows = [("id", "text"), *enumerate(TEXTS)]
    workbook(tmp_path / "a.xlsx", About=[["Version 2"]], May=rows[:2], June=[("ID", "Text "), *rows[2:]])
    with pytest.warns(sw.SparsewordsWarning, match="read the sheet 'May', 'June', and passed over 'About'"):
        assert sw.count_words(tmp_path / "a.xlsx") == COUNTS
    collection = read(tmp_path / "a.xlsx")
    assert collection.columns()["sheet"] == ["May", "June", "June"]
    assert collection.sources[:2] == ["a.xlsx, row 2 of May", "a.xlsx, row 2 of June"]


@pytest.mark.parametrize("header", [("id", "comments"), ("id", "comment"), ("Nr", "Antwort")])
def test_sheets_that_differ_need_a_name(header, tmp_path):
    other = [header, *enumerate(text + " and more" for text in TEXTS)]
    workbook(tmp_path / "a.xlsx", One=[("id", "body"), *enumerate(TEXTS)], Two=other)
    with pytest.raises(sw.InputError, match=r"which sheet to read, of 'One', 'Two'.*'(One!body|Two!comment)'"):
        sw.count_words(tmp_path / "a.xlsx")
    assert sw.count_words(tmp_path / "a.xlsx", text_column="One!body") == COUNTS
    with pytest.raises(sw.InputError, match="name only one sheet"):
        sw.count_words(tmp_path / "a.xlsx", text_column=["One!body", f"Two!{header[1]}"])
    assert sw.count_words(tmp_path / "a.xlsx", text_column=f"Two!{header[1]}")["more"] == 3


def test_a_workbooks_hidden_columns_are_known(tmp_path):
    book = workbook(tmp_path / "a.xlsx", One=[("text", "a", "b", "c"), *((text, 1, 2, 3) for text in TEXTS)])
    book["One"].column_dimensions.group("B", "C", hidden=True)
    book.save(tmp_path / "a.xlsx")
    assert read(tmp_path / "a.xlsx").hidden_columns == ["a", "b"]


def test_hidden_columns_in_ods_and_xls(tmp_path, write):
    columns = '<table:table-column table:number-columns-repeated="2"/><table:table-column table:visibility="collapse"/>'
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as book:
        book.writestr("content.xml", f'<table:table table:name="A">{columns}</table:table>' * 2)
    records = struct.pack("<8H", 0x7D, 12, 0, 0, 9, 0, 0, 0) + struct.pack("<8H", 0x7D, 12, 1, 3, 9, 0, 1, 0)
    for path, hidden in ((tmp_path / "a.ods", {2}), (write("a.xls", records), {1, 2, 3})):
        with path.open("rb") as file:
            assert typed_tables._hidden_columns(file) == hidden


def message(body, subject="note", kind="plain", more=""):
    return f"From: wren@example.org\nDate: Fri, 4 Mar 2022 10:00:00 +0000\nSubject: {subject}\n{more}" + (
        f"Content-Type: text/{kind}\n\n{body}\n"
    )


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("start", ["\nFrom \n", "From wren@example.org Fri Mar  4 10:00:00 2022\n", "From -\n"])
def test_a_mailbox_has_a_row_for_each_message(start, end, write):
    box = "".join(start + message(f"{text}\n>From here\nFrom there") for text in TEXTS).lstrip()
    collection = read(write("inbox", box.replace("\n", end)))
    assert collection.passages == [f"note\n\n{text}\nFrom here\nFrom there" for text in TEXTS]
    columns = {"Date": "Fri, 04 Mar 2022 10:00:00 +0000", "From": "wren@example.org", "Subject": "note"}
    assert collection.rows[2].items() >= columns.items()


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        ("yes\n\nOn Fri, 4 Mar 2022 at 10:00, Lark <\nlark@example.org> wrote:\n\n> old\n>> older", "plain"),
        ("Am 04.03.2022 um 10:00 schrieb Lark:\n> old\nyes\n> old", "plain"),
        ("yes\n\n-----Original Message-----\nFrom: Lark\nSubject: note\n\nold", "plain"),
        ("yes\n\n________\nVon: Lark\nGesendet: Freitag\nBetreff: note\n\nold", "plain"),
        (
            "<p>yes</p><p>On 4 Mar 2022, Lark wrote:</p><blockquote>old<blockquote>a</blockquote>b</blockquote>",
            "html",
        ),
    ],
)
def test_what_a_reply_quotes_is_left_out(body, kind, write):
    with pytest.warns(sw.SparsewordsWarning, match="line 1: left out the earlier messages that are quoted in 1 answer"):
        assert sw.count_words(write("a.eml", message(body, "Re: note", kind))) == {"note": 1, "yes": 1}


@pytest.mark.parametrize(
    ("subject", "body"),
    [
        ("note", "In 2019 they promised this:\n> old"),
        ("Fwd: note", "From: Lark\nSubject: x\n\nold"),
        ("Re: note", "----- error log -----\nError: old\n-- \nOld Mill Ltd"),
        ("Re: note", "From: Leeds\nDate: 4 May\n\nold"),
    ],
)
def test_what_only_looks_quoted_is_kept(subject, body, write):
    assert sw.count_words(write("a.eml", message(body, subject)))["old"] == 1


@pytest.mark.parametrize(
    ("label", "codec", "text"),
    [
        ("unknown-8bit", "utf-8", "café"),
        ("gb2312", "gbk", "我們"),
        ("iso-8859-1", "cp1252", "cœur"),
        ("x-sjis", "cp932", "髙"),
    ],
)
def test_a_charsets_label_means_what_it_does_to_a_browser(label, codec, text, write):
    path = write("a.eml", message(text, kind=f"plain; charset={label}").encode(codec))
    assert sw.count_words(path) == {"note": 1, text: 1}


def test_rtf(write):
    body = r"\pard caf\'e9 \b mi\b0 ll\par {\*\generator Tool;}\u1084?\u1080?\u1088? \u-10179?\u-8704?\par"
    path = write("a.rtf", r"{\rtf1\ansi\ansicpg1252{\fonttbl{\f0 Times;}}" + body + "}")
    assert sw.count_words(path, tokenizer="signs") == {"café": 1, "mill": 1, "мир": 1, "😀": 1}


def test_sbv_and_a_bare_sign_in_subtitles(write):
    path = write("a.sbv", "0:00:01.000,0:00:02.000\nif a <b then\n\n0:00:02.000,0:00:03.000\n<i>c</i> < d or e > 12\n")
    assert list(sw.count_words(path)) == ["if", "a", "b", "then", "c", "d", "or", "e", "12"]


@pytest.mark.parametrize("text", ["if a<b then c", "so a<b and c>d", "3 < 4 and x <y"])
def test_a_bare_sign_in_a_page_loses_nothing(text, write):
    path = write("a.html", f"<html><body><p>{text}</p><p>un<u>usual</u>ly</p></body></html>")
    assert sw.count_words(path) == sw.count_words([text, "unusually"], verbatim=True)


def test_a_text_box_is_read_once(tmp_path):
    box = "<w:txbxContent><w:p><w:r><w:t>herons</w:t></w:r></w:p></w:txbxContent>"
    spaces = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" xmlns:mc="mc"'
    both = f"<mc:AlternateContent><mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback></mc:AlternateContent>"
    document = docx.Document()
    document.add_paragraph("river")._p.append(parse_xml(f"<w:r {spaces}>{both}</w:r>"))
    document.save(tmp_path / "a.docx")
    assert sw.count_words(tmp_path / "a.docx") == {"river": 1, "herons": 1}


def encrypted_pdf(path, password):
    from matplotlib.figure import Figure

    figure = Figure()
    figure.text(0.1, 0.5, "mill")
    figure.savefig(path)
    writer = pypdf.PdfWriter(clone_from=path)
    writer.encrypt(password, "owner", algorithm="AES-256")
    writer.write(path)
    return path


def test_a_pdf_opens_unless_it_needs_a_password(tmp_path):
    assert sw.count_words(encrypted_pdf(tmp_path / "a.pdf", "")) == {"mill": 1}
    with pytest.raises(sw.InputError, match="needs a password"):
        sw.count_words(encrypted_pdf(tmp_path / "b.pdf", "secret"))


def test_mail_is_a_table_for_a_classifier_too(write):
    path = write(
        "a.mbox", "".join("From \n" + message(text, subject) for text, subject in zip(TEXTS, "aab", strict=True))
    )
    assert sw.read_labelled(path, label_column="Subject").labels == ["a", "a", "b"]
    with one_stream(path) as stream:
        assert read_table(File(stream)).header == ["Date", "From", "Subject", "text"]
