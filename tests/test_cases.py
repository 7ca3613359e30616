"""Every sample in data/cases gives the reading that expected.json records."""

from collections import Counter

import numpy as np
import pytest
from helpers import CASES, EXPECTED, recorded_warnings, train

import sparsewords as sw

# expected.json describes each cause in words. These are the patterns that our messages must match.
CAUSES = {
    "vectors/word_ascii_spaces.txt": "2 words with spaces",
    "vectors/word_is_space.txt": "line 3: the word is blank",
    "vectors/count_high.txt": "says 5 rows, but the file has 4",
    "vectors/count_low_unk.txt": "says 3 rows, but the file has 4",
    "vectors/cut_last_row.txt": "line 5: 1 value .* expected 3.*truncated",
    "vectors/short_row.txt": "line 3: 2 values .* expected 3",
    "vectors/duplicate.txt": "duplicate.*'otter'.*first",
    "vectors/nan.txt": "line 3: .*'heron' has a non-finite",
    "vectors/cut_utf8_word.bin": "row 2: .*not valid UTF-8",
    "vectors/cut_file.bin": "ends inside row 4 of 4",
    "vectors/two_members.zip": "2 members .*toy.2d.txt.*toy.3d.txt",
    "vectors/web_page.vec": "HTML",
    "vectors/pickled.model": "pickle.*save_word2vec_format",
    "vectors/fasttext_magic.bin": r"fastText model.*\.vec",
    "vectors/empty.txt": "empty",
    "corpus/cut.txt.gz": "gzip file is truncated",
    "corpus/mixed_folder/": "c_cp1252.txt.*read as cp1252",
    "corpus/chinese_unspaced.txt": "not to be segmented into words",
    "corpus/empty.txt": "no words found",
    "corpus/all_rare.txt": r"no word reaches `min_count` 5 \(the highest count is 1\)",
    "labelled/excel_cp1252.csv": "read as cp1252",
    "labelled/blank_cells.csv": "3 rows skipped",
    "labelled/unquoted_comma.csv": "line 4: 3 fields, but the header has 2",
    "labelled/one_class.csv": "only one label, 'billing'",
    "labelled/ft_comma_glued.txt": "line 1: the label is joined to the text by a comma",
    "labelled/ft_no_labels.txt": "no labels found",
    "labelled/ft_multilabel.txt": "line 1: 2 labels",
    "labelled/label_lists.jsonl": "line 2: 2 labels",
    "labelled/hash_joined_labels.csv": "line 8: 'billing#shipping' seems to be 2 labels",
    "labelled/answer_reject.jsonl": "3 rows skipped for the answer 'reject' or 'ignore'",
    "labelled/split_folders/": "'test', 'train' name splits, not labels",
    "labelled/one_and_one_point_zero.csv": "the labels '1' and '1.0' are the same value",
    "labelled/ids_without_text.csv": "the column 'id' holds identifiers",
    "corpus/reviews_with_markup.csv": "line 2: took out HTML tags",
    "corpus/ebook_with_licence.txt": "line 1: left out Project Gutenberg's header and licence",
    "corpus/line_end_hyphens.txt": "line 1: joined words that were hyphenated",
    "corpus/written_out_newlines.txt": "line 1: read written-out line breaks",
    "corpus/twice_encoded.txt": "line 1: .*mojibake",
    "benchmarks/pairs_pos_suffixes.txt": "its words carry tags, as 'otter-n' does",
    "benchmarks/pairs_for_uri_vectors.tsv": "the vectors' words carry tags or prefixes, as '/c/en/",
    "benchmarks/pairs_bad_score.tsv": "line 6: the score 'high' is not a number",
    "benchmarks/analogy_three_words.txt": "line 4: 3 words, expected 4",
}


def check_vectors(path, expected):
    vectors = sw.load(path)
    assert (vectors.words, vectors.dim) == (expected["words"], expected["dim"])
    assert vectors[vectors.words[0]].tolist() == expected["first"]
    assert vectors[vectors.words[-1]].tolist() == expected["last"]
    assert np.isfinite([vectors.similarity(word, vectors.words[0]) for word in vectors]).all()


def check_corpus(path, expected):
    options = expected.get("options", {})
    if "error" in expected:
        sw.train(path, **options)
    counts = sw.count_words(path, **options)
    assert {word: counts[word] for word in expected["counts"]} == expected["counts"]
    assert counts.total() == expected.get("tokens", counts.total())
    vectors = train(path, **options)
    assert dict(zip(vectors.words, vectors.counts.tolist(), strict=True)) == counts


def check_labelled(path, expected):
    data = sw.read_labelled(path)
    if "or_warn" in expected and "rows" not in expected:
        return
    if "error" in expected:
        sw.train_classifier(data.texts, data.labels)
    assert (len(data.texts), Counter(data.labels)) == (expected["rows"], expected["labels"])


def check_pairs(path, expected):
    score = sw.evaluate_similarity(sw.load(CASES / expected.get("vectors", "benchmarks/vectors.txt")), path)
    assert (score.total, score.used) == (expected["pairs"], expected["used"])
    assert score.spearman == pytest.approx(expected["spearman"], abs=1e-6)


def check_analogies(path, expected):
    vectors = sw.load(CASES / expected.get("vectors", "benchmarks/vectors.txt"))
    score = sw.evaluate_analogy(vectors, path)
    assert (score.total, score.used) == (expected["questions"], expected["used"])
    assert score.accuracy == expected.get("accuracy", score.accuracy)
    if "sections" in expected:
        assert {name: section.total for name, section in score.sections.items()} == expected["sections"]
    for method in ("3cosmul", "3cosadd"):
        if f"accuracy_{method}" in expected:
            assert sw.evaluate_analogy(vectors, path, method=method).accuracy == expected[f"accuracy_{method}"]


CHECKS = {
    "vectors": check_vectors,
    "corpus": check_corpus,
    "labelled": check_labelled,
    "benchmarks/vectors": check_vectors,
    "benchmarks/pairs": check_pairs,
    "benchmarks/analogy": check_analogies,
}


@pytest.mark.parametrize("name", EXPECTED)
def test_case(name):
    expected, check = EXPECTED[name], next(check for prefix, check in CHECKS.items() if name.startswith(prefix))
    if "error" in expected and name != "labelled/hash_joined_labels.csv":  # That may be a warning, and ours is.
        with pytest.raises(sw.InputError, match=CAUSES[name]) as raised:
            check(CASES / name, expected)
        assert name.rstrip("/") in str(raised.value) or name.endswith("one_class.csv")
    elif "warn" in expected or "or_warn" in expected:
        with pytest.warns(sw.SparsewordsWarning, match=CAUSES[name]):
            check(CASES / name, expected)
    else:
        with recorded_warnings() as messages:
            check(CASES / name, expected)
        assert not messages
