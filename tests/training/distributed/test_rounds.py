"""The whole protocol, on workers in this process."""

import gzip
import itertools
import socket
import threading

import numpy as np
import pytest
from helpers import dense, recorded_warnings, topic_lines, topic_purity, train
from in_process_team import in_process

import sparsewords as sw
from sparsewords.corpus.encoding import encode
from sparsewords.io.documents import Corpus
from sparsewords.text.tokenizer import Tokenizer
from sparsewords.training.distributed.team import check_reachable

LINES = list(topic_lines(300))


def on_team(corpus, workers, dies=lambda number, method: False, **options):
    with in_process(dies) as teams:
        return train(corpus, ray="here", workers=workers, **options), teams[0].workers


def ids_of(workers):
    return np.concatenate([worker._replica.run.corpus.ids for worker in workers])


@pytest.mark.parametrize(
    "options", [{}, {"preset": "paper"}, {"preset": "fast", "method": "skipgram"}, {"preset": "turbo"}]
)
@pytest.mark.parametrize("count", [1, 4])
def test_workers_agree_and_learn(corpus_file, count, options):
    vectors, workers = on_team(corpus_file, count, sparsity=0.8, **options)
    assert topic_purity(vectors) > 0.95
    assert vectors.sparsity == pytest.approx(0.8, abs=0.005)
    assert (vectors.metadata["training"]["bytes_per_round"] > 0) == (count > 1)
    for worker in workers[1:]:
        assert worker.state() == workers[0].state()
        np.testing.assert_equal(worker.arrays()[1], workers[0].arrays()[1])


@pytest.mark.parametrize(
    "files",
    [
        {"a.txt": "\n".join(LINES)},
        {"a.txt": "\ufeff" + "\r\n\r\n".join(f" {line} Café, " for line in LINES)},
        {"a.txt": "\r".join(LINES)},
        {"a.txt": " ".join(LINES)},
        {"a.txt": "\n".join(LINES[:60] + [f'{{"text": "{line}"}}' for line in LINES])},
        {"a.txt": "\n".join(LINES).encode("utf-16"), "b.txt": "", "c/d.gz": gzip.compress("\n".join(LINES).encode())},
        {"a.csv": "id,text\n" + "".join(f'7,"{line}"\n' for line in LINES), "b.txt": "\n".join(LINES)},
    ],
)
@pytest.mark.parametrize("count", [2, 7])
def test_the_workers_ids_are_those_of_one_machine(files, count, write, tmp_path):
    for name, content in files.items():
        write(name, content)
    expected = encode(Corpus(tmp_path), Tokenizer(), min_count=12, threads=1)
    vectors, workers = on_team(tmp_path, count, min_count=12, epochs=1, dim=8)
    assert (vectors.words, vectors.counts.tolist()) == (expected.words, expected.counts.tolist())
    assert vectors.metadata["training"]["tokens"] == expected.tokens
    np.testing.assert_array_equal(ids_of(workers), expected.ids)


def test_counts_that_spilled_are_exchanged_a_part_at_a_time(write, monkeypatch):
    monkeypatch.setattr("sparsewords.corpus.spool.MAX_HELD", 100)
    corpus = write("a.txt", "aa1 bb2 cc3\n" * 1500 + "\n".join(LINES))  # only the second worker spills
    vectors, _ = on_team(corpus, 2, epochs=1, dim=8)
    assert dict(zip(vectors.words, vectors.counts.tolist(), strict=True)) == sw.count_words(corpus)


def test_an_encoded_corpus_is_shared_too(corpus_file, tmp_path):
    sw.encode_corpus(corpus_file, tmp_path / "encoded")
    _, workers = on_team(tmp_path / "encoded", 3, min_count=140, epochs=1)
    np.testing.assert_array_equal(
        ids_of(workers), encode(Corpus(corpus_file), Tokenizer(), min_count=140, threads=1).ids
    )


def test_position_weights_learn_as_fast_on_many_workers_as_on_one(corpus_file):
    def distance_moved(count):
        _, workers = on_team(corpus_file, count, epochs=2)
        return np.std(workers[0].arrays()[1]["positions"][:, :40])

    assert distance_moved(8) == pytest.approx(distance_moved(1), rel=0.25)


def test_every_position_is_trained_once_an_epoch(write, monkeypatch):
    from sparsewords.training.distributed.worker import Replica

    totals, exposures = [], Replica._exposures
    monkeypatch.setattr(Replica, "_exposures", lambda *given: totals.append(given[1]) or exposures(*given))
    vectors, _ = on_team(write("a.txt", "\n".join(LINES)), 3, epochs=2)
    np.testing.assert_array_equal(np.sum(totals, axis=0), 2 * vectors.counts)


