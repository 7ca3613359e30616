import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparsewords.text.tokenizer import Tokenizer


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Don’t re-enter, 'New_York'!", ["don't", "re", "enter", "new_york"]),
        ("\x1b[32mGreen\x1b[0m", ["green"]),
        ("3.14 and 1,000. x2", ["3.14", "and", "1,000", "x2"]),
        (unicodedata.normalize("NFD", "Café"), ["café"]),
        ("co\u00adoperate ﬁne\u00a0ＡＢ", ["cooperate", "fine", "ab"]),
        ("İstanbul ΟΔΟΣ", ["istanbul", "οδος"]),
        ("می\u200cخواهم کتاب\u200cها", ["می\u200cخواهم", "کتاب\u200cها"]),
        ("كَتَبَ، الوَلَدُ؟", ["كَتَبَ", "الوَلَدُ"]),
        ("किताबें हैं।", ["किताबें", "हैं"]),
        ("แม่น้ำ กว้าง", ["แม่น้ำ", "กว้าง"]),
    ],
)
def test_words(text, tokens):
    assert Tokenizer()(text) == tokens


def test_other_rules():
    assert Tokenizer("signs")("Great!! 5€ 😀, no?") == ["great", "!", "!", "5", "€", "😀", "no", "?"]
    assert Tokenizer("whitespace")("New-York\t</s> a\u00a0b .") == ["New-York", "</s>", "a\u00a0b", "."]


@given(st.text("aZ09 '_.,!?$%-\t"), st.sampled_from(["words", "signs"]))
def test_the_ascii_shortcut_changes_nothing(text, rule):
    assert [*Tokenizer(rule)(text), "é"] == Tokenizer(rule)(text + " é")
