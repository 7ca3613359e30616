"""Cutting a document into passages, and marking words in one."""

from hypothesis import given
from hypothesis import strategies as st

from sparsewords.text import passages
from sparsewords.text.passages import densest
from sparsewords.text.tokenizer import Tokenizer

PIECES = st.lists(st.sampled_from(["word ", "end. ", "\n", "\n\n", " ", "long " * 200, "x" * 900]), max_size=30)
SENTENCE = "This sentence has just seven short words. "


@given(PIECES, st.sampled_from(passages.UNITS))
def test_passages_hold_every_word_in_order(pieces, unit):
    found = passages.cut("".join(pieces), unit)
    assert [word for passage in found for word in passage.split()] == "".join(pieces).split()
    assert all(passage.strip() for passage in found)


def test_headings_and_verse_stay_with_their_paragraphs():
    verse = "The day is done\nand the darkness falls"
    text = f"Chapter One\n\n{SENTENCE}\n\n{verse}\n\nThe end"
    assert passages.cut(text, "paragraph") == [f"Chapter One\n{SENTENCE.strip()}", f"{verse}\nThe end"]


def test_a_long_paragraph_is_cut_evenly_between_sentences():
    found = passages.cut(SENTENCE * 100, "paragraph")
    assert [passage.count(".") for passage in found] == [34, 33, 33]
    assert all(passage.endswith(".") for passage in found)


@given(st.lists(st.sampled_from(["New", "york", "İz", "ﬁn", "e\u0301", "it’s", " ", " ", "-", ", ", "ΟΣ", "3.5", "_"])))
def test_each_span_holds_its_token(pieces):
    tokenizer = Tokenizer().with_phrases(["new york"])
    text = "".join(pieces)
    spans = tokenizer.spans(text)
    assert [span.token for span in spans] == tokenizer(text)
    for token, start, end in spans:
        assert token.replace("ς", "σ").replace("_", "") in "".join(tokenizer(text[start:end])).replace(
            "ς", "σ"
        ).replace("_", "")


def test_an_excerpt_is_the_part_with_the_most_marks():
    text = "oil " + "dull " * 200 + "oil and oil " + "dull " * 200
    places = [(start, start + 3) for start in range(len(text)) if text.startswith("oil", start)]
    shown, inside = densest(text, places, 100)
    assert [shown[start:end] for start, end in inside] == ["oil", "oil"]
    assert shown.startswith("…dull ")
    assert shown.endswith(" dull…")