@pytest.mark.parametrize(
    ("method", "call", "victims"),
    [
        *(
            (method, 0, [0])
            for method in ("find_cut", "read", "count", "sum_counts", "encode", "begin", "load", "arrays")
        ),
        *((method, 9, [victim]) for method in ("train", "merge", "apply") for victim in (0, 2)),
        ("train", 9, [0, 1, 2]),
    ],
)
@pytest.mark.parametrize("preset", ["paper", "quality"])
def test_a_death_at_any_moment_changes_nothing(write, method, call, victims, preset):
    corpus, calls = write("a.txt", "\n".join(LINES)), {victim: itertools.count() for victim in victims}
    unbroken, workers = on_team(corpus, 3, epochs=1, preset=preset)

    def dies(number, called):
        return called == method and number in calls and next(calls[number]) == call

    with in_process(dies) as teams, recorded_warnings() as messages:
        options = {"dim": 40, "min_count": 1, "sample": 0, "threads": 1, "epochs": 1, "preset": preset}
        vectors = sw.train(corpus, ray="here", workers=3, **options)
    assert sum("was lost" in message for message in messages) == len(victims)
    np.testing.assert_array_equal(dense(vectors), dense(unbroken))
    np.testing.assert_equal(teams[0].workers[0].arrays(), workers[0].arrays())


def test_workers_that_keep_dying_end_the_run(corpus_file):
    with pytest.raises(sw.TrainingError, match="4 times in a row"):
        on_team(corpus_file, 2, lambda number, method: method == "merge")


def test_a_corpus_that_changes_under_a_replacement_is_noticed(write):
    corpus, calls = write("a.txt", "\n".join(LINES)), itertools.count()

    def dies(number, method):
        return method == "train" and next(calls) == 5 and corpus.write_text(corpus.read_text().replace("aa", "bb"))

    with pytest.raises(sw.InputError, match="changed during the run"):
        on_team(corpus, 2, dies)


def test_a_run_resumes_with_any_number_of_workers_or_none(corpus_file, tmp_path):
    class KilledError(Exception):
        pass

    fractions = []

    def watch(progress):
        if progress.stage == "training":
            fractions.append(progress.fraction)
            if progress.fraction > stop:
                raise KilledError

    for workers, stop in ((2, 0.25), (0, 0.45), (3, 0.65)):  # noqa: B007
        team = {"ray": "here", "workers": workers} if workers else {}
        with in_process(), pytest.raises(KilledError):
            train(corpus_file, checkpoint=tmp_path, resume=bool(fractions), callback=watch, **team)
    fractions, stop = [], 1
    vectors, _ = on_team(corpus_file, 5, checkpoint=tmp_path, resume=True, callback=watch)
    assert 0.6 < fractions[0] < 0.65
    assert topic_purity(vectors) > 0.95


def test_errors_and_warnings_come_back_from_workers(write):
    with pytest.raises(sw.InputError, match=r"a\.gz: the gzip file is truncated"):
        on_team(write("a.gz", gzip.compress("\n".join(LINES).encode())[:-30]), 2)
    with pytest.raises(sw.InputError, match="no file has a column 'body'"):
        on_team(write("a/a.txt", "\n".join(LINES)).parent, 2, text_column="body")
    with in_process(), recorded_warnings() as messages:
        sw.train(
            write("b.txt", "café aa1 aa2\n".encode("cp1252") * 50), ray="here", workers=2, threads=1, epochs=1, dim=8
        )
    assert "read as cp1252" in messages[0]
    assert "one of the 2 workers has 100%" in messages[1]


@pytest.mark.parametrize(
    ("corpus", "options", "cause"),
    [
        (["a text"], {"ray": "local"}, "Paths or URLs"),
        ("-", {"ray": "local"}, "cannot share a pipe"),
        ("absent.txt", {"ray": "local"}, "no such file"),
        ("s3://bucket/a.txt", {}, "only train with `ray`"),
        (["a text"], {"workers": 2}, "`workers` needs `ray`"),
    ],
)
def test_what_cannot_be_shared_is_refused_before_ray_starts(corpus, options, cause):
    with in_process() as teams, pytest.raises(sw.InputError, match=cause):
        sw.train(corpus, **options)
    assert not teams


def test_an_address_with_no_cluster(command, corpus_file, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"127.0.0.1:{server.getsockname()[1]}"
        threading.Thread(target=lambda: server.accept()[0].sendall(b"HTTP/1.1 400 Bad Request\r\n")).start()
        with pytest.raises(sw.InputError, match="cannot reach a Ray cluster"):
            check_reachable(address)
    result = command("train", corpus_file, "-o", tmp_path / "model", "--ray", address)
    assert (result.status, f"{address} (Connection refused)" in result.err) == (1, True)
    assert command("train", corpus_file, "-o", tmp_path / "model", "--ray", "head:six").status == 2
