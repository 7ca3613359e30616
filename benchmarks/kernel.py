"""The training loop alone: its share of this machine's sgemm rate and memory bandwidth, and how it scales with threads.

The arithmetic counted is that of Algorithm 1, three products with each target row, though the kernel does less. The
bytes counted are a read and a write of every row that is used, as if the caches held none.

usage: kernel.py CORPUS
"""

import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from threadpoolctl import threadpool_limits
from timing import report, seconds

import sparsewords as sw
from sparsewords._core.work import cores
from sparsewords._jit.simd import converts_halves, padded
from sparsewords.training.options import PRESETS

DIM, NEGATIVES, SAMPLE = 300, 10, 1e-4


def sgemm_rate(threads):
    matrix = np.ones((2000, 2000), np.float32)
    with threadpool_limits(threads):
        return 2000**3 / seconds(lambda: matrix @ matrix, 4)


def bandwidth(threads):
    """Bytes a second, read and written, as each thread goes straight through 400 MB."""
    parts = np.ones((threads, 10**8), np.float32)
    with ThreadPoolExecutor(threads) as pool:
        return 2 * parts.nbytes / seconds(lambda: list(pool.map(np.negative, parts, parts)), 4)


def measure(preset, threads):
    reports = []
    settings = {"dim": DIM, "negative": NEGATIVES, "sample": SAMPLE, "min_count": 10, "epochs": 2}
    vectors = sw.train(sys.argv[1], preset=preset, threads=threads, callback=reports.append, **settings)
    speed = [each for each in reports if each.stage == "training"][-1].words_per_second
    kept = speed * vectors.metadata["training"]["sampled_share"]
    recipe = PRESETS[preset]["cbow"].updating
    row_bytes = padded(DIM) * (2 if recipe.draws and converts_halves() else 4)
    word_bytes = 2 * row_bytes * (2 + NEGATIVES / recipe.group)
    arithmetic, memory = sgemm_rate(threads), bandwidth(threads)
    report(
        f"{preset}, {threads} threads",
        million_words_a_second=speed / 1e6,
        share_of_sgemm=kept * 3 * (1 + NEGATIVES) * DIM / arithmetic,
        sgemm_billions=arithmetic / 1e9,
        bytes_a_kept_word=word_bytes,
        share_of_bandwidth=kept * word_bytes / memory,
        bandwidth_gb=memory / 1e9,
    )


for count in (1, cores()):
    measure("turbo", count)
