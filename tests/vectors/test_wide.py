"""A matrix with as many columns as words is queried, scored and reported without being made dense."""

import tracemalloc

import numpy as np
from helpers import recorded_warnings
from scipy.sparse import csr_array

import sparsewords as sw

SIZE = 47_000
DENSE_BYTES = 4 * SIZE * SIZE


def test_nothing_makes_it_dense(write, tmp_path, monkeypatch):
    monkeypatch.setattr("sparsewords.report.vector_data.MAX_DIM", 100)
    monkeypatch.setattr("sparsewords.evaluation.intrusion.MAX_DIMENSIONS", 20)
    random = np.random.default_rng(0)
    places = np.arange(SIZE).repeat(20), random.integers(SIZE, size=20 * SIZE)
    matrix = csr_array((random.random(20 * SIZE) + 0.1, places), (SIZE, SIZE))
    vectors = sw.WordVectors([f"w{n}" for n in range(SIZE)], matrix, metadata={"training": {"method": "ppmi"}})
    tracemalloc.start()
    try:
        assert len(vectors.most_similar("w1")) == len(vectors.analogy("w1", "w2", "w3")) == 10
        assert vectors.dimensions([SIZE - 1])[0].name == f"near w{SIZE - 1}"
        assert vectors.explain("w1").nonzeros == np.count_nonzero(vectors["w1"])
        assert vectors.guess("w1x").any()
        assert vectors.embed(["w1 w2"]).shape == (1, SIZE)
        assert sw.evaluate_analogy(vectors, write("q", "w1 w2 w3 w4\n")).used == 1
        assert sw.evaluate_similarity(vectors, write("p", "w1 w2 1\nw1 w1 2\n")).spearman > 0.99
        assert sw.evaluate_intrusion(vectors).dist_ratio > 0
        query_peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.reset_peak()
        with recorded_warnings() as messages:
            sw.write_report(vectors, tmp_path / "report.html")
        report_peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert query_peak < DENSE_BYTES / 50
    # The report does more than any query, and peaks at about 185 MB, which is a 48th of the dense matrix.
    assert report_peak < DENSE_BYTES / 40
    assert messages == ["the report shows the first 100 of the 47,000 dimensions, and its cosines use only those"]
