"""The gap between Sparse CBOW and CBOW on corpora of several sizes, and under other readings of Sun et al. (2016).

It can be stopped, continued, and run in several processes at once.
"""

import argparse
import functools
import os
from contextlib import ExitStack
from pathlib import Path
from unittest import mock

import numpy as np
from cache import made, markdown, results, run_missing
from sun2016_models import CBOW, SPARSE

import sparsewords as sw
from sparsewords._core.options import varied
from sparsewords.evaluation.scorecard import choose_suite
from sparsewords.io.outputs import atomic_file
from sparsewords.training.options import PRESETS
from sparsewords.training.word2vec.run import Run

SIZES = {"4m": 5, "17m": 10, "64m": 20}  # Each has its minimum count.
SMALL_TOKENS = 4_000_000
# Each reading has its changes to the recipe, and to the options of train.
READINGS = {
    "as-printed": ({}, {}),
    "falling-eta": ({}, {}),
    "larger-eta": ({"eta": 0.2}, {}),
    "undivided": ({"divide": False}, {}),
    "undivided-falling-eta": ({"divide": False}, {}),
    "whole-windows": ({"shrink": False}, {}),
    "less-subsampling": ({}, {"sample": 1e-3}),
}
MODELS = ("cbow", *READINGS)


def cut_small(data, path):
    with (data / "wiki-17m.txt").open("rb") as source, atomic_file(path) as small:
        tokens = 0
        while tokens < SMALL_TOKENS and (line := source.readline()):
            small.write(line)
            tokens += len(line.split())


def falling_eta(rule_at):
    """Each gradient joins the sum at a rate that falls as α does."""
    return lambda run, step: (rule := rule_at(run, step))._replace(
        target_rate=rule.target_rate * run.rates.remaining(step)
    )


def score(args, size, name):
    corpus = args.data / f"wiki-{size}.txt"
    if size == "4m":
        corpus = made(args.out / corpus.name, functools.partial(cut_small, args.data))
    changes, options = READINGS.get(name, ({}, CBOW))
    with ExitStack() as stack:
        stack.enter_context(mock.patch.dict(PRESETS["paper"], cbow=varied(PRESETS["paper"]["cbow"], **changes)))
        if name.endswith("falling-eta"):
            stack.enter_context(mock.patch.object(Run, "rule_at", falling_eta(Run.rule_at)))
        vectors = sw.train(corpus, min_count=SIZES[size], threads=args.threads, **SPARSE | options)
    suite = choose_suite()
    scores = {"analogy": sw.evaluate_analogy(vectors, suite.analogies["analogy"]).accuracy}
    scores |= {key: sw.evaluate_similarity(vectors, path).spearman for key, path in suite.similarities.items()}
    return scores | {"average": float(np.mean(list(scores.values())))}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder laid out as docs/results.md describes")
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--models", nargs="*", choices=MODELS, default=["cbow", "as-printed"])
    parser.add_argument("--threads", type=int)
    parser.add_argument("--out", type=Path, default=Path("results/sun2016-gap"))
    args = parser.parse_args()
    os.environ["SPARSEWORDS_DATA"] = str(args.data)
    jobs = {f"{size}.{name}": functools.partial(score, args, size, name) for size in args.sizes for name in args.models}
    run_missing(args.out, jobs)
    found = results(args.out, (f"{size}.{name}" for size in SIZES for name in MODELS))
    rows = [[name, *(f"{100 * value:.1f}" for value in scores.values())] for name, scores in found.items()]
    print(markdown(["", "Analogy", "WS-353", "SimLex", "RW", "Average"], rows))


if __name__ == "__main__":
    main()
