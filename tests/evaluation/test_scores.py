import functools
import hashlib
import http.server
import io
import threading

import numpy as np
import pytest
from helpers import CASES, dense

import sparsewords as sw
from sparsewords.evaluation import analogy, scorecard
from sparsewords.evaluation.readers import read_pairs, read_questions


@pytest.mark.parametrize(
    "content",
    [
        "score,word1,word2\n９．５,oak,elm\n2,fern,moss\n",
        "oak;elm;9,5\nfern;moss;2\n",
        "Ratings\n\nid,word1,word2,score\n1,oak,elm,9.5\n2,fern,moss,2\n",
        "oak  elm\t9.5 9 10\nfern moss 2 1 3 2\n",
        "oak\telm\t9.5\t9\t10\nfern\tmoss\t2\t1\n",
        "pos,first,second,score\nN,oak,elm,9.5\nN,fern,moss,2\n",
        "source,word1,word2,score\nold,oak,elm,9.5\nnew,fern,moss,2\n",
        "w1\tw2\traters\tmean\noak\telm\t13\t9.5\nfern\tmoss\t16\t2\n",
    ],
)
def test_pair_layouts(write, content):
    assert read_pairs(write("a", content)) == [("oak", "elm", 9.5), ("fern", "moss", 2)]


def test_a_bad_first_score_is_not_a_second_header(write):
    with pytest.raises(sw.InputError, match="line 2: the score 'n/a'"):
        read_pairs(write("a", "word1,word2,score\noak,elm,n/a\nfern,moss,2\nelm,moss,3\n"))


def test_questions_from_a_spreadsheet(write):
    assert read_questions(write("a", ": trees,,,\r\na,b,c,d\r\n")) == [("trees", ("a", "b", "c", "d"))]


@pytest.mark.parametrize(
    "content",
    [
        "word1,word2,word3,word4,relation,weight\noak,elm,ash,yew,trees,1\nelm,oak,yew,ash,trees,0.5\n",
        "Trees,,,,\nanswer,word3,word2,word1,category\nyew,ash,elm,oak,trees\nash,yew,oak,elm,trees\n",
        "trees\toak\telm\tash\tyew\ntrees\telm\toak\tyew\tash\n",
        "word1 word2 word3 answer\n: trees\noak elm ash yew\nelm oak yew ash\n",
    ],
)
def test_question_layouts(write, content):
    expected = [("trees", ("oak", "elm", "ash", "yew")), ("trees", ("elm", "oak", "yew", "ash"))]
    assert read_questions(write("a", content)) == expected


def test_the_encoding_reaches_every_file(command, write):
    vectors = write(
        "v.txt", ("þú 1 0\nég 1 1\nvið 0 1\nþið 1 2\n" + "".join(f"orð{n} {n} 3\n" for n in range(300))).encode("cp861")
    )
    pairs = write("p.txt", "þú ég 3\nþú við 1\n".encode("cp861"))
    questions = write("q.txt", "þú ég við þið\n".encode("cp861"))
    result = command(
        "evaluate",
        vectors,
        "--judge",
        vectors,
        "--similarity",
        pairs,
        "--analogy",
        questions,
        "--encoding",
        "cp861",
        "--json",
    )
    (card,) = result.json()
    assert (card["similarity"]["p"]["used"], card["analogy"]["q"]["used"]) == (2, 1)
    assert "UTF-8" not in result.err


def test_the_model_that_the_judge_cannot_score_is_named(command, write):
    known = write("known.txt", "".join(f"word{n} {n} 3\n" for n in range(300)))
    foreign = write("foreign.txt", "".join(f"mot{n} {n} 3\n" for n in range(300)))
    pairs = write("p.txt", "word1 word2 3\nword1 word3 1\n")
    result = command("evaluate", known, foreign, "--judge", known, "--similarity", pairs)
    assert f"{foreign}: the judge knows only 0 of these words" in result.err


def test_a_faulty_model_on_standard_input_is_named_once(command, write, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(b"a 1 2\nb 1\nc 1 2\n"))))
    result = command("evaluate", "-", "--similarity", write("p.txt", "a b 1\na c 2\n"))
    assert result.err.startswith("error: standard input, line 2:")


