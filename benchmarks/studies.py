"""The time and memory of whole commands on collections, and how the tests behave on their real shares.

For the simulation, labels are dealt at random among the clusters, so every finding is false. Coverage draws clusters
with replacement, so the true mean is that of the whole collection.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from timing import report, sparsewords

import sparsewords as sw
from sparsewords.themes.comparisons import LEVEL
from sparsewords.themes.statistics import Sample, q_values

RUNS = 200
SHUFFLES = 9999


def findings(shares, groups, clusters, lengths):
    sample = Sample(shares, groups, clusters, lengths)
    return q_values(sample.p_values(sample.between_groups, SHUFFLES)) < LEVEL


def unequal_lengths(passages):
    """Documents of passages drawn at random, of which one group's are a quarter as long."""
    random = np.random.default_rng(0)
    lengths = np.repeat([40, 10], [100, 20])
    groups = (lengths == 10).astype(int)
    false = []
    for _ in range(RUNS):
        shares = np.array([random.choice(passages, length).mean(axis=0) for length in lengths])
        false.append(findings(shares, groups, np.arange(len(lengths)), lengths).any())
    report("false findings when one group is shorter", runs=np.mean(false))


def simulate(shares, clusters, lengths):
    random = np.random.default_rng(0)
    count = clusters.max() + 1
    dealt = [random.permutation(count)[clusters] % 2 for _ in range(RUNS)]
    report("false findings", runs=np.mean([findings(shares, groups, clusters, lengths).any() for groups in dealt]))
    documents = np.arange(len(shares))
    report(
        "ignoring the clusters", runs=np.mean([findings(shares, groups, documents, lengths).any() for groups in dealt])
    )
    for factor in (2, 3):
        found = []
        for run, groups in enumerate(dealt):
            theme = run % shares.shape[1]
            planted = shares.copy()
            planted[groups == 1, theme] *= factor
            found.append(findings(planted, groups, clusters, lengths)[theme])
        report(f"a share multiplied by {factor}", found=np.mean(found))
    means = pd.DataFrame(shares).groupby(clusters).mean().to_numpy()
    truth = means.mean(axis=0)
    for size in (5, 10, 20):
        covered = []
        for _ in range(RUNS):
            units = np.arange(2 * size)
            low, high = Sample(random.choice(means, 2 * size), units % 2, units, np.ones(2 * size)).intervals()
            covered.append((low <= truth) & (truth <= high))
        by_theme = np.mean(covered, axis=(0, 1))
        report(f"intervals from {size} clusters", covered=by_theme.mean(), worst_theme=by_theme.min())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("collections", type=Path, nargs="+")
    parser.add_argument("--cluster", help="simulate on the first collection, with this column as its clusters")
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
            study = sw.load_study(studies[0])
            table = pd.DataFrame(study.table())
            shares = table.filter(like="theme_").to_numpy(copy=True)
            simulate(shares, table[args.cluster].factorize()[0], table["words"].to_numpy())
            unequal_lengths(pd.DataFrame(study.table(per="passage")).filter(like="theme_").to_numpy())


if __name__ == "__main__":
    main()
