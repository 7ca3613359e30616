"""Every sample in data/cases gives the reading that expected.json records."""

import re
from collections import Counter
from itertools import groupby

import numpy as np
import pytest
from helpers import CASES, EXPECTED, recorded_warnings, train

import sparsewords as sw
from sparsewords.corpus.encoding import encode
from sparsewords.io.documents import Corpus
from sparsewords.text.tokenizer import Tokenizer

# expected.json describes each cause in words. Our messages must start as these do, where " ... " is any text.
# Two name no file, because they come from calls that are given labels or vectors, and not a path.
CAUSES = {
    "vectors/word_ascii_spaces.txt": "{file}: 2 words with spaces inside ('- - -', 'salt marsh')",
    "vectors/word_is_space.txt": "{file}, line 3: the word is blank",
    "vectors/count_high.txt": "{file}: the header says 5 rows, but the file has 4; is it truncated?",
    "vectors/count_low_unk.txt": "{file}: the header says 3 rows, but the file has 4; all were read",
    "vectors/cut_last_row.txt": "{file}, line 5: 1 value after 'reed', expected 3; is the file truncated?",
    "vectors/short_row.txt": "{file}, line 3: 2 values after 'heron', expected 3",
    "vectors/duplicate.txt": "{file}: 1 duplicate word ('otter'); the first of each was kept",
    "vectors/nan.txt": "{file}, line 3: the word 'heron' has a non-finite value",
    "vectors/cut_utf8_word.bin": "{file}, row 2: 1 word not valid UTF-8",
    "vectors/cut_file.bin": "{file}: the file ends inside row 4 of 4",
    "vectors/two_members.zip": "{file}: a zip archive with 2 members ('toy.2d.txt', 'toy.3d.txt')",
    "vectors/web_page.vec": "{file}: this is an HTML or XML page, not word vectors",
    "vectors/pickled.model": "{file}: this is a Python pickle, ... never loaded ... save_word2vec_format",
    "vectors/fasttext_magic.bin": "{file}: this is a fastText model, not word vectors; use the .vec file",
    "vectors/empty.txt": "{file}: the file is empty",
    "corpus/cut.txt.gz": "{file}: the gzip file is truncated",
    "corpus/mixed_folder/": "{file}/c_cp1252.txt, line 1: not UTF-8, so the file was read as cp1252",
    "corpus/empty.txt": "{file}: no words found",
    "corpus/all_rare.txt": "{file}: no word reaches `min_count` 5 (the highest count is 1)",
    "labelled/excel_cp1252.csv": "{file}, line 4: not UTF-8, so the file was read as cp1252",
    "labelled/blank_cells.csv": "{file}: 3 rows skipped for lack of a text or a label, the first at line 6",
    "labelled/unquoted_comma.csv": "{file}, line 4: 3 fields, but the header has 2",
    "labelled/one_class.csv": "there is only one label, 'billing'",
    "labelled/ft_comma_glued.txt": "{file}, line 1: the label is joined to the text by a comma",
    "labelled/ft_no_labels.txt": "{file}: no labels found",
    "labelled/ft_multilabel.txt": "{file}, line 1: 2 labels ('billing', 'shipping'), but a text can have only one",
    "labelled/label_lists.jsonl": "{file}, line 2: 2 labels ('shipping', 'billing'), but a text can have only one",
    "labelled/hash_joined_labels.csv": "{file}, line 8: 'billing#shipping' seems to be 2 labels",
    "labelled/answer_reject.jsonl": "{file}: 3 rows skipped for the answer 'reject' or 'ignore', the first at line 2",
    "labelled/split_folders/": "{file}: 'test', 'train' name splits, not labels; give one",
    "labelled/one_and_one_point_zero.csv": "{file}: the labels '1' and '1.0' are the same value",
    "labelled/ids_without_text.csv": "{file}: the column 'id' holds identifiers ... no column holds text",
    "corpus/reviews_with_markup.csv": "{file}, line 2: took out HTML tags and read HTML entities",
    "corpus/ebook_with_licence.txt": "{file}, line 1: left out Project Gutenberg's header and licence",
    "corpus/line_end_hyphens.txt": "{file}, line 1: joined words that were hyphenated at line ends",
    "corpus/written_out_newlines.txt": "{file}, line 1: read written-out line breaks",
    "corpus/twice_encoded.txt": "{file}, line 1: mended UTF-8 that was once read in another encoding (mojibake)",
    "benchmarks/pairs_pos_suffixes.txt": "{file}: its words carry tags, as 'otter-n' does, which the vectors lack",
    "benchmarks/pairs_for_uri_vectors.tsv": "the vectors' words carry tags or prefixes, as '/c/en/otter' does",
    "benchmarks/pairs_bad_score.tsv": "{file}, line 6: the score 'high' is not a number",
    "benchmarks/analogy_three_words.txt": "{file}, line 4: 3 words, expected 4",
}


def cause_pattern(name):
    """The path is matched first, so that a file's name, such as empty.txt, cannot pass for the cause."""
    parts = (part.format(file=CASES / name) for part in CAUSES[name].split(" ... "))
    return "^" + ".*".join(map(re.escape, parts))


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
    if "tokens" in expected:
        assert counts.total() == expected["tokens"]
    if "lines" in expected:
        is_word = encode(Corpus(path), Tokenizer(), min_count=1, threads=1).ids >= 0
        assert sum(key for key, _ in groupby(is_word.tolist())) == expected["lines"]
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
    if "accuracy" in expected:
        assert score.accuracy == expected["accuracy"]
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
    if "error" in expected:
        with pytest.raises(sw.InputError, match=cause_pattern(name)):
            check(CASES / name, expected)
        return
    with recorded_warnings() as messages:
        check(CASES / name, expected)
    if "warn" in expected or "or_warn" in expected:
        (message,) = messages
        assert re.search(cause_pattern(name), message)
    else:
        assert not messages
