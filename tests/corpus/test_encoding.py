from collections import Counter

import pytest
from helpers import topic_lines
from hypothesis import given
from hypothesis import strategies as st

import sparsewords as sw
from sparsewords.corpus import spool
from sparsewords.corpus.encoding import encode
from sparsewords.io import streams
from sparsewords.io.documents import Corpus, ReadOptions
from sparsewords.text.tokenizer import Tokenizer


def decoded(source, rule="words", min_count=1):
    encoded = encode(Corpus(source, ReadOptions(verbatim=True)), Tokenizer(rule), min_count=min_count, threads=2)
    lines = [[]]
    for number in encoded.ids.tolist():
        lines.append([]) if number < 0 else lines[-1].append(encoded.words[number])
    assert dict(zip(encoded.words, encoded.counts.tolist(), strict=True)) == Counter(w for line in lines for w in line)
    assert sorted(encoded.counts, reverse=True) == encoded.counts.tolist()
    return [line for line in lines if line]


@given(
    st.lists(st.text() | st.text("abΣé\u0301 \n\t.'\x00\x1c\u00a0")), st.sampled_from(["words", "signs", "whitespace"])
)
def test_the_compiled_path_equals_the_tokenizer(texts, rule):
    texts = [text.replace("\r", "") + " x" for text in texts] or ["x"]
    expected = [tokens for text in texts for line in text.split("\n") if (tokens := Tokenizer(rule)(line))]
    assert decoded(iter(texts), rule) == expected


@pytest.mark.parametrize("rule", ["words", str.split])
@pytest.mark.parametrize("separator", [" ", "\n"])
def test_small_buffers_change_nothing(write, monkeypatch, rule, separator):
    text = separator.join(topic_lines(300)) + " once"
    monkeypatch.setattr(streams, "CHUNK_BYTES", 101)
    monkeypatch.setattr(streams, "SAMPLE_BYTES", 101)
    monkeypatch.setattr(streams, "MAX_UNBROKEN", 50)
    monkeypatch.setattr(spool, "SEGMENT_CHARACTERS", 300)
    monkeypatch.setattr(spool, "SEGMENT_TOKENS", 70)
    monkeypatch.setattr(spool, "TABLE_PIECES", 60)
    monkeypatch.setattr(spool, "TABLE_BYTES", 500)
    monkeypatch.setattr(spool, "MAX_HELD", 20)
    assert decoded(write("a", text), rule, min_count=2) == [line.split() for line in text[:-5].split("\n")]


def test_more_distinct_words_than_the_first_table_holds():
    words = [f"w{number}" for number in range(200_000)]
    assert decoded([" ".join(words)]) == [words]


def test_token_lists_are_taken_as_they_are():
    assert decoded([["New York", "a\nb"], "One two", ("x", "y")]) == [["New York", "a\nb"], ["one", "two"], ["x", "y"]]


@pytest.mark.parametrize("ending", ["", "\n", " and more"])
def test_an_endless_token_is_refused(write, ending):
    with pytest.raises(sw.InputError, match="line 2: a token of more than"):
        sw.count_words(write("a", "fine\n" + "x" * 10_000_000 + ending))


def test_an_overlong_token_is_reported():
    with pytest.warns(sw.SparsewordsWarning, match="left out 1 token"):
        assert decoded(["a " + "x" * 2000 + " b"]) == [["a", "b"]]