def test_analogies_in_batches_equal_single_queries(vectors, write, monkeypatch):
    monkeypatch.setattr(analogy, "COSINES_HELD", 1)
    lines = []
    for number, asked in enumerate(np.random.default_rng(0).choice(vectors.words, (60, 3)).tolist()):
        answers = vectors.analogy(*asked, topn=len(vectors))
        lines += [f": {'gram' if number < 20 else 'places'}", " ".join([*asked, answers[0 if number % 4 else -1].word])]
    score = sw.evaluate_analogy(vectors, write("a", "\n".join(lines)))
    assert (score.accuracy, score.syntactic.used, score.semantic.correct) == (0.75, 20, 30)


def test_intrusion_tells_topics_from_noise(vectors):
    random = np.random.default_rng(0)
    topics = np.array([[word[0] == letter for letter in "abcdefght"] for word in vectors.words])
    judge = sw.WordVectors(vectors.words, topics + random.normal(0, 0.01, topics.shape))
    clean = sw.WordVectors(
        vectors.words,
        topics[:, :8] * random.uniform(1, 2, (len(topics), 8)) + 0.1 * (random.random((len(topics), 8)) < 0.3),
    )
    noise = sw.WordVectors(vectors.words, random.normal(size=dense(vectors).shape))
    good, bad = (sw.evaluate_intrusion(model, judge=judge) for model in (clean, noise))
    assert good.accuracy > 0.95
    assert bad.accuracy == pytest.approx(1 / 6, abs=0.07)
    assert good.dist_ratio > 2 > 1.2 > bad.dist_ratio
    assert good.zero_words == (~dense(clean).any(axis=1)).sum()


def test_dist_ratio_by_hand():
    top = np.c_[np.full(5, 10), np.zeros(5), np.eye(5)]
    outsider = np.r_[0, 1, np.zeros(5)]
    vectors = sw.WordVectors(map(str, range(60)), np.vstack([top, np.tile(outsider, (5, 1)), np.zeros((50, 7))]))
    score = sw.evaluate_intrusion(vectors)
    assert score.dist_ratio == pytest.approx(np.sqrt(102 / 2))
    assert (score.skipped, score.accuracy) == (6, None)


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A local stand-in for the download site, with small files at the pinned paths."""
    for group, sample in ((scorecard.ANALOGIES, "analogy_sections.txt"), (scorecard.SIMILARITIES, "pairs_spaces.txt")):
        data = (CASES / "benchmarks" / sample).read_bytes()
        for name, benchmark in group.items():
            (path := tmp_path / "site" / benchmark.address).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
            monkeypatch.setitem(group, name, benchmark._replace(sha256=hashlib.sha256(data).hexdigest()))
    site = http.server.HTTPServer(
        ("127.0.0.1", 0), functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "site")
    )
    threading.Thread(target=site.serve_forever, args=[0.01], daemon=True).start()
    monkeypatch.setattr(scorecard, "HOST", f"http://127.0.0.1:{site.server_port}")
    monkeypatch.setattr("pooch.os_cache", lambda name: tmp_path / "cache")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.delenv("SPARSEWORDS_DATA", raising=False)
    yield site
    site.shutdown()
    site.server_close()


def test_benchmarks_are_downloaded_once(server, command):
    first = command("evaluate", CASES / "benchmarks/vectors.txt", "--json").json()
    assert first[0]["similarity"]["rw"]["spearman"] == pytest.approx(0.9)
    server.shutdown()
    server.server_close()
    assert command("evaluate", CASES / "benchmarks/vectors.txt", "--json").json() == first


def test_a_changed_download_is_refused(server, command, tmp_path):
    (tmp_path / "site" / scorecard.ANALOGIES["analogy"].address).write_text("a b c d")
    assert "checksum" in command("evaluate", CASES / "benchmarks/vectors.txt").err


def test_offline_says_how_to_supply_the_files(server, command, tmp_path, monkeypatch):
    server.shutdown()
    server.server_close()
    result = command("evaluate", CASES / "benchmarks/vectors.txt")
    assert result.status == 1
    assert "SPARSEWORDS_DATA" in result.err
    (tmp_path / "words").mkdir()
    for benchmark in (scorecard.ANALOGIES | scorecard.SIMILARITIES).values():
        (tmp_path / "site" / benchmark.address).rename(tmp_path / "words" / benchmark.file)
    monkeypatch.setenv("SPARSEWORDS_DATA", str(tmp_path))
    table = command("evaluate", CASES / "benchmarks/vectors.txt").out
    assert [line.split()[-2:] for line in table.splitlines() if "WS-353" in line] == [["90.0", "5/5"]]
