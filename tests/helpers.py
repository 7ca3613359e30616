"""Corpora with planted structure, and small conveniences."""

import base64
import contextlib
import csv
import gzip
import io
import json
import re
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


def speeches(documents=120, seed=0):
    """Rows whose texts have ten paragraphs, each of one topic, with these facts planted.

    Whigs speak three times as much of topic a. Topic b grows with the year. "Energy" belongs to topic c before 1930,
    and to topic d from then on. "Social security" is a phrase of topic e.
    """
    random = np.random.default_rng(seed)
    rows = []
    for number in range(documents):
        year, author = 1900 + 60 * number // documents, number % 20
        odds = np.ones(TOPICS)
        odds[:2] = (1.5 if author % 2 else 0.5), (year - 1895) / 35
        paragraphs = []
        for topic in random.choice(TOPICS, 10, p=odds / odds.sum()):
            words = [topic_word(topic, n) if n < TOPIC_WORDS else "the" for n in random.integers(35, size=25)]
            words[5] = "energy" if topic == (2 if year < 1930 else 3) else words[5]
            paragraphs.append(" ".join(words) + (" Social Security." if topic == 4 else "."))
        party = "Whig" if author % 2 else "Tory"
        rows.append({"year": year, "party": party, "author": f"author {author}", "text": "\n".join(paragraphs)})
    return rows


def as_csv(rows):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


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


DESK = {
    "card": ["card", "plastic", "arrived", "delivery", "courier"],
    "refund": ["refund", "money", "charged", "twice", "reimburse"],
    "transfer": ["transfer", "payment", "pending", "account", "abroad"],
}
FILLERS = ["please", "help", "my", "the", "is", "why", "today", "again", "hello", "thanks", "still", "about"]


def desk(rows=300, seed=0, multi_label=False):
    """Texts in real words. Each has two words for each of its labels, of which there are up to two if `multi_label`."""
    random = np.random.default_rng(seed)
    texts, labels = [], []
    for _ in range(rows):
        own = sorted(random.choice(list(DESK), random.integers(3) if multi_label else 1, replace=False).tolist())
        words = [word for label in own for word in random.choice(DESK[label], 2, replace=False)]
        texts.append(" ".join(random.permutation([*words, *random.choice(FILLERS, 3)])))
        labels.append(own if multi_label else own[0])
    return texts, labels


CHINESE = {
    "体育": ["足球", "比赛", "球员", "教练", "冠军"],
    "财经": ["股票", "银行", "基金", "投资", "市场"],
    "教育": ["学生", "考试", "老师", "大学", "课程"],
}


def chinese(rows=300, seed=0):
    """Titles with no spaces, each with three words of its label."""
    random = np.random.default_rng(seed)
    labels = random.choice(list(CHINESE), rows).tolist()
    return [
        "今天的{}和{}，还有{}。".format(*random.choice(CHINESE[label], 3, replace=False)) for label in labels
    ], labels


SUBJECTS = {
    "delivery": "parcel courier tracking delivery doorstep package",
    "refund": "refund money charged twice reimburse invoice",
    "login": "password login locked reset username code",
    "battery": "battery charger drains overheats cable plug",
    "privacy": "privacy delete personal consent tracker cookies",
    "voucher": "voucher coupon discount promotion expired gift",
}


def sheet(rows=400, seed=0, subjects=tuple(SUBJECTS)[:4], odds=None):
    """Short tickets in real words, each with three words of its subject."""
    random = np.random.default_rng(seed)
    frames = (
        "Why is my {} not {} with the {}?",
        "I need to know about the {} and {} for a {}",
        "Hello, {} {} is {} again",
    )
    return [
        {
            "id": f"{number:04}",
            "channel": ["mail", "chat"][number % 2],
            "message": random.choice(frames).format(*random.choice(SUBJECTS[subject].split(), 3, replace=False)),
            "subject": subject,
        }
        for number, subject in enumerate(random.choice(subjects, rows, p=odds).tolist())
    ]


AWKWARD = [
    "</script><script>window.hacked=1</script>",
    "<script>",
    "<img src=x onerror=window.hacked=1>",
    "[bold]",
    "__proto__",
    "a&b=#%",
    "<!--",
]


def page_data(path):
    """All that a report holds, unpacked."""
    data = json.loads(re.search(r'"application/json">(.*?)</script>', Path(path).read_text())[1])
    return data | (json.loads(gzip.decompress(base64.b64decode(data.pop("packed")))) if "packed" in data else {})
