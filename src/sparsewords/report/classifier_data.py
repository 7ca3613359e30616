"""What the page needs to know about a classifier."""

from typing import Any

from sparsewords._core.display import plain
from sparsewords.classifier import examples
from sparsewords.classifier.classifier import Classifier, model_of
from sparsewords.classifier.labels import LabelLists, respelled

TOP_WORDS = 20
EXAMPLES = 300
EXAMPLE_CHARACTERS = 3000


def _with_text_labels(score: dict[str, Any]) -> dict[str, Any]:
    """The page compares labels as text, and JavaScript would write True and 1.0 in another way than Python."""
    return score | {
        "labels": [each | {"label": str(each["label"])} for each in score["labels"]],
        "confusions": [each | {key: str(each[key]) for key in ("label", "predicted")} for each in score["confusions"]],
    }


def classifier_data(classifier: Classifier, texts: list[str], labels: LabelLists) -> dict[str, Any]:
    """With no texts, the score and the examples are those that training kept."""
    model = model_of(classifier)
    training = classifier.metadata.get("training", {})
    if texts:
        labels = respelled(labels, model.labels)
        rows = examples.choose(labels, model.chosen(model.answer(texts).probabilities), EXAMPLES)
        shown = [examples.explained(model, texts[row], labels[row], EXAMPLE_CHARACTERS) for row in rows]
        are_unseen = True
        score = classifier.test(texts, labels if model.choice else [own[0] for own in labels])
    else:
        shown = []
        kept = classifier.metadata.get("examples", [])
        for example in kept:
            own = example["label"] if isinstance(example["label"], list) else [example["label"]]
            shown.append(example.get("answer") or examples.explained(model, example["text"], own, EXAMPLE_CHARACTERS))
        are_unseen = all("answer" in example for example in kept)
        score = training.get("dev")
    return {
        "labels": [
            {"name": str(label), "words": classifier.top_words(label, topn=TOP_WORDS)} for label in classifier.labels
        ],
        "kept": classifier.top_words(topn=TOP_WORDS),
        "score": score and _with_text_labels(plain(score)),
        "scored_on": "the given texts" if texts else "the development set",
        "examples": shown,
        "examples_are_unseen": are_unseen,
        "multi_label": classifier.multi_label,
        "pair_weights": int(model.pairs.weights.row_sizes.sum()) if model.pairs else 0,
        "sparsity": classifier.sparsity,
        "token_sparsity": classifier.token_sparsity,
        "words": len(classifier.vectors),
        "training": training,
    }
