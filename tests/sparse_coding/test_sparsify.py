import numpy as np
import pytest
from helpers import dense, recorded_warnings, topic_lines, topic_purity, train

import sparsewords as sw
from sparsewords._core.matrices import unit

METHODS = ["sc", "nnse", "rotate"]


@pytest.fixture(scope="module")
def source(corpus_file):
    return train(corpus_file, preset="word2vec")


def sparsify(vectors, **options):
    with recorded_warnings():
        return sw.sparsify(vectors, **{"sparsity": 0.8, "threads": 1} | options)


def cosines(vectors):
    units = unit(dense(vectors))
    return (units @ units.T)[np.triu_indices(len(units), 1)]


@pytest.mark.parametrize(
    "options", [*({"method": method} for method in METHODS), {"method": "sc", "dim": 400, "sparsity": 0.96}]
)
def test_codes_are_sparse_and_keep_the_topics(source, options, tmp_path):
    seen = []
    codes = sparsify(source, callback=seen.append, **options)
    assert codes.sparsity == pytest.approx(options.get("sparsity", 0.8), abs=0.005)
    assert (codes.words, codes.counts.tolist()) == (source.words, source.counts.tolist())
    assert topic_purity(codes) > 0.95
    told = codes.metadata["coding"]["cosine_correlation"]
    assert told == pytest.approx(np.corrcoef(cosines(source), cosines(codes))[0, 1], abs=1e-4)
    assert [progress.stage for progress in seen if progress.fraction == 1] == ["learning", "encoding"]

    codes.save(tmp_path / "codes")
    loaded = sw.load(tmp_path / "codes").edit(names={0: "first"})
    np.testing.assert_allclose(dense(loaded.encode(source, threads=1)), dense(codes), atol=1e-5)
    # One vector's products are rounded differently from a block's, and the solver may then stop a round apart.
    np.testing.assert_allclose(loaded.encode(source["aa1"]), codes["aa1"], atol=1e-3)
    decoded = dense(loaded.decode())
    assert (unit(decoded) * unit(source.matrix)).sum(axis=1).mean() > 0.9
    np.testing.assert_allclose(np.linalg.norm(decoded, axis=1), np.linalg.norm(source.matrix, axis=1), rtol=1e-4)
    np.testing.assert_allclose(loaded.decode(codes.matrix[:3]), decoded[:3], atol=1e-5)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("factor", [2.0**-70, 2.0**70])
def test_the_scale_of_the_input_does_not_matter(source, method, factor):
    scaled, options = sw.WordVectors(source.words, source.matrix * np.float32(factor)), {"method": method, "epochs": 5}
    np.testing.assert_array_equal(dense(sparsify(scaled, **options)), dense(sparsify(source, **options)))


def test_a_rotation_without_a_threshold_loses_nothing(source):
    rotated = sw.sparsify(source, method="rotate", sparsity=0)
    np.testing.assert_allclose(cosines(rotated), cosines(source), atol=1e-5)
    np.testing.assert_allclose(dense(rotated.decode()), source.matrix, atol=1e-4)
    assert np.abs(unit(dense(rotated))).sum() < 0.7 * np.abs(unit(source.matrix)).sum()


def test_binary_codes_are_the_support_of_non_negative_ones(source):
    binary, real = (sparsify(source, method="sc", **{flag: True}) for flag in ("binary", "nonnegative"))
    np.testing.assert_array_equal(dense(binary), dense(real) > 0)


@pytest.mark.parametrize("method", METHODS)
def test_only_nnse_is_non_negative(source, method):
    assert (sparsify(source, method=method, epochs=5).matrix.min() >= 0) == (method == "nnse")


def test_new_codes_get_the_models_edits(source, tmp_path):
    sparsify(source, epochs=5).edit(drop=[1]).edit(damp={2: 0.5}).save(tmp_path / "edited")
    edited = sw.load(tmp_path / "edited")
    np.testing.assert_allclose(dense(edited.encode(source, threads=1)), dense(edited), atol=1e-5)


def test_nnse_takes_ppmi(corpus_file):
    codes = sparsify(sw.train(corpus_file, method="ppmi"), dim=20)
    assert codes.dictionary.shape == (20, 205)
    assert topic_purity(codes) > 0.95


def test_a_dictionary_refuses_another_corpuss_ppmi():
    first, second = (train(list(topic_lines(400, seed)), method="ppmi", dim=30, epochs=None) for seed in (0, 1))
    codes = sparsify(first, dim=10, epochs=2)
    assert len(sparsify(first, dictionary=codes, sparsity=None, limit=20)) == 20
    for call in (lambda: codes.encode(second), lambda: sw.sparsify(second, dictionary=codes)):
        with pytest.raises(sw.InputError, match="other context words"):
            call()


def test_a_larger_l1_gives_more_zeros_and_too_large_a_one_is_explained(source):
    weak, strong = (sparsify(source, sparsity=None, l1=l1, epochs=10) for l1 in (0.01, 0.2))
    assert weak.sparsity < strong.sparsity
    with recorded_warnings() as messages:
        sw.sparsify(source, l1=5, preset="paper", epochs=10)
    assert "unit length" in messages[0]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("matrix", [[[1.0]], [[1, 2], [0, 0], [1, 2]], np.eye(3)])
