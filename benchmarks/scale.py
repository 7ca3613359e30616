"""One epoch of `turbo` on growing corpora with one vocabulary; and a vocabulary of 400,000 words.

The largest corpus is the middle one ten times over. The smallest gets a list of the vocabulary added, so that every
word reaches the minimum count there too.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from timing import report, sparsewords, warm_up

import sparsewords as sw

MIN_COUNT, REPEATS = 20, 10
ZIPF_WORDS, ZIPF_TOKENS = 400_000, 20_000_000


def one_epoch(row, files, min_count, model, threads):
    flags = "--min-count", min_count, "--epochs", 1, "--threads", threads, "--quiet"
    cost, vectors = sparsewords("train", *files, "-o", model, "--preset", "turbo", *flags), sw.load(model)
    tokens = vectors.metadata["training"]["tokens"]
    report(row, tokens=tokens, words=len(vectors), **cost._asdict(), seconds_per_million=1e6 * cost.seconds / tokens)


def write_zipf(path, words):
    """The word of rank r has a chance of 1 / r, and five occurrences besides."""
    random, chances = np.random.default_rng(0), 1 / np.arange(1, len(words) + 1)
    drawn = random.choice(len(words), ZIPF_TOKENS - 5 * len(words), p=chances / chances.sum())
    tokens = np.array(words, object)[random.permutation(np.append(drawn, np.arange(len(words)).repeat(5)))]
    with path.open("w") as file:
        file.writelines(" ".join(line) + "\n" for line in tokens.reshape(-1, 50))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("small", type=Path, help="a part of the next")
    parser.add_argument("middle", type=Path, help="with 400,000 or more distinct words")
    parser.add_argument("--parts", nargs="+", choices=("tokens", "words"), default=("tokens", "words"))
    parser.add_argument("--threads", type=int, default=2)
    args = parser.parse_args()
    counts = sw.count_words(args.middle)
    with tempfile.TemporaryDirectory() as name:
        warm_up(folder := Path(name))
        model, extra = folder / "model.safetensors", folder / "extra.txt"
        if "tokens" in args.parts:
            extra.write_text(MIN_COUNT * (" ".join(word for word, n in counts.items() if n >= MIN_COUNT) + "\n"))
            one_epoch("small", [args.small, extra], MIN_COUNT, model, args.threads)
            one_epoch("middle", [args.middle], MIN_COUNT, model, args.threads)
            one_epoch("large", [args.middle] * REPEATS, MIN_COUNT * REPEATS, model, args.threads)
        if "words" in args.parts:
            write_zipf(extra, [word for word, _ in counts.most_common(ZIPF_WORDS)])
            one_epoch("zipf", [extra], 5, model, args.threads)
            report("evaluate", **sparsewords("evaluate", model, stderr=subprocess.DEVNULL)._asdict())
            cost = sparsewords("report", model, "-o", page := folder / "report.html", stderr=subprocess.DEVNULL)
            report("report", **cost._asdict(), page_mb=page.stat().st_size / 1e6)


if __name__ == "__main__":
    main()
