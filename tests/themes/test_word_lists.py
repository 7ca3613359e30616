"""Lists of stop words and seed words, as people write them."""

import pytest

import sparsewords as sw
from sparsewords.text.tokenizer import Tokenizer
from sparsewords.text.vocabulary import Vocabulary
from sparsewords.themes import word_lists
from sparsewords.themes.grouping import allowed_words

WORDS = ["bakeoff", "immigrant", "immigration", "illegal_immigrants", "covid", "covid_19_cases", "words", "mill"]
VOCABULARY = Vocabulary(WORDS, tokenizer=Tokenizer())


@pytest.mark.parametrize("top", ["", "# Words to leave out\n", "#Words to leave out\n"])
def test_stop_words_with_signs(top, write):
    stop_words = word_lists.read_stop_words(
        write("stop.txt", top + "#bakeoff\nimmigr*  # any form\nCOVID-19 | a note\n")
    )
    assert stop_words == ["#bakeoff", "immigr*", "COVID-19"]
    assert allowed_words(VOCABULARY, stop_words).tolist() == [False] * 6 + [True] * 2


def test_seeds_with_signs(write):
    seeds = word_lists.read_seed_words(write("seeds.txt", "#bakeoff #mill #words\nborders: immigr*\nvirus: COVID-19\n"))
    assert [word_lists.seed_rows(VOCABULARY, own).tolist() for own in seeds] == [[0, 6, 7], [1, 2, 3], [5]]


@pytest.mark.parametrize("title", ["Seed words for the survey", "Seed words:", "Stop Words"])
def test_a_title_is_passed_over(title, write):
    with pytest.warns(sw.SparsewordsWarning, match="line 1: took .* for a title"):
        seeds = word_lists.read_seed_words(write("seeds.txt", f"{title}\n\nrail: train, fare\nbread\n"))
    assert [own.words for own in seeds] == [["train", "fare"], ["bread"]]


@pytest.mark.parametrize("first", ["the, and, of", "the and of"])
def test_a_first_line_of_words_is_no_title(first, write):
    path = write("stop.txt", f"#TODO: add more\n{first}\nmill\n#school: pupil\n")
    assert word_lists.read_stop_words(path) == ["the", "and", "of", "mill"]
