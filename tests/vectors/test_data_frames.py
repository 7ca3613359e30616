import pandas
import pytest

import sparsewords as sw

WORDS = ["otter", "1984", 'say "so"', "a,b"]
VALUES = [[0.5, -1.0, 2.0], [1.5, 0.0, 1.0], [2.5, 3.0, 0.25], [1.0, 2.0, 3.0]]


def check(path, words=WORDS):
    vectors = sw.load(path)
    assert vectors.words == words
    assert [vectors[word].tolist() for word in words] == VALUES


@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize("columns", [None, ["x", "y", "z"]])
@pytest.mark.parametrize("has_numbers", [False, True])
def test_what_pandas_writes(write, separator, columns, has_numbers):
    frame = pandas.DataFrame(VALUES, WORDS, columns)
    check(write("a.csv", (frame.reset_index(names="word") if has_numbers else frame).to_csv(sep=separator)))


@pytest.mark.parametrize("header", ["", '"V1" "V2" "V3"\n', '"word" "V1" "V2" "V3"\n'])
def test_what_r_writes(write, header):
    rows = '"otter" 0.5 -1 2\n"1984" 1.5 0 1\n"say \\"so\\"" 2.5 3 0.25\n"a,b" 1 2 3\n'
    check(write("a.txt", header + rows))


def test_r_with_decimal_commas(write):
    rows = '"";"V1";"V2";"V3"\n"otter";0,5;-1;2\n"1984";1,5;0;1\n"say ""so""";2,5;3;0,25\n"a,b";1;2;3\n'
    check(write("a.csv", rows))


def test_a_quote_that_is_a_word_stays(write):
    check(write("a.txt", '" 0.5 -1 2\n"so" 1.5 0 1\nthe 2.5 3 0.25\n, 1 2 3\n'), ['"', '"so"', "the", ","])
