"""The time and memory of whole commands on collections, and how the tests behave on their real texts.

In the simulations, columns are dealt at random, so every finding is false.
"""

import argparse
import subprocess
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from timing import report, sparsewords

import sparsewords as sw
from sparsewords.text.metadata import Metadata
from sparsewords.themes.comparisons import mean_intervals
from sparsewords.themes.effects import LEVEL
from sparsewords.themes.regression import Regression, indicators

RUNS = 200
USAGE_RUNS = 40


def dealt(study, cells):
    """The study with one more column, "dealt". The shares that it has worked out are kept."""
    metadata = Metadata(study.metadata.cells | {"dealt": list(map(str, cells))}, study.metadata.sources)
    return sw.Study(study.theme_set, metadata, study.record)


def simulate(study, name, draw, **options):
    runs = [dealt(study, draw()).compare("dealt", **options) for _ in range(RUNS)]
    found = np.mean([min(result.q for result in results) < LEVEL for results in runs])
    effects = np.mean(
        [result.effect_interval[0] <= 0 <= result.effect_interval[1] for results in runs for result in results]
    )
    report(name, false_findings=found, effects_covered=effects)


def coverage(shares, size):
    """Units are drawn with replacement, so the true mean is that of all."""
    random = np.random.default_rng(0)
    units = np.arange(2 * size)
    covered = []
    for _ in range(RUNS):
        drawn = random.choice(shares, len(units))
        fit = Regression(drawn, indicators(units % 2), np.zeros((len(units), 0)), np.ones(len(units)), units)
        _, low, high = mean_intervals(fit, np.array([size, size]), shares[:0])
        covered.append((low <= shares.mean(axis=0)) & (shares.mean(axis=0) <= high))
    by_theme = np.mean(covered, axis=(0, 1))
    report(f"means of {size} clusters", covered=by_theme.mean(), worst_theme=by_theme.min())


def simulations(study, column):
    random = np.random.default_rng(0)
    clusters = pd.factorize(pd.Series(study.table()[column]))[0]
    count = clusters.max() + 1

    def groups(*sizes):
        names = np.repeat([*"abcdefgh"[: len(sizes)], ""], [*sizes, count - sum(sizes)])
        return lambda: random.permutation(names)[clusters]

    halves = groups(count // 2, count // 2)
    simulate(study, "two halves", halves)
    simulate(study, "the same, with cluster none", halves, cluster="none")
    simulate(study, "5 against 5", groups(5, 5))
    simulate(study, "10 against 10", groups(10, 10))
    simulate(study, "5 against 15", groups(5, 15))
    simulate(study, "six groups of 4", groups(*[4] * 6))
    simulate(study, "a scale from 1 to 7", lambda: random.integers(1, 8, count)[clusters])
    for size in (3, 5, 10, 20):
        coverage(pd.DataFrame(study.theme_set.tested_shares).groupby(clusters).mean().to_numpy(), size)
    runs = (dealt(study, halves()).usage(by="dealt", topn=1500) for _ in range(USAGE_RUNS))
    report("usage", false_findings=np.mean([any(change.q < LEVEL for change in changes) for changes in runs]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("collections", type=Path, nargs="+")
    parser.add_argument("--cluster", help="simulate on the first collection, with this column as its clusters")
    parser.add_argument("--by", default="party", help="with --cluster, time a comparison by this column")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        studies = [Path(folder, f"{number}.safetensors") for number in range(len(args.collections))]
        for collection, study in zip(args.collections, studies, strict=True):
            cost = sparsewords("themes", "find", collection, "-o", study, "--themes", 100, "--quiet")
            words = int(sw.load_study(study).table()["words"].sum())
            report(f"find {collection.name}", words=words, **cost._asdict(), file_mb=study.stat().st_size / 1e6)
            page = study.with_suffix(".html")
            cost = sparsewords("report", study, "-o", page, stderr=subprocess.DEVNULL)
            report(f"report {collection.name}", **cost._asdict(), file_mb=page.stat().st_size / 1e6)
        if args.cluster:
            cost = sparsewords("themes", "compare", studies[0], "--by", args.by, stderr=subprocess.DEVNULL)
            report("compare", **cost._asdict())
            warnings.simplefilter("ignore", sw.SparsewordsWarning)
            simulations(sw.load_study(studies[0]), args.cluster)


if __name__ == "__main__":
    main()
