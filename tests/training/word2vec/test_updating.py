"""`train(start=...)`."""

import numpy as np
import pytest
from helpers import dense, recorded_warnings

import sparsewords as sw
from sparsewords._core.work import Interrupted
from sparsewords.training.updating import Start

LETTERS = "abcdefgh"


def lines(count, seed, extra=None):
    """Eight subjects of thirty words, whose spelling says nothing. `extra` puts more words among a subject's."""
    random = np.random.default_rng(seed)
    for subject in random.integers(8, size=count):
        yield " ".join(random.choice(SUBJECTS[subject] + (extra or {}).get(subject, []), 12))


SUBJECTS = [["".join(word) for word in words] for words in np.random.default_rng(1).choice(list(LETTERS), (8, 30, 9))]
MOVER = SUBJECTS[0][0]
LATER = list(lines(3000, 1, {2: ["newcomer"], 5: [MOVER] * 12}))


def first_model(**options):
    with recorded_warnings():
        return sw.train(list(lines(3000, 0)), **{"dim": 30, "epochs": 5, "threads": 1} | options)


@pytest.fixture(scope="module")
def earlier():
    return first_model().edit(names={3: "mine"}, drop=[7])


@pytest.fixture(scope="module")
def later(earlier):
    return sw.train(LATER, start=earlier, threads=1)


def test_dimensions_keep_their_numbers_names_and_zeros(earlier, later):
    in_use = np.flatnonzero(np.count_nonzero(dense(earlier), axis=0) > 20)  # Eight subjects do not need all thirty.
    assert len(in_use) > 8
    assert set(in_use) <= {match.first for match in sw.compare(earlier, later).recurring if match.first == match.second}
    assert later.name_of(3) == "mine"
    assert not dense(later)[:, 7].any()
    assert later.sparsity == pytest.approx(earlier.sparsity, abs=0.005)
    assert later.counts.sum() == 2 * 3000 * 12
    assert later.counts.tolist() == sorted(later.counts, reverse=True)


def test_a_new_word_joins_its_subject(later):
    assert {word for word, _ in later.most_similar("newcomer", topn=5)} <= set(SUBJECTS[2])


def test_compare_lists_the_word_that_moved(earlier, later, command, tmp_path):
    moved = sw.compare(earlier, later).moved[0]
    assert moved.word == MOVER
    assert set(moved.first_neighbors) <= set(SUBJECTS[0])
    assert set(moved.second_neighbors) <= set(SUBJECTS[5])
    assert not sw.compare(earlier, earlier).moved
    earlier.save(tmp_path / "a")
    later.save(tmp_path / "b")
    assert MOVER in command("compare", tmp_path / "a", tmp_path / "b").out.partition("moved most")[2]


def test_a_few_lines_add_a_word_and_leave_the_others_alone(earlier):
    few = [f"{a} {b} newcomer {c}" for a, b, c in np.reshape(SUBJECTS[4], (10, 3))]
    with recorded_warnings() as messages:
        updated = sw.train(few, start=earlier, threads=1)
    assert not messages
    assert updated.most_similar("newcomer")[0].word in SUBJECTS[4]
    for word in SUBJECTS[1]:
        np.testing.assert_array_equal(updated[word], earlier[word])


def test_a_word_that_was_common_in_the_earlier_text_is_thinned_out():
    start = Start(sw.WordVectors(["the", "lake"], np.eye(2), counts=np.array([10**6, 50])))
    keep = np.ones(3, np.float32)
    start.warm(["lake", "newcomer", "the"], np.zeros((3, 2)), np.zeros((3, 2)), keep)
    assert keep[2] < 0.05 < keep[0] == keep[1] == 1


@pytest.mark.parametrize(
    "options", [{"sparsity": 0}, {"nonnegative": False, "sparsity": 0.7}, {"nonzeros": 4, "dim": 320}, None]
)
def test_any_kind_of_model_keeps_its_kind(options):
    start = first_model(**options or {})
    if options is None:  # As from another tool, with no counts and no tokenizer.
        start = sw.WordVectors(start.words, start.matrix)
    updated = sw.train(LATER, start=start, threads=1)
    assert (updated.dim, dense(updated).min() < 0) == (start.dim, dense(start).min() < 0)
    assert updated.sparsity == pytest.approx(start.sparsity, abs=0.005)
    assert updated.most_similar("newcomer")[0].word in SUBJECTS[2]


def test_the_new_text_is_read_with_the_earlier_phrases():
    start = sw.train(
        [f"{line}. New York, {line}" for line in lines(900, 0)], phrases=True, dim=10, preset="turbo", epochs=200
    )
    updated = sw.train(["we flew to New York"] * 9, start=start)
    assert updated.counts[updated.index("new_york")] == 909
    assert "york" not in updated


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"dim": 31}, "leave out `dim`"),
        ({"sparsity": 0.5}, "leave out `sparsity`"),
        ({"preset": "paper"}, "does not go with paper"),
        ({"method": "glove"}, "does not go with glove"),
        ({"tokenizer": "whitespace"}, "leave out `tokenizer`"),
        ({"phrases": True}, "leave out `phrases`"),
    ],
)
def test_options_that_would_change_the_model_are_refused(earlier, options, cause):
    with pytest.raises(sw.InputError, match=cause):
        sw.train(LATER, start=earlier, **options)


def test_a_corpus_with_none_of_the_words_is_refused(earlier):
    with pytest.raises(sw.InputError, match="no words in common"):
        sw.train(["uno dos tres"] * 9, start=earlier)


def test_an_update_resumes_exactly_and_only_with_its_start(earlier, later, tmp_path):
    def stop(progress):
        if (progress.epoch or 0) >= 3:
            raise Interrupted(2)

    with pytest.raises(Interrupted):
        sw.train(LATER, start=earlier, threads=1, checkpoint=tmp_path, callback=stop)
    with pytest.raises(sw.InputError, match="another `start`"):
        sw.train(LATER, start=later, checkpoint=tmp_path, resume=True)
    resumed = sw.train(LATER, start=earlier, threads=1, checkpoint=tmp_path, resume=True)
    np.testing.assert_array_equal(dense(resumed), dense(later))


def test_the_command_never_overwrites_its_start(earlier, command, tmp_path):
    earlier.save(model := tmp_path / "model")
    (corpus := tmp_path / "later.txt").write_text("\n".join(LATER))
    assert command("train", corpus, "-o", model, "--start", model).status == 1
    command("train", corpus, "-o", tmp_path / "later", "--start", model, "--quiet")
    assert "newcomer" in sw.load(tmp_path / "later")
    assert "newcomer" not in sw.load(model)
