"""Opening what the releases a815f5c and d3079cd pickled: estimators, with their vectors and classifiers.

Those pickles hold each object's attributes, and name its class by the module that it was in. Later ones hold a
model's native file, and need nothing from here.
"""

import sys
from types import ModuleType
from typing import Any

from sparsewords._core.matrices import Csr, DenseRows, SparseRows
from sparsewords.classifier.classifier import Classifier
from sparsewords.classifier.confidence import Choice, Decider, LabelProfiles
from sparsewords.classifier.network import Network
from sparsewords.vectors.wordvectors import WordVectors, from_parts


class _OldSparseRows(SparseRows):
    def __setstate__(self, state: dict[str, Any]) -> None:
        """The first release kept the three arrays apart."""
        csr = state["csr"] if "csr" in state else Csr(state["bounds"], state["indices"], state["values"])
        vars(self).update(csr=csr, dim=state["dim"])
        object.__setattr__(self, "__class__", SparseRows)


def _restore_vectors(vectors: WordVectors, state: dict[str, Any]) -> None:
    parts = (state[name] for name in ("words", "_rows", "counts", "metadata", "_dictionary"))
    vars(vectors).update(vars(from_parts(*parts)))


def _restore_classifier(classifier: Classifier, state: dict[str, Any]) -> None:
    """What is read with `get` came with the second release."""
    network = Network(
        state["vectors"],
        state["_layers"],
        state["_pooling"],
        state.get("_loss", "softmax"),
        state["_pairs"],
        state.get("_spelling", False),
        state.get("_dimension_names"),
    )
    later = (state.get(name) for name in ("_choice", "_profiles", "_dev_confidences"))
    decider = Decider(state["labels"], state["_label_counts"], *later)
    vars(classifier).update(vars(Classifier(network, decider, state["metadata"])))


# They also look for `PairModel` in `classifier.pairs`, which imports it.
_OLD_MODULES: dict[str, dict[str, type]] = {
    "rows": {"SparseRows": _OldSparseRows, "DenseRows": DenseRows},
    "_core.rows": {"SparseRows": _OldSparseRows, "DenseRows": DenseRows},
    "_core.csr": {"Csr": Csr},
    "classifier.model": {"Choice": Choice},
    "classifier.profiles": {"LabelProfiles": LabelProfiles},
}


def accept_old_pickles() -> None:
    for name, classes in _OLD_MODULES.items():
        module = sys.modules[f"sparsewords.{name}"] = ModuleType(f"sparsewords.{name}")
        vars(module).update(classes)
    WordVectors.__setstate__ = _restore_vectors  # type: ignore[attr-defined]
    Classifier.__setstate__ = _restore_classifier  # type: ignore[attr-defined]
