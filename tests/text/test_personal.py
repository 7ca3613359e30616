"""Links, addresses and codes give no words, and a classifier keeps no text, address, link or long number."""

import pytest
from helpers import desk
from hypothesis import given
from hypothesis import strategies as st

import sparsewords as sw
from sparsewords.text.tokenizer import RULES, Tokenizer
from sparsewords.text.tokenizer import mask_details as masked

LINKS = [
    "https://t.co/aB3?x=1&y=2#z",
    "WWW.Example.org",
    "example.info/a",
    "ftp://x.y/ü",
    "example.se/jane7",
    "facebook.com/~jane",
]
ADDRESSES = ["jo.o'neil+x@ex-ample.co.uk", "mailto:zoë@example.de", "μαρία＠example.gr"]
NUMBERS = [
    *(
        "4111111111111111",
        "4111 1111 1111 1111",
        "+44 (0)20 7946 0958",
        "(555) 010-9999",
        "0171/123456",
        "4111_1111  1111",
    ),
    *("06.12.34.56.78", "GB29 NWBK 6016 1331 9268 19", "192.168.10.1", "078-05-1120", "٠١٢٣٤٥٦٧٨٩"),
]
CODES = ["<@U04QK7ZP2>", "<!channel>", "<@!80351110224678912>", "<:wave:123456789012>", "_x000D_"]


@pytest.mark.parametrize("detail", LINKS + ADDRESSES + NUMBERS)
def test_a_detail_is_masked_whole(detail):
    shown = masked(f"see {detail}, then")
    assert len(shown) == len(detail) + 10
    assert "".join(filter(str.isalnum, shown)) == "seethen"


@pytest.mark.parametrize(
    "text",
    [
        "on 2020-03-04 10:00, 01.02.2020 or 3/4/2020 10:15",
        "in 1914-1918, 2019/2020 and 1914 1915 1916",
        "$1,000,000, 2 000 000, 3.1415926 and 10000-19999",
        "@wren said and/or fine.it/they ASP.NET/C# at 5@3",
    ],
)
def test_ordinary_text_is_not_masked(text):
    assert masked(text) == text


@pytest.mark.parametrize("piece", LINKS + ADDRESSES + CODES)
def test_links_and_codes_give_no_words(piece):
    assert sw.count_words([f"see {piece} then"]) == {"see": 1, "then": 1}
    assert len(Tokenizer.from_settings({"rule": "words", "version": 2})(f"see {piece} then")) > 2


def test_words_beside_a_link_stay():
    assert Tokenizer()("<https://a.org/b|the mill> <#C024BE7LR|general> 见https://a.cn/b谢谢") == [
        *("the", "mill", "general", "见", "谢谢")
    ]


def test_styled_letters_are_letters():
    assert Tokenizer()("𝐁𝐨𝐥𝐝 𝘪𝘵𝘢𝘭𝘪𝘤 ℎ𝑖 ⓞⓚ 𝟐𝟎 x²") == ["bold", "italic", "hi", "ok", "20", "x²"]


@given(st.lists(st.sampled_from([*LINKS, *ADDRESSES, *NUMBERS, *CODES, "Mill", "é", "!", " ", " ", "\n"])))
def test_spans_agree_with_tokens(pieces):
    text = "".join(pieces)
    for tokenizer in (Tokenizer(), *(Tokenizer(rule, private=True) for rule in RULES)):
        spans = tokenizer.spans(text)
        assert [span.token for span in spans] == tokenizer(text)
        assert all(text[span.start : span.end] == "Mill" for span in spans if span.token == "Mill")


@pytest.mark.parametrize("rule", RULES)
def test_a_classifier_holds_no_text_and_no_detail(rule, tmp_path):
    texts, labels = desk(150)
    details = "write to doe77@example.org, https://example.org/u/zq9 or 4111 2222 3333 4444 and ref98765432"
    given = sw.WordVectors(["card", "5550109999"], [[1.0] * 8, [0.5] * 8])
    with pytest.warns(sw.SparsewordsWarning):
        sw.train_classifier([f"{text} {details}" for text in texts], labels, tokenizer=rule, vectors=given).save(
            tmp_path / "model"
        )
    stored = (tmp_path / "model").read_bytes()
    for secret in (texts[0], "doe77", "zq9", "4111 2222", "98765432", "5550109999"):
        assert secret.encode() not in stored
    opened = sw.load_classifier(tmp_path / "model")
    assert opened.metadata["examples"] == []
    assert not any(map(str.isdigit, "".join(opened.vectors.words)))
    assert dict(opened.explain("card 555-010-9999").contributions).keys() == {"card", "long_number"}
