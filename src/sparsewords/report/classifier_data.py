"""What the page needs to know about a classifier."""

from collections.abc import Mapping
from itertools import accumulate, chain
from typing import Any

from sparsewords._core.display import plain
from sparsewords.classifier import examples
from sparsewords.classifier.classifier import Classifier, model_of
from sparsewords.classifier.labels import LabelLists, respelled
from sparsewords.report.masking import masked_name, masked_names, shown_settings
from sparsewords.text.personal import masked
from sparsewords.text.vocabulary import Vocabulary
from sparsewords.vectors.ranking import Scored

TOP_WORDS = 20
EXAMPLES = 300
EXAMPLE_CHARACTERS = 3000


def _with_names(score: dict[str, Any], names: Mapping[str, str]) -> dict[str, Any]:
    """The page compares labels as text, and JavaScript would write True and 1.0 in another way than Python."""
    return score | {
        "labels": [each | {"label": names[str(each["label"])]} for each in score["labels"]],
        "confusions": [
            each | {key: names[str(each[key])] for key in ("label", "predicted")} for each in score["confusions"]
        ],
    }


def _masked_example(
    example: dict[str, Any], text: str, vocabulary: Vocabulary, names: Mapping[str, str]
) -> dict[str, Any]:
    """The answer stays that for the real text, as the scores count it. No list keeps a word of a masked part."""
    shown = masked(text)[:EXAMPLE_CHARACTERS]
    typed = {word for word in vocabulary.tokens(shown) if masked_name(word) == word}
    read_as = {slip: word for slip, word in example["reasons"][0]["read_as"] if slip in typed}
    read_as = {slip: word for slip, word in read_as.items() if masked_name(word) == word}
    visible = typed.union(read_as.values())

    def masked_reason(reason: dict[str, Any]) -> dict[str, Any]:
        pieces = reason["pieces"]
        ends = accumulate(len(piece) for piece, _ in pieces)
        return reason | {
            "label": names[reason["label"]],
            "pieces": [
                [shown[end - len(piece) : end] or piece, worth]  # An ellipsis lies past the end.
                for (piece, worth), end in zip(pieces, ends, strict=True)
            ],
            "pairs": [pair for pair in reason["pairs"] if visible.issuperset(pair["word"].split())],
            "dimensions": [each | {"name": masked_name(each["name"])} for each in reason["dimensions"]],
            "read_as": list(read_as.items()),
            "ignored": [word for word in reason["ignored"] if word in typed],
        }

    return example | {
        "labels": [names[label] for label in example["labels"]],
        "predicted": example["predicted"] and [names[label] for label in example["predicted"]],
        "words": [word for word in example["words"] if word in visible],
        "reasons": list(map(masked_reason, example["reasons"])),
    }


def classifier_data(classifier: Classifier, texts: list[str], labels: LabelLists, unmasked: bool) -> dict[str, Any]:
    """With no texts, the score is the one that training kept, and there are no examples, whatever the file holds."""
    model = model_of(classifier)
    training = classifier.metadata.get("training", {})
    dev = training.get("dev")
    labels = respelled(labels, model.labels)
    score = plain(classifier.test(texts, labels if model.choice else [own[0] for own in labels]) if texts else dev)
    scored = [each["label"] for each in score["labels"]] if score else []
    every = list(dict.fromkeys(map(str, chain(classifier.labels, scored))))
    names = dict(zip(every, every if unmasked else masked_names(every), strict=True))

    def example(row: int) -> dict[str, Any]:
        found = examples.explained(model, texts[row], labels[row], EXAMPLE_CHARACTERS)
        return found if unmasked else _masked_example(found, texts[row], model.vectors.vocabulary, names)

    def words(top: list[Scored]) -> list[Scored]:
        return top if unmasked else [Scored(masked_name(word), worth) for word, worth in top]

    rows = examples.choose(labels, model.chosen(model.answer(texts).probabilities), EXAMPLES) if texts else []
    return {
        "labels": [
            {"name": names[str(label)], "words": words(classifier.top_words(label, topn=TOP_WORDS))}
            for label in classifier.labels
        ],
        "kept": words(classifier.top_words(topn=TOP_WORDS)),
        "score": score and _with_names(score, names),
        "scored_on": "the given texts" if texts else "the development set",
        "examples": list(map(example, rows)),
        "multi_label": classifier.multi_label,
        "pair_weights": int(model.pairs.weights.row_sizes.sum()) if model.pairs else 0,
        "sparsity": classifier.sparsity,
        "token_sparsity": classifier.token_sparsity,
        "words": len(classifier.vectors),
        "training": shown_settings(training) | {"dev": dev and {"accuracy": dev["accuracy"]}},
    }
