"""How often "a is to b as c is to ?" is answered exactly, out of the whole vocabulary."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from sparsewords._core.display import Record
from sparsewords._core.matrices import Array, Ints
from sparsewords.evaluation.readers import match, read_questions
from sparsewords.io.streams import PathLike
from sparsewords.vectors.search import analogy_scores, check_method
from sparsewords.vectors.wordvectors import WordVectors

COSINES_HELD = 1 << 25  # This limits the memory, however large the vocabulary is.


@dataclass(frozen=True)
class AnalogyScore(Record):
    correct: int
    used: int  # Only the questions whose four words are all known are used.
    total: int
    sections: dict[str, "AnalogyScore"] = field(default_factory=dict)

    @property
    def accuracy(self) -> float | None:
        return self.correct / self.used if self.used else None

    @property
    def syntactic(self) -> "AnalogyScore":
        """The sections whose names start with "gram", as in Mikolov et al.'s questions."""
        return _combine({name: score for name, score in self.sections.items() if name.lower().startswith("gram")})

    @property
    def semantic(self) -> "AnalogyScore":
        """The other named sections."""
        named = {name: score for name, score in self.sections.items() if name and not name.lower().startswith("gram")}
        return _combine(named)


def _combine(sections: dict[str, AnalogyScore]) -> AnalogyScore:
    scores = sections.values()
    correct = sum(score.correct for score in scores)
    return AnalogyScore(correct, sum(score.used for score in scores), sum(score.total for score in scores), sections)


def _batches(questions: Sequence[Sequence[int]], most_words: int) -> Iterator[Ints]:
    """Split the questions into consecutive batches, each with at most `most_words` distinct given words."""
    start = 0
    words = set[int]()
    for end, question in enumerate(questions):
        if len(words) + 3 > most_words:
            yield np.array(questions[start:end])
            start = end
            words = set()
        words.update(question[:3])
    if start < len(questions):
        yield np.array(questions[start:])


def _hits(vectors: WordVectors, questions: Ints, first_case: Ints, method: str) -> Array:
    asked, slots = np.unique(questions[:, :3], return_inverse=True)
    cosines = vectors.rows.cosines(vectors.rows.take(asked))
    cases: defaultdict[int, list[int]] = defaultdict(list)
    for row in np.flatnonzero(np.isin(first_case, asked)).tolist():
        cases[int(first_case[row])].append(row)
    hits = np.zeros(len(questions), bool)
    for number, ((a, b, c), question) in enumerate(zip(slots.reshape(-1, 3).tolist(), questions.tolist(), strict=True)):
        scores = analogy_scores(cosines[a], cosines[b], cosines[c], method)
        scores[[row for word in question[:3] for row in cases[word]]] = -np.inf
        answer = scores.argmax()
        hits[number] = first_case[answer] == question[3] and scores[answer] > -np.inf
    return hits


def evaluate_analogy(
    vectors: WordVectors, path: PathLike, *, method: str = "3cosmul", encoding: str | None = None
) -> AnalogyScore:
    """Have `vectors` answer the questions in the file at `path`, by the `method` 3cosmul or 3cosadd.

    Questions with an unknown word are left out and counted. The file's `encoding` is detected by default.
    """
    method = check_method(method)
    questions = read_questions(path, encoding)
    vocabulary = vectors.vocabulary
    rows = match(vocabulary, path, [question.words for question in questions])
    first_case = np.array([vocabulary.find_plain(word) for word in vocabulary.words])
    batches = _batches([known for known in rows if known], max(16, COSINES_HELD // max(len(vectors), vectors.dim)))
    hits = (bool(hit) for batch in batches for hit in _hits(vectors, batch, first_case, method))
    tallies: defaultdict[str, list[int]] = defaultdict(lambda: [0, 0, 0])
    for question, known in zip(questions, rows, strict=True):
        tally = tallies[question.section]
        tally[0] += bool(known) and next(hits)
        tally[1] += bool(known)
        tally[2] += 1
    return _combine({name: AnalogyScore(correct, used, total) for name, (correct, used, total) in tallies.items()})
