"""Pages, subtitles, mail and office documents give their prose and nothing else."""

import io
import sys
from email.message import EmailMessage

import docx
import pytest
from matplotlib.figure import Figure

import sparsewords as sw
from sparsewords.io.documents import Corpus
from sparsewords.text.tokenizer import Tokenizer


def paragraphs(path):
    documents = Corpus(path).documents(Tokenizer())
    return [(document.line, line) for document in documents for line in document.text.split("\n") if line]


def texts(path):
    return [text for _, text in paragraphs(path)]


def test_a_page_gives_paragraphs_with_their_lines(write):
    page = (
        "<html><head><title>Mills</title><script>if (a < b) tally()</script></head>\n"
        "<body><nav><ul><li>Home<li>About</nav>\n"
        "<p>The <b>m</b>ill\nturns<br>slowly &amp; well<p>\nCaf&eacute;<table><tr><td>one<td>two</table>"
    )
    expected = [(1, "Mills"), (3, "The mill turns slowly & well"), (5, "Café"), (5, "one"), (5, "two")]
    assert paragraphs(write("page", page)) == expected


def test_tei_gives_the_edited_reading(write):
    letter = (
        '<?xml version="1.0"?><TEI><teiHeader><title>Header</title></teiHeader><text><body>'
        '<p>The <choice><sic>barly</sic><corr>barley</corr></choice> har-\n<lb break="no"/>vest <del>was</del>'
        "<fw>12</fw><pb/> won-<lb/>derful in <title>The <hi>Mill</hi></title></p></body></text></TEI>"
    )
    assert " ".join(texts(write("a.xml", letter))) == "The barley harvest wonderful in The Mill"


def test_any_xml_gives_its_records(write):
    feed = "<notes><note><by>Mill</by><said><![CDATA[flour is dear]]></said></note><note>rain</note></notes>"
    assert texts(write("a.xml", feed)) == ["Mill flour is dear", "rain"]
    dump = '<posts><row id="1" body="the mill burned down last night"/><row><a>one</a><style>two</style></row></posts>'
    assert texts(write("a.xml", dump)) == ["the mill burned down last night", "one two"]


def test_subrip_keeps_repeats_and_a_last_number(write):
    cues = "".join(
        f"{n}\n00:00:0{n},000 --> 00:00:0{n},900\n{text}\n\n" for n, text in enumerate(["No.", "No.", "In\n1985"])
    )
    assert texts(write("a.srt", cues.rstrip())) == ["No. No. In 1985"]


def test_markup_is_kept_on_request_and_its_lack_of_prose_is_told(write, tmp_path):
    write("in/a.txt", "rain")
    path = write("in/b.xml", '<rows><row body="flour"/></rows>')
    with pytest.warns(sw.SparsewordsWarning, match=r"b\.xml: it holds no prose.*`verbatim`"):
        assert sw.count_words(tmp_path / "in") == {"rain": 1}
    assert sw.count_words(path, verbatim=True) == {"rows": 2, "row": 1, "body": 1, "flour": 1}


def test_webvtt_gives_each_line_once_in_runs_of_speech(write):
    captions = (
        "WEBVTT\nKind: captions\n\nNOTE by the editor\n\n"
        "intro\n00:01.000 --> 00:02.000 align:start\n<v Miller>the <00:00:01.500><c>mill</c> turns\n\n"
        "second\n00:02.000 --> 00:03.000\nthe mill turns\nrain &amp; wind\n\n"
        "00:09.000 --> 00:10.000\nlater\n"
    )
    assert paragraphs(write("a.vtt", captions)) == [(1, "the mill turns rain & wind"), (3, "later")]


def message(subject, body, **options):
    mail = EmailMessage()
    mail["From"] = "orders@example.org"
    mail["Subject"] = subject
    mail.set_content(body, **options)
    return mail


