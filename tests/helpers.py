"""Corpora with planted structure, and small conveniences."""

import contextlib
import json
import warnings
from pathlib import Path

import numpy as np

import sparsewords as sw

DATA = Path(__file__).parent / "data"
CASES = DATA / "cases"
EXPECTED = json.loads((CASES / "expected.json").read_text())
TOPICS, TOPIC_WORDS = 8, 25


def topic_word(topic, number):
    return f"{'abcdefgh'[topic] * 2}{number}"


def topic_lines(lines=3000, seed=0):
    """Each line draws on one topic's words, and on five words that all topics share."""
    random = np.random.default_rng(seed)
    for topic in random.integers(TOPICS, size=lines):
        draws = random.integers(TOPIC_WORDS + 5, size=random.integers(6, 18))
        yield " ".join(topic_word(topic, n) if n < TOPIC_WORDS else f"the{n}" for n in draws)


def topic_purity(vectors):
    """How many of each topic word's five neighbours share its topic."""
    words = [word for word in vectors.words if not word.startswith("the")]
    return np.mean([other[:2] == word[:2] for word in words for other, _ in vectors.most_similar(word, topn=5)])


def dense(vectors):
    return np.array([vectors[word] for word in vectors.words])


@contextlib.contextmanager
def recorded_warnings():
    """Yields a list that holds the messages once the block has ended."""
    messages = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", sw.SparsewordsWarning)
        yield messages
    messages.extend(str(warning.message) for warning in caught)


def train(corpus, **options):
    """Train on a test corpus, which is always too small to pass without a warning."""
    with recorded_warnings():
        return sw.train(corpus, **{"dim": 40, "epochs": 5, "min_count": 1, "sample": 0, "threads": 1} | options)


def tickets(rows=600, seed=0):
    """Two words of a text come from its label's topic, and ten from topics that mean nothing. Sorted by label."""
    random, names = np.random.default_rng(seed), ["billing", "account", "shipping"]
    labels = np.sort(random.integers(3, size=rows))
    topics = [random.permutation([label, label, *random.integers(3, TOPICS, size=10)]) for label in labels]
    texts = [" ".join(topic_word(topic, random.integers(20)) for topic in text) for text in topics]
    return texts, [names[label] for label in labels]
