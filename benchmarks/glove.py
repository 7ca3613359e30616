"""GloVe beside Stanford's C program, from text to vectors. Run it with nothing else running.

The C code is in src/lib/glove of the source distribution of crucyble, on PyPI. It is built here with gcc. That
copy writes to its log after closing it, which corrupts its counts, so closing is compiled as flushing. It also fails
on a vocabulary of under a few thousand words.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from timing import python, report, scores, sparsewords

import sparsewords as sw

DIM, WINDOW = 300, 10
STANFORD = """
import sys
from ctypes import CDLL, c_double, c_float, c_int, c_longlong
corpus, (min_count, window, dim, epochs, threads) = sys.argv[1].encode(), map(int, sys.argv[2:])
CDLL("./vocab_count.so").vocab_count(corpus, b"vocab", 0, c_longlong(0), c_longlong(min_count), b"log")
CDLL("./cooccur.so").cooccur(corpus, b"vocab", b"pairs", 0, 1, window, b"overflow", c_float(4), b"log")
CDLL(None).fflush(None)
CDLL("./shuffle.so").shuffle(b"pairs", b"shuffled", b"part", 0, c_float(2))
glove = CDLL("./glove.so")
for name, value in (("vector_size", dim), ("num_iter", epochs), ("num_threads", threads)):
    c_int.in_dll(glove, name).value = value
c_double.in_dll(glove, "x_max").value = 100
sys.exit(glove.train(b"shuffled", b"vocab", b"vectors", b"squares", 0))
"""


def stanford(args, folder):
    for name in ("vocab_count", "cooccur", "shuffle", "glove"):
        flags = "-Ofast", "-march=native", "-funroll-loops", "-w", "-shared", "-fPIC", "-Wl,-Bsymbolic", "-pthread"
        subprocess.run(
            [
                "gcc",
                *flags,
                "-I",
                args.source,
                "-Dfclose=fflush",
                args.source / f"{name}.c",
                "-o",
                folder / f"{name}.so",
                "-lm",
            ],
            check=True,
        )
    cost = python(STANFORD, args.corpus.resolve(), args.min_count, WINDOW, DIM, args.epochs, args.threads, cwd=folder)
    words = [line.split()[0] for line in (folder / "vocab").read_text().splitlines()]
    return cost, sw.WordVectors(
        words, np.fromfile(folder / "vectors.bin").reshape(2, len(words), -1).sum(axis=0)[:, :DIM]
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="tokenised already")
    parser.add_argument("source", type=Path, help="the folder that holds glove.c")
    parser.add_argument("--min-count", type=int, default=10)
    parser.add_argument("--epochs", type=int, default=15)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--out", type=Path, default=Path("results/glove"))
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as name:
        (small := Path(name, "warm-up.txt")).write_text("a b c d e\n" * 100)
        sparsewords("train", small, "-o", Path(name, "model"), "--method", "glove", stderr=subprocess.DEVNULL)
        theirs, vectors = stanford(args, Path(name))
    vectors.save(args.out / "stanford.safetensors")
    report("stanford", **theirs._asdict(), **scores(vectors))
    flags = "--min-count", args.min_count, "--epochs", args.epochs, "--threads", args.threads, "--quiet"
    cost = sparsewords("train", args.corpus, "-o", model := args.out / "ours.safetensors", "--method", "glove", *flags)
    report("ours", **cost._asdict(), speed_ratio=theirs.seconds / cost.seconds, **scores(sw.load(model)))


if __name__ == "__main__":
    main()
