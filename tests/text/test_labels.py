import pytest

import sparsewords as sw
from sparsewords.text.labels import joined_labels


@pytest.mark.parametrize("joined", ["joy,fear", "joy; fear", "joy|fear", "joy fear", "joy/fear", "['joy', 'fear']"])
def test_joined_labels_are_found(joined):
    assert joined_labels({"joy", "fear", "anger", joined}) == {joined: ["joy", "fear"]}


def test_names_with_signs_in_them_are_one_label():
    assert not joined_labels({"Sci/Tech", "very good", "good", "Arts & Crafts", "Arts", "Rome, Italy", "C#", "C"})


def test_joined_labels_from_python_are_told_too():
    with pytest.warns(sw.SparsewordsWarning, match="number 3: 'joy,fear' seems to be 2 labels"):
        sw.train_classifier(["glad", "scared", "both"], ["joy", "fear", "joy,fear"], dim=8, epochs=1)


def test_the_command_tells_of_joined_labels_once(command, write, tmp_path):
    data = write(
        "a.csv", "text,label\n" + "".join(f'glad {n},joy\nscared {n},fear\nboth {n},"joy,fear"\n' for n in "abcd")
    )
    result = command("classifier", "train", data, "-o", tmp_path / "m", "--folds", 2, "--dim", 8, "--epochs", 1)
    assert (result.status, result.err.count("seems to be")) == (0, 1)


def test_spellings_of_one_value_are_merged_and_others_are_not(write):
    labels = ["1.0", "1", "01", "1.10", "1.1", "TRUE", "true", "2.0"]
    with pytest.warns(sw.SparsewordsWarning, match="'1' and '1.0' are the same value"):
        data = sw.read_labelled(write("a.csv", "text,label\n" + "".join(f"some text,{label}\n" for label in labels)))
    assert data.labels == ["1", "1", "01", "1.10", "1.1", "TRUE", "TRUE", "2.0"]


def test_test_and_dev_labels_may_be_spelled_another_way():
    texts = ["late parcel", "bad card"] * 20
    model = sw.train_classifier(texts, [1, 0] * 20, dev=(texts, ["1.0", "0.0"] * 20), dim=16, threads=1)
    assert model.metadata["training"]["dev"]["rows"] == 40
    assert model.test(texts, ["1.0", "0"] * 20).accuracy == 1
