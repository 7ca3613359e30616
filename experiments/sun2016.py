"""The tables and the figure of Sun et al. (2016). It can be stopped, continued, and run in several processes at once.

It needs the [plot] extra. If the data folder has glove-300d.bin, that judges word intrusion.
"""

import argparse
import functools
import os
from pathlib import Path

import numpy as np
from cache import markdown, remember_settings, results, run_missing, write_tables
from sun2016_models import DIMS, L1_FACTORS, MODELS, SPARSITIES, model

import sparsewords as sw
from sparsewords import plot
from sparsewords.evaluation.scorecard import choose_suite

TITLES = {
    "glove": "GloVe",
    "cbow": "CBOW",
    "skipgram": "skip-gram",
    "ppmi-40000": "PPMI, limited",
    "ppmi": "PPMI",
    "nnse": "NNSE (PPMI)",
    "sc-300": "SC (CBOW)",
    "sc-3000": "SC (CBOW), overcomplete",
    "sparse-cbow": "Sparse CBOW",
    "control": "Sparse CBOW, λ = 0",
    "sparse-skipgram": "sparse skip-gram",
    "rotation": "rotation (CBOW)",
    "sc-300-ball": "SC without τ",
    "sc-3000-ball": "SC without τ, overcomplete",
    "sparsify-default": "default `sparsify` (CBOW)",
    "default": "the default `train`",
}
SCORES = ("semantic", "syntactic", "analogy", "ws353", "simlex", "rw", "average")
PUBLISHED = {  # in the order of SCORES
    "glove": (79.31, 61.48, 69.57, 59.18, 32.35, 34.13, 48.81),
    "cbow": (79.38, 68.80, 73.60, 67.21, 38.82, 45.19, 56.21),
    "skipgram": (77.79, 67.32, 72.09, 70.74, 36.07, 45.55, 56.11),
    "ppmi-40000": (74.02, 38.99, 53.02, 62.35, 24.10, 30.45, 42.48),
    "ppmi": (58.55, 31.19, 43.60, 58.99, 23.01, 27.98, 38.40),
    "nnse": (29.89, 27.68, 28.56, 68.61, 27.60, 41.82, 41.65),
    "sc-300": (28.99, 28.43, 28.68, 59.85, 30.44, 38.75, 39.43),
    "sc-3000": (74.71, 61.24, 67.35, 68.22, 39.12, 44.75, 54.61),
    "sparse-cbow": (73.24, 67.48, 70.10, 68.29, 44.47, 42.30, 56.29),
}
PUBLISHED_RATIO = {"glove": 1.07, "cbow": 1.09, "skipgram": 1.12, "nnse": 1.55, "sc-300": 1.24, "sparse-cbow": 1.39}


def score(args, name):
    vectors, suite, judge = model(args, name), choose_suite(), args.data / "glove-300d.bin"
    analogy = sw.evaluate_analogy(vectors, suite.analogies["analogy"])
    scores = {"analogy": analogy.accuracy}
    scores |= {key: sw.evaluate_similarity(vectors, path).spearman for key, path in suite.similarities.items()}
    scores["average"] = None if None in scores.values() else np.mean(list(scores.values()))
    scores |= {"semantic": analogy.semantic.accuracy, "syntactic": analogy.syntactic.accuracy}
    if name.startswith("l1-"):
        scores["set1"] = sw.evaluate_similarity(vectors, args.data / "words/wordsim353-set1.tab").spearman
        scores["l1"] = vectors.metadata["training"]["l1"]
    if name in TITLES and not name.startswith("ppmi"):
        found = sw.evaluate_intrusion(vectors, judge=sw.load(judge) if judge.exists() else None)
        scores |= {"ratio": found.dist_ratio, "median": found.dist_ratio_unit_median, "intrusion": found.accuracy}
        chosen = np.random.default_rng(0).choice(vectors.dim, 5, replace=False).tolist()
        scores["dimensions"] = [[word for word, _ in vectors.top_words(number, topn=5)] for number in chosen]
    return scores | {"dim": vectors.dim, "sparsity": vectors.sparsity}


def shown(value, factor=100, digits=1):
    return "–" if value is None else f"{factor * value:.{digits}f}"


