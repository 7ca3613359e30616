"""Neighbour queries beside gensim's on the same vectors held dense; and the time to answer a file of analogies.

usage: queries.py MODEL [QUESTIONS]
"""

import sys

import numpy as np
from timing import seconds

import sparsewords as sw

ours = sw.load(sys.argv[1])
theirs = ours.to_gensim()
samples = {
    "any word": np.random.default_rng(0).choice(ours.words, 500).tolist(),
    "the commonest words": ours.words[:500],
}
for name, words in samples.items():
    for word, found in zip(words, ours.most_similar_batch(words), strict=True):
        np.testing.assert_allclose(
            [score for _, score in found], [score for _, score in theirs.most_similar(word)], atol=1e-5
        )
    peer = seconds(lambda words=words: list(map(theirs.most_similar, words)), 2)
    single = seconds(lambda words=words: list(map(ours.most_similar, words)), 2)
    batched = seconds(lambda words=words: ours.most_similar_batch(words), 2)
    units = theirs.get_normed_vectors()
    product = seconds(lambda words=words, units=units: np.argpartition(theirs[words] @ units.T, -11), 2)
    print(
        f"{name}: gensim {1000 * peer / len(words):.2f} ms a word; single {peer / single:.1f}x as fast, batched "
        f"{peer / batched:.1f}x; batched against one dense matrix product {product / batched:.1f}x"
    )
if len(sys.argv) > 2:
    print(f"analogies: {seconds(lambda: sw.evaluate_analogy(ours, sys.argv[2])):.1f} s")
