import numpy as np
import pytest
from helpers import dense, topic_lines, train

import sparsewords as sw
from sparsewords.corpus import encoding
from sparsewords.corpus.encoding import EncodedCorpus, read_stored, write_stored
from sparsewords.text.vocabulary import Vocabulary
from sparsewords.training.word2vec.run import checksum


@pytest.fixture
def text(write):
    return write("text.txt", "\n".join(f"{line} Rare{n % 70}" for n, line in enumerate(topic_lines(400))))


@pytest.mark.parametrize("options", [{"min_count": 2}, {"min_count": 10}, {"min_count": 10, "method": "glove"}])
def test_it_trains_the_same_model_as_its_text(text, tmp_path, command, options):
    assert (
        command("encode", text, "-o", tmp_path / "encoded", "--min-count", 2, "--tokenizer", "whitespace").status == 0
    )
    from_text, from_ids = train(text, tokenizer="whitespace", **options), train(tmp_path / "encoded", **options)
    assert (from_ids.words, from_ids.metadata) == (from_text.words, from_text.metadata)
    np.testing.assert_array_equal(dense(from_ids), dense(from_text))


def test_what_it_cannot_do_is_refused(text, tmp_path, model_file):
    sw.encode_corpus(text, path := tmp_path / "encoded")
    for call, cause in [
        (lambda: sw.train(path, min_count=1), "encode it again"),
        (lambda: sw.train(path, tokenizer="signs"), "cannot take another"),
        (lambda: sw.load(path), "a corpus file"),
        (lambda: sw.train(model_file), "a vectors file, not a corpus file"),
        (lambda: sw.encode_corpus(text, text), "would be overwritten"),
    ]:
        with pytest.raises(sw.InputError, match=cause):
            call()


def test_ids_out_of_range_never_reach_a_kernel(tmp_path):
    write_stored(tmp_path / "bad", EncodedCorpus(Vocabulary("a", [9]), np.array([0, 1], np.int32), 9), 1)
    with pytest.raises(sw.InputError, match="out of range"):
        sw.train(tmp_path / "bad")


def test_a_part_is_checked_alone(text, tmp_path, monkeypatch):
    monkeypatch.setattr(encoding, "CHECKED_IDS", 100)
    sw.encode_corpus(text, path := tmp_path / "encoded")
    whole = read_stored(path).encoded.ids.tobytes()
    path.write_bytes(path.read_bytes().replace(whole, whole[:-4] + bytes(4)))
    file = read_stored(path)
    assert file.ids(len(file.encoded.words), slice(50, 250)).tobytes() == whole[200:1000]
    with pytest.raises(sw.InputError, match="checksum"):
        sw.train(path)


def test_the_checksum_adds_up_and_heeds_order():
    ids = np.array([3, 1, -1, 2, 0, -1], np.int32)
    assert (int(checksum(ids[:2], 0)) + int(checksum(ids[2:], 2))) % 2**64 == checksum(ids, 0)
    assert checksum(np.roll(ids, 3), 0) != checksum(ids, 0) != checksum(ids, 2**32)


@pytest.mark.parametrize("method", ["cbow", "ppmi"])
def test_its_own_min_count_is_the_least_default(text, tmp_path, method):
    sw.encode_corpus(text, tmp_path / "encoded", min_count=10)
    assert (
        train(tmp_path / "encoded", method=method, min_count=None, epochs=None).metadata["training"]["min_count"] == 10
    )
