"""One row of the paper's table: every score of one set of vectors."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from sparsewords.evaluation import standard
from sparsewords.evaluation.analogy import AnalogyScore, evaluate_analogy
from sparsewords.evaluation.intrusion import evaluate_intrusion
from sparsewords.evaluation.readers import read_pairs, read_questions
from sparsewords.evaluation.similarity import evaluate_similarity
from sparsewords.vectors.wordvectors import WordVectors


class Suite(NamedTuple):
    analogies: Mapping[str, Path]
    similarities: Mapping[str, Path]
    encoding: str | None = None


def choose_suite(
    analogies: Sequence[Path] = (), similarities: Sequence[Path] = (), encoding: str | None = None
) -> Suite:
    """The named files, read once now so that a bad one fails early; with none, the paper's four."""
    if not analogies and not similarities:
        return Suite(
            {name: standard.locate(benchmark) for name, benchmark in standard.ANALOGIES.items()},
            {name: standard.locate(benchmark) for name, benchmark in standard.SIMILARITIES.items()},
        )
    for path in analogies:
        read_questions(path, encoding)
    for path in similarities:
        read_pairs(path, encoding)
    stems = [path.stem for path in (*analogies, *similarities)]
    names = {path: path.stem if stems.count(path.stem) == 1 else str(path) for path in (*analogies, *similarities)}
    return Suite({names[path]: path for path in analogies}, {names[path]: path for path in similarities}, encoding)


def _figures(score: AnalogyScore) -> dict[str, Any]:
    return {"accuracy": score.accuracy, "used": score.used, "total": score.total}


def _analogy_figures(score: AnalogyScore) -> dict[str, Any]:
    sections = {name: _figures(section) for name, section in score.sections.items() if name}
    return {
        **_figures(score),
        "semantic": _figures(score.semantic),
        "syntactic": _figures(score.syntactic),
        "sections": sections,
    }


def scorecard(vectors: WordVectors, suite: Suite, judge: WordVectors | None = None) -> dict[str, Any]:
    """Plain data, ready for JSON. The average is over 3CosMul and the similarities, and is None if any of them is."""
    analogies = {
        name: {
            **_analogy_figures(evaluate_analogy(vectors, path, encoding=suite.encoding)),
            "3cosadd": _analogy_figures(evaluate_analogy(vectors, path, method="3cosadd", encoding=suite.encoding)),
        }
        for name, path in suite.analogies.items()
    }
    similarities = {
        name: asdict(evaluate_similarity(vectors, path, encoding=suite.encoding))
        for name, path in suite.similarities.items()
    }
    scores = [score["accuracy"] for score in analogies.values()]
    scores += [score["spearman"] for score in similarities.values()]
    return {
        "words": len(vectors),
        "dim": vectors.dim,
        "sparsity": vectors.sparsity,
        "token_sparsity": vectors.token_sparsity,
        "analogy": analogies,
        "similarity": similarities,
        "average": None if None in scores else sum(scores) / len(scores),
        "intrusion": asdict(evaluate_intrusion(vectors, judge=judge)),
    }
