"""Lists of stop words and seed words, as people write them."""

import pytest

import sparsewords as sw
from sparsewords.text.tokenizer import Tokenizer
from sparsewords.text.vocabulary import Vocabulary
from sparsewords.themes import word_lists

WORDS = ["bakeoff", "immigrant", "immigration", "illegal_immigrants", "covid", "covid_19_cases", "words", "mill"]
VOCABULARY = Vocabulary(WORDS, tokenizer=Tokenizer())


@pytest.mark.parametrize("top", ["", "# Words to leave out\n", "#Words to leave out\n", "Words to leave out\n\n"])
def test_stop_words_with_signs(top, write):
    stop_words = word_lists.read_stop_words(
        write("stop.txt", top + "#bakeoff\nimmigr*  # any form\nCOVID-19 | a note\n")
    )
    assert stop_words == ["#bakeoff", "immigr*", "COVID-19"]
    assert word_lists.allowed_words(VOCABULARY, stop_words).tolist() == [False] * 6 + [True] * 2


def test_seeds_with_signs(write):
    seeds = word_lists.read_seed_words(write("seeds.txt", "#bakeoff #mill #words\nborders: immigr*\nvirus: COVID-19\n"))
    assert [word_lists.seed_rows(VOCABULARY, own).tolist() for own in seeds] == [[0, 6, 7], [1, 2], [4]]


@pytest.mark.parametrize("title", ["Seed words for the survey", "Seed words:"])
def test_a_title_plants_no_theme(title, write):
    with pytest.raises(sw.InputError, match="line 1: this looks like a title"):
        word_lists.read_seed_words(write("seeds.txt", f"{title}\n\nrail: train, fare\nbread, butter\n"))
