"""Counts and offsets past 2³², in a file that is mostly a hole and so takes no disk."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np
import pytest
from helpers import dense, train

import sparsewords as sw
from sparsewords.corpus.encoding import EncodedCorpus
from sparsewords.corpus.spool import Spool, to_segment
from sparsewords.text.tokenizer import Tokenizer
from sparsewords.text.vocabulary import Vocabulary
from sparsewords.training.cooccurrence.counts import ENTRY, count_windows
from sparsewords.training.distributed.merging import count_in_spans
from sparsewords.training.options import ModelOptions
from sparsewords.training.word2vec.run import SPAN, Run, Schedule

FAR = 2**32 + SPAN


@pytest.fixture
def ids(tmp_path):
    """Word 0 throughout, but for words 1 and 2 at the far end."""
    path = tmp_path / "ids"
    with path.open("wb") as file:
        file.seek(4 * FAR)
        file.write(np.array([-1, 1, 2, 1, 2, -1], np.int32).tobytes())
    yield np.asarray(np.memmap(path, np.int32, "r"))
    path.unlink()


def test_the_schedule_reaches_every_span():
    schedule = Schedule(FAR + 6, 3, 0)
    starts = schedule.starts(2 * schedule.per_epoch, schedule.total)
    np.testing.assert_array_equal(np.sort(starts), np.arange(0, FAR + 1, SPAN))


def test_training_reads_the_far_end(ids, monkeypatch):
    options = ModelOptions(method="cbow", preset="paper", dim=8, sample=0, epochs=1, threads=1, seed=0).under_preset()
    run = Run(EncodedCorpus(Vocabulary("abc", np.array([FAR, 2, 2])), ids, FAR + 4), options)
    monkeypatch.setattr(run.schedule, "starts", lambda cursor, stop: np.array([FAR]))
    run.weights.updates[0, 0] = 2**32
    with ThreadPoolExecutor(1) as pool:
        run.advance(pool)
    assert run.weights.updates[:, 0].tolist() == [2**32 + 40, 2, 2]


def test_counting_reads_the_far_end(ids):
    bounds, entries, counts = np.zeros(4, np.int64), np.zeros(12, ENTRY), np.array([0, 2**32, 0])
    count_windows(ids, FAR, len(ids), np.ones(1), bounds, entries)
    assert entries[: bounds[-1]].tolist() == [(2, 3.0), (1, 3.0)]
    count_in_spans(ids, np.array([FAR]), SPAN, counts)
    assert counts.tolist() == [0, 2**32 + 2, 2]


def test_word_counts_do_not_wrap():
    segment = to_segment("a a b\n")
    with ExitStack() as files:
        spool = Spool(Tokenizer(), files)
        for _ in range(3):
            spool.add(segment._replace(counts=segment.counts * 2**30))
        spool.close_volume()
        assert (dict(spool.tally.items()), spool.tokens) == ({"a": 6 * 2**30, "b": 3 * 2**30}, 9 * 2**30)


def test_putting_the_matrices_on_disk_changes_nothing(corpus_file, vectors, monkeypatch, tmp_path):
    monkeypatch.setattr("sparsewords.training.word2vec.run.PUT_AWAY_BYTES", 0)
    for resume in (False, True):
        np.testing.assert_array_equal(dense(train(corpus_file, checkpoint=tmp_path, resume=resume)), dense(vectors))


def test_info_describes_an_encoded_corpus(command, write, tmp_path):
    sw.encode_corpus(write("a.txt", "aa bb aa cc bb aa"), tmp_path / "corpus", min_count=2)
    facts = command("info", tmp_path / "corpus", "--json").json()
    assert [facts[key] for key in ("format", "tokens", "words", "min_count")] == ["corpus", 6, 2, 2]


@pytest.mark.parametrize("option", [{"text_column": "body"}, {"encoding": "cp1252"}, {"verbatim": True}])
def test_an_option_that_an_encoded_corpus_makes_void_is_reported(corpus_file, tmp_path, option):
    sw.encode_corpus(corpus_file, tmp_path / "corpus")
    with pytest.warns(sw.SparsewordsWarning, match=f"already encoded, so `{next(iter(option))}` can have no effect"):
        sw.train(tmp_path / "corpus", method="ppmi", **option)