def test_degenerate_input(method, matrix):
    codes = sparsify(sw.WordVectors("abc"[: len(matrix)], matrix), method=method)
    assert dense(codes).any(axis=1).tolist() == np.any(matrix, axis=1).tolist()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"method": "pca"}, "nnse, sc, rotate"),
        ({"method": "rotate", "dim": 7}, "keeps the 40 dimensions"),
        ({"method": "rotate", "binary": True}, "is signed"),
        ({"nonnegative": False}, "signed codes need"),
        ({"l1": 0.1, "sparsity": 0.9}, "not both"),
        ({"dictionary": "model", "dim": 3}, "its own method"),
        ({"dictionary": "model", "nonzeros": 3}, "its own method"),
        ({"nonzeros": 3, "sparsity": 0.9}, "without `sparsity`"),
        ({"nonzeros": 0}, "nonzeros"),
        ({"method": "rotate", "tau": 1e-5}, "no dictionary for `tau`"),
    ],
)
def test_bad_options(source, options, cause):
    with pytest.raises(sw.InputError, match=cause):
        sw.sparsify(source, **options)


def test_the_command(command, source, tmp_path, monkeypatch, write):
    monkeypatch.chdir(tmp_path)
    source.save("dense.txt", format="glove")
    assert "correlation of 0." in command("sparsify", "dense.txt", "-o", "codes", "--limit", 150).out
    assert command("info", "codes", "--json").json()["coding"]["method"] == "nnse"
    assert command("sparsify", "dense.txt", "-o", "all", "--dictionary", "codes", "--json").json()["words"] == 205
    np.testing.assert_allclose(dense(sw.load("all"))[:150], dense(sw.load("codes")), atol=1e-3)
    assert command("convert", "all", "back.bin", "--decode").status == 0
    assert sw.load("back.bin").sparsity == 0
    write("narrow.txt", "a 1 2\nb 3 4\n")
    write("zero.txt", "a 0 0\nb 0 0\n")
    for arguments, cause in [
        (
            "sparsify narrow.txt -o out --dictionary codes",
            "narrow.txt: the dictionary encodes 40 dimensions, and got 2",
        ),
        ("sparsify narrow.txt -o out --dictionary dense.txt", "dense.txt: these vectors have no dictionary"),
        ("convert dense.txt out.bin --decode", "dense.txt: these vectors have no dictionary"),
        ("sparsify zero.txt -o out", "zero.txt: every value is zero"),
        ("sparsify dense.txt -o dense.txt", "would be overwritten"),
    ]:
        result = command(*arguments.split())
        assert (result.status, cause in result.err) == (1, True), result.err


@pytest.mark.parametrize("method", METHODS)
def test_no_word_has_more_than_its_nonzeros_even_when_encoded_later(source, method, tmp_path):
    sparsify(source, method=method, sparsity=None, nonzeros=4, epochs=20).save(tmp_path / "codes")
    codes = sw.load(tmp_path / "codes")
    assert np.count_nonzero(dense(codes), axis=1).max() == 4
    assert codes.dim == (40 if method == "rotate" else 20)
    assert topic_purity(codes) > 0.95
    np.testing.assert_allclose(dense(codes.encode(source, threads=1)), dense(codes), atol=1e-5)
    assert np.count_nonzero(codes.encode(source["aa1"] + source["bb1"] + source["cc1"])) == 4
    assert not codes.encode(np.zeros(40)).any()
    assert (unit(dense(codes.decode())) * unit(source.matrix)).sum(axis=1).mean() > 0.8


def test_decoded_vectors_vary_as_the_originals_do():
    """The atoms alone give too much to the widest directions, so that all words grow alike."""
    random = np.random.default_rng(0)
    matrix = unit((random.normal(size=(1500, 20)) * np.linspace(3, 0.7, 20) + 1).astype(np.float32))
    codes = sparsify(sw.WordVectors(map(str, range(1500)), matrix))
    decoded = unit(dense(codes.decode()))
    by_atoms = unit(dense(codes) ** (1 / 0.6) @ codes.dictionary)
    errors = [np.abs(np.log(side.var(axis=0) / matrix.var(axis=0))).mean() for side in (decoded, by_atoms)]
    assert errors[0] < errors[1] / 2
    assert not codes.decode(np.zeros(20)).any()


def test_nnse_says_that_it_cannot_be_dense(source):
    with pytest.warns(sw.SparsewordsWarning, match="and not 0.0%, as the codes need no more values"):
        sw.sparsify(source, sparsity=0, epochs=3)


def test_encoding_with_a_dictionary_checks_the_memory(source, monkeypatch):
    codes = sparsify(source, epochs=2)
    monkeypatch.setattr("sparsewords._core.work.memory_limit", lambda: 1000)
    with pytest.raises(sw.InputError, match=r"coding 205 words in 40 dimensions needs.*lower `limit`"):
        sw.sparsify(source, dictionary=codes)


def test_vectors_that_are_all_alike_stay_alike_under_nonzeros():
    alike = sw.WordVectors(map(str, range(100)), np.tile(np.random.default_rng(0).random(8), (100, 1)))
    with recorded_warnings():
        codes = sw.sparsify(alike, nonzeros=2)
    assert codes.most_similar("0")[0].score == pytest.approx(1, abs=1e-3)
