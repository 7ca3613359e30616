"""Inputs on which a careless pattern would take quadratic time."""

import textwrap

import pytest
from helpers import recorded_warnings

import sparsewords as sw

SIZE = 60_000
WRAPPED = textwrap.fill("The miller rose early, and he opened the sluice before the sun was over the hill. " * 30)
FILES = {
    "wrapped.txt": f"{WRAPPED}\n\n" + "word " * SIZE,
    "backslashes.txt": "Done.\\n " + "\\" * SIZE,
    "numbered.txt": "1" + "\n" * SIZE,
    "tag.txt": "<a x=" + " " * SIZE,
    "gutenberg.txt": "* PROJECT GUTENBERG\n" + "Project Gutenberg x\n" * (SIZE // 5),
    "open.html": "<html>" + "<a " * (SIZE // 20),
    "wide.csv": "text" + "," * (SIZE // 5) + "\n",
    "nested.jsonl": '{"text": ' + "[" * 600 + '"mill"' + "]" * 600 + '}\n{"text": "lantern"}',
}


@pytest.mark.parametrize("name", FILES)
def test_the_last_word_is_reached(write, name):
    ending = {"wide.csv": "lantern", "nested.jsonl": ""}.get(name, " lantern")
    with recorded_warnings():
        assert sw.count_words(write(name, FILES[name] + ending))["lantern"] == 1