def test_a_mailbox_gives_subjects_and_bodies(write):
    first = message("Crêpes", "Bring the flour.", charset="latin-1", cte="base64")
    second = message("Re", "<p>It is <i>here</i>.</p><style>p {}</style>", subtype="html")
    second.add_attachment("a list", filename="list.txt")
    second.add_attachment(b"\x89PNG", maintype="image", subtype="png", filename="logo.png")
    box = b"".join(b"From a@example.org Mon Mar  1 09:00:00 2021\n" + bytes(mail) + b"\n" for mail in (first, second))
    with pytest.warns(sw.SparsewordsWarning, match=r"skipped 1 attachment \('list\.txt'\)"):
        assert texts(write("Inbox", box)) == ["Crêpes", "Bring the flour.", "Re", "It is here."]


def test_an_empty_plain_part_gives_way_to_the_page(write):
    mail = message("Fire", "")
    mail.add_alternative("<p>the mill burned</p>", subtype="html")
    assert texts(write("a.eml", bytes(mail))) == ["Fire", "the mill burned"]


def test_every_text_that_a_mail_program_shows_is_read(write):
    mail = message("Fire", "before the picture")
    mail.add_attachment(b"\x89PNG", maintype="image", subtype="png", disposition="inline")
    mail.add_attachment("after it", disposition="inline")
    mail.add_attachment(message("Old", "as forwarded"), disposition="inline")
    assert texts(write("a.eml", bytes(mail))) == ["Fire", "before the picture", "after it", "as forwarded"]
    lost_parts = "From: a@example.org\nContent-Type: multipart/mixed; boundary=x\n\nthe mill burned\n"
    assert texts(write("a.eml", lost_parts)) == ["the mill burned"]


@pytest.mark.parametrize(
    "content", ["Received: parcel from the mill\nSent: letter home\n", "WEBVTT is a format for the mill\n"]
)
def test_plain_text_that_starts_like_another_format(write, content):
    assert sw.count_words(write("a.log", content)) == sw.count_words([content])


def test_an_element_that_hides_the_rest_is_named(write):
    with pytest.warns(sw.SparsewordsWarning, match="line 2: <nav> is never closed"):
        assert texts(write("a.html", "<p>rain</p>\n<nav>Home<p>wind")) == ["rain"]


def test_an_empty_json_file_in_a_folder_is_skipped(write, tmp_path):
    write("in/a.json", "{}")
    write("in/b.txt", "rain")
    with pytest.warns(sw.SparsewordsWarning, match=r"skipped .*a\.json: the file is empty"):
        assert sw.count_words(tmp_path / "in") == {"rain": 1}


def test_labelled_folders_give_prose_too(write, tmp_path):
    write("in/post/1.eml", bytes(message("Late", "Where is it?")))
    write("in/bank/2.html", "<html><p>My <b>card</b></p>")
    assert sw.read_labelled(tmp_path / "in").texts == ["My card", "Late\n\nWhere is it?"]


def test_a_word_document(tmp_path):
    document = docx.Document()
    document.add_heading("The mill")
    document.add_paragraph("It turns ").add_run("slowly.").bold = True
    document.add_table(1, 1).cell(0, 0).text = "Flour"
    document.save(tmp_path / "a.docx")
    assert texts(tmp_path / "a.docx") == ["The mill", "It turns slowly.", "Flour"]


def pdf(text):
    figure = Figure()
    figure.text(0.1, 0.5, text)
    buffer = io.BytesIO()
    figure.savefig(buffer, format="pdf")
    return buffer.getvalue()


def test_a_pdf_with_text_and_one_without(write):
    assert sw.count_words(write("a.pdf", pdf("The mill\nturns"))) == {"the": 1, "mill": 1, "turns": 1}
    with pytest.raises(sw.InputError, match=r"scan\.pdf: this PDF has no text.*OCR"):
        sw.count_words(write("scan.pdf", pdf("")))
    with pytest.raises(sw.InputError, match=r"cut\.pdf: not a readable PDF"):
        sw.count_words(write("cut.pdf", pdf("The mill")[:300]))


def test_without_the_extra_a_folder_still_reads(write, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pypdf", None)
    write("in/a.txt", "rain")
    with pytest.raises(ImportError, match=r"\[documents\]"):
        sw.count_words(write("in/b.pdf", b"%PDF-1.7"))
    with pytest.warns(sw.SparsewordsWarning, match=r"skipped .*b\.pdf.*\[documents\]"):
        assert sw.count_words(tmp_path / "in") == {"rain": 1}
