"""What each part of the recipe is worth, what sparsity costs, and how many dimensions recur under another seed.

The benchmarks are found as `sparsewords evaluate` finds them. The plot needs the [plot] extra.
"""

import argparse
import functools
from pathlib import Path
from unittest import mock

from cache import markdown, results, run_missing

import sparsewords as sw
from sparsewords._core.options import varied
from sparsewords.evaluation.scorecard import choose_suite, scorecard
from sparsewords.training import blending
from sparsewords.training.options import PRESETS

ABLATIONS = {
    "no spelling": {"SPELLING_BLEND": 0},
    "no spelling or context blend": {"SPELLING_BLEND": 0, "CONTEXT_BLEND": 0},
    "no position weights": {"position_rate": 0},
    "no offset or balance": {"offset": None, "balance": 0},
    "no weight decay": {"forgetting": 0},
}
SPARSITIES = (0, 0.5, 0.8, 0.9, 0.95, 0.98)
COLUMNS = ("average", "analogy", "ws353", "simlex", "rw", "intrusion", "top50")


def train_and_score(args, name, changes, **options):
    constants = {key: value for key, value in changes.items() if key.isupper()}
    recipe = varied(PRESETS["turbo"]["cbow"], **{key: value for key, value in changes.items() if key.islower()})
    with mock.patch.dict(PRESETS["turbo"], cbow=recipe), mock.patch.dict(vars(blending), constants):
        vectors = sw.train(
            args.corpus, preset="turbo", min_count=args.min_count, epochs=args.epochs, threads=args.threads, **options
        )
    vectors.save(args.out / f"{name}.safetensors")
    card = scorecard(vectors, choose_suite(), sw.load(args.judge))
    intrusion = {"intrusion": card["intrusion"]["accuracy"], "top50": card["intrusion"]["accuracy_top50"]}
    similarities = {name: score["spearman"] for name, score in card["similarity"].items()}
    return {"average": card["average"], "analogy": card["analogy"]["analogy"]["accuracy"], **similarities, **intrusion}


def plot(found, path):
    import matplotlib.pyplot as plt

    done = [sparsity for sparsity in SPARSITIES if f"sparsity {sparsity}" in found]
    figure, axes = plt.subplots(1, 2, figsize=(8, 2.8), layout="constrained")
    for axis, key, title in zip(
        axes, ("average", "intrusion"), ("Average of the four benchmarks", "Intruders found (%)"), strict=True
    ):
        axis.plot(
            [f"{sparsity:.0%}" for sparsity in done],
            [100 * found[f"sparsity {s}"][key] for s in done],
            "o-",
            color="#0b6e75",
        )
        axis.set(title=title, xlabel="zeros")
        axis.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--judge", required=True, help="vectors that judge word intrusion")
    parser.add_argument("--min-count", type=int, default=10)
    parser.add_argument("--epochs", type=int)
    parser.add_argument("--threads", type=int)
    parser.add_argument("--out", type=Path, default=Path("results/recipe"))
    args = parser.parse_args()
    rows = {f"sparsity {s}": ({}, {"sparsity": s}) for s in SPARSITIES} | {
        name: (c, {}) for name, c in ABLATIONS.items()
    }
    rows["another seed"] = {}, {"seed": 1}
    run_missing(
        args.out, {name: functools.partial(train_and_score, args, name, c, **o) for name, (c, o) in rows.items()}
    )
    found = results(args.out, rows)
    cells = [[name, *(f"{100 * scores[key]:.1f}" for key in COLUMNS)] for name, scores in found.items()]
    print(markdown(["", *COLUMNS], cells))
    plot(found, args.out / "sparsity.png")
    if len(found) == len(rows):
        models = [sw.load(args.out / f"{name}.safetensors") for name in ("sparsity 0.9", "another seed")]
        for threshold in (0.5, 0.7):
            print(
                f"{len(sw.compare(*models, threshold=threshold).recurring)} dimensions recur at a correlation "
                f"of {threshold}"
            )


if __name__ == "__main__":
    main()
