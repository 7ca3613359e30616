import pytest

import sparsewords as sw
from sparsewords.text.labelled import joined_labels


@pytest.mark.parametrize("joined", ["joy,fear", "joy; fear", "joy|fear", "joy fear", "joy/fear", "['joy', 'fear']"])
def test_joined_labels_are_found(joined):
    assert joined_labels({"joy", "fear", "anger", joined}) == {joined: ["joy", "fear"]}


def test_names_with_signs_in_them_are_one_label():
    assert not joined_labels({"Sci/Tech", "very good", "good", "Arts & Crafts", "Arts", "Rome, Italy", "C#", "C"})


def test_joined_labels_from_python_are_refused_too():
    data = ["glad", "scared", "both"], ["joy", "fear", "joy,fear"]
    for function in (sw.train_classifier, sw.cross_validate, sw.audit_labels):
        with pytest.raises(sw.InputError, match="number 3: 'joy,fear' seems to be 2 labels"):
            function(*data, **({} if function is sw.train_classifier else {"folds": 3}))
    assert "joy,fear" in sw.train_classifier(*data, multi_label=False, dim=8, epochs=1).labels


def test_the_command_makes_a_class_of_joined_labels_only_when_told_to(command, write, tmp_path):
    data = write(
        "a.csv", "text,label\n" + "".join(f'glad {n},joy\nscared {n},fear\nboth {n},"joy,fear"\n' for n in "abcd")
    )
    arguments = "classifier", "train", data, "-o", tmp_path / "m", "--folds", 2, "--dim", 8, "--epochs", 1
    refused = command(*arguments)
    assert refused.status == 1
    assert "line 4: 'joy,fear' seems to be" in refused.err
    assert "--no-multi-label" in refused.err
    assert command(*arguments, "--no-multi-label").status == 0
    assert command("classifier", "test", tmp_path / "m", data).status == 0


def test_labels_that_a_classifier_keeps_apart_stay_apart(write, command, tmp_path):
    texts, labels = ["late parcel", "bad card"] * 20, ["Post", "post"] * 20
    sw.train_classifier(texts, labels, dim=16, threads=1).save(tmp_path / "m")
    data = write("a.csv", "text,label\nlate parcel,Post\nbad card,post\n")
    assert command("classifier", "test", tmp_path / "m", data, "--json").json()["accuracy"] == 1


def test_a_full_stop_or_a_capital_makes_no_new_label(write):
    labels = ["food", "food.", "Food", "food", "C", "c", "C++", "rail  fare", "rail fare;"]
    with pytest.warns(sw.SparsewordsWarning, match="'food' and 'food.' are the same value"):
        data = sw.read_labelled(write("a.csv", "text,label\n" + "".join(f"some text,{label}\n" for label in labels)))
    assert data.labels == ["food"] * 4 + ["C", "c", "C++"] + ["rail  fare"] * 2


def test_spellings_of_one_value_are_merged_and_others_are_not(write):
    labels = ["1.0", "1", "01", "1.10", "1.1", "TRUE", "true", "2.0"]
    with pytest.warns(sw.SparsewordsWarning, match="'1' and '1.0' are the same value"):
        data = sw.read_labelled(write("a.csv", "text,label\n" + "".join(f"some text,{label}\n" for label in labels)))
    assert data.labels == ["1", "1", "01", "1.10", "1.1", "TRUE", "TRUE", "2.0"]


def test_test_and_dev_labels_may_be_spelled_another_way():
    texts = ["late parcel", "bad card"] * 20
    model = sw.train_classifier(
        texts, [1, 0] * 20, dev=(["parcel late", "card bad"] * 20, ["1.0", "0.0"] * 20), dim=16, threads=1
    )
    assert model.metadata["training"]["dev"]["rows"] == 40
    assert model.test(texts, ["1.0", "0"] * 20).accuracy == 1
