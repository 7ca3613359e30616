"""The training loop alone: its share of this machine's sgemm rate, and how it scales with threads.

usage: kernel.py CORPUS
"""

import sys
import time

import numpy as np
from threadpoolctl import threadpool_limits
from timing import seconds

import sparsewords as sw
from sparsewords._core.machine import cores
from sparsewords.training.word2vec.model import keep_probabilities

DIM, NEGATIVES, SAMPLE = 300, 10, 1e-4


def sgemm_rate(threads):
    matrix = np.ones((2000, 2000), np.float32)
    with threadpool_limits(threads):
        return 2000**3 / seconds(lambda: matrix @ matrix, 4)


def multiply_add_rate(threads, **options):
    """Counting, for each kept word, three products with each of its 1 + NEGATIVES target rows."""
    reports, began = [], time.perf_counter()
    vectors = sw.train(
        sys.argv[1],
        preset="fast",
        dim=DIM,
        negative=NEGATIVES,
        sample=SAMPLE,
        min_count=10,
        epochs=1,
        threads=threads,
        callback=lambda progress: reports.append((progress, time.perf_counter())),
        **options,
    )
    kept = (keep_probabilities(vectors.counts, SAMPLE) * vectors.counts).sum() / vectors.metadata["training"]["tokens"]
    reading = next(at for progress, at in reports if progress.stage != "reading") - began
    speed = reports[-1][0].words_per_second
    return speed, speed * kept * 3 * (1 + NEGATIVES) * DIM, reading


for name, threads, options in (("sparse", 1, {}), ("sparse", cores(), {}), ("dense", cores(), {"sparsity": 0})):
    speed, rate, reading = multiply_add_rate(threads, **options)
    peak = sgemm_rate(threads)
    print(
        f"{name}, {threads} threads: {speed / 1e6:.2f}M words/s, "
        f"{rate / peak:.0%} of sgemm's {peak / 1e9:.0f}G/s; reading {reading:.1f} s"
    )
