import numpy as np
import pytest
from helpers import tickets

import sparsewords as sw


@pytest.mark.parametrize("sequence", [list, np.array, iter])
def test_data_as_texts_and_labels(sequence, classifier, write, tmp_path):
    texts, labels = tickets(30, seed=1)
    table = write("rows.csv", "text,label\n" + "".join(f"{a},{b}\n" for a, b in zip(texts, labels, strict=True)))
    sw.write_report(classifier, tmp_path / "table.html", data=sw.read_labelled(table))
    sw.write_report(classifier, tmp_path / "pair.html", data=(sequence(texts), sequence(labels)))
    assert (tmp_path / "pair.html").read_bytes() == (tmp_path / "table.html").read_bytes()


@pytest.mark.parametrize(
    ("data", "cause"),
    [("rows.csv", r"expected \(texts, labels\)"), ((["a", "b"], ["x"]), "2 texts and 1 label"), (([], []), "0 texts")],
)
def test_other_data_is_refused(data, cause, classifier, tmp_path):
    with pytest.raises(sw.InputError, match=cause):
        sw.write_report(classifier, tmp_path / "report.html", data=data)