def table_1(found):
    rows = []
    for name in filter(found.__contains__, TITLES):
        ours, theirs = found[name], [f" ({value:.2f})" for value in PUBLISHED.get(name, ())] or [""] * len(SCORES)
        cells = (shown(ours[key]) + published for key, published in zip(SCORES, theirs, strict=True))
        rows.append([TITLES[name], f"{ours['dim']:,}", f"{ours['sparsity']:.1%}", *cells])
    return markdown(["", "Dim", "Zeros", "Semantic", "Syntactic", "Analogy", "WS-353", "SimLex", "RW", "Average"], rows)


def table_2(found):
    rows = [
        [
            title,
            PUBLISHED_RATIO.get(name, ""),
            *(shown(found[name][key], 1, 2) for key in ("ratio", "median")),
            shown(found[name]["intrusion"], digits=0),
        ]
        for name, title in TITLES.items()
        if "ratio" in found.get(name, ())
    ]
    return markdown(["", "Published", "DistRatio", "Median on unit vectors", "Intruders found (%)"], rows)


def table_3(found):
    names = list(filter(found.__contains__, ("cbow", "sparse-cbow", "default")))
    columns = ([", ".join(words) for words in found[name]["dimensions"]] for name in names)
    return markdown([TITLES[name] for name in names], zip(*columns, strict=True))


def analogies_by_sparsity(found):
    names = ["sparse-cbow", *(f"sparsity-{sparsity}" for sparsity in SPARSITIES), "control", "cbow"]
    rows = [
        [TITLES.get(name, "Sparse CBOW"), f"{ours['sparsity']:.0%}", shown(ours["analogy"]), shown(ours["average"])]
        for name in names
        if (ours := found.get(name))
    ]
    return markdown(["", "Zeros", "Analogy", "Average"], rows)


def grid_search(found):
    grid = [found[name] for factor in L1_FACTORS if (name := f"l1-{factor}") in found]
    best = max((row for row in grid if row["sparsity"] >= 0.9), key=lambda row: row["set1"] or -1, default=None)
    rows = [
        [
            f"{row['l1']:.3g}" + " (chosen)" * (row is best),
            f"{row['sparsity']:.1%}",
            shown(row["set1"]),
            shown(row["average"]),
        ]
        for row in grid
    ]
    return markdown(["λ", "Zeros", "WS-353 set 1", "Average"], rows)


def figure_1(found):
    curves = {}
    for name in ("cbow", "sparse-cbow"):
        rows = filter(None, (found.get(name if dim == 300 else f"{name}-{dim}") for dim in DIMS))
        curves[TITLES[name]] = {row["dim"]: 100 * row["average"] for row in rows if row["average"] is not None}
    return curves


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder laid out as docs/results.md describes")
    parser.add_argument("--corpus", type=Path, help="default: wiki-17m.txt in the data folder")
    parser.add_argument("--min-count", type=int, default=10)
    parser.add_argument("--models", nargs="*", choices=MODELS, default=list(MODELS), help="none: only write the tables")
    parser.add_argument("--threads", type=int)
    parser.add_argument("--out", type=Path, default=Path("results/sun2016"))
    args = parser.parse_args()
    args.corpus, os.environ["SPARSEWORDS_DATA"] = args.corpus or args.data / "wiki-17m.txt", str(args.data)
    for path in (args.corpus, args.data / "words/wordsim353-set1.tab"):
        if not path.exists():
            parser.error(f"{path} is missing")
    choose_suite()  # a missing benchmark should not wait for the first model
    remember_settings(args.out, f"{args.corpus.resolve()} at --min-count {args.min_count}")
    run_missing(args.out, {name: functools.partial(score, args, name) for name in args.models})
    found = results(args.out, MODELS)
    curves = figure_1(found)
    plot.curves(curves, xlabel="dimensions", ylabel="average score").savefig(args.out / "figure-1.png")
    by_dim = [[name, *(shown(points.get(dim), 1) for dim in DIMS)] for name, points in curves.items()]
    tables = {
        "Table 1, with the published figures in brackets": table_1(found),
        "Table 2": table_2(found),
        "Table 3": table_3(found),
        "Figure 1": markdown(["Dimensions", *DIMS], by_dim),
        "Analogies against sparsity": analogies_by_sparsity(found),
        "The grid search": grid_search(found),
    }
    write_tables(args.out, tables)


if __name__ == "__main__":
    main()
