"""What the page needs to know about a classifier."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, chain, pairwise
from typing import Any

from sparsewords._core.display import plain
from sparsewords.classifier.classifier import Classifier
from sparsewords.classifier.dataset import LabelLists, choose_examples, respelled
from sparsewords.classifier.explain import explain_text
from sparsewords.report.masking import masked_name, masked_names, shown_settings
from sparsewords.text.metadata import Label
from sparsewords.text.tokenizer import Tokenizer
from sparsewords.text.tokenizer import mask_details as masked
from sparsewords.text.vocabulary import Scored, Vocabulary

TOP_WORDS = 20
EXAMPLES = 300
EXPLAINED_LABELS = 3
SHOWN_PAIRS = 3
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


def _pieces(text: str, tokenizer: Tokenizer) -> list[tuple[str, list[str]]]:
    """The text, cut before and after each token, and the tokens of each piece."""
    tokens: dict[tuple[int, int], list[str]] = {}
    for token, start, end in tokenizer.spans(text):
        tokens.setdefault((start, end), []).append(token)
    cuts = sorted({0, len(text), *chain.from_iterable(tokens)})
    return [(text[start:end], tokens.get((start, end), [])) for start, end in pairwise(cuts)]


def _reason(classifier: Classifier, text: str, label: Label, probability: float, characters: int) -> dict[str, Any]:
    """The text in pieces, each with its contribution to one label. A repeated word's is shared out."""
    found = explain_text(classifier.network, classifier.labels, text, classifier.labels.index(label), probability)
    vocabulary = classifier.vectors.vocabulary

    assert vocabulary.tokenizer

    def words(tokens: Iterable[str]) -> list[str]:
        return [found.read_as.get(word, word) for word in tokens]

    worth = dict(found.contributions)
    uses = Counter(words(vocabulary.tokens(text)))
    shown = text[:characters]
    pieces = [
        [piece, round(sum(worth.get(word, 0) / max(1, uses[word]) for word in words(tokens)), 3)]
        for piece, tokens in _pieces(shown, vocabulary.tokenizer)
    ]
    typed = set(vocabulary.tokens(shown))
    visible = typed.union(words(typed))
    pairs = [term for term in found.terms if " " in term.word and visible.issuperset(term.word.split())]
    pairs.sort(key=lambda term: -abs(term.score))
    return {
        "label": str(label),
        "probability": probability,
        "pieces": pieces + [[" …", 0]] * (len(shown) < len(text)),
        "pairs": plain(pairs[:SHOWN_PAIRS]),
        "dimensions": plain(found.dimensions[:SHOWN_PAIRS]),
        "read_as": [[slip, word] for slip, word in found.read_as.items() if slip in typed],
        "ignored": [word for word in found.unknown_words if word in typed],
    }


def _explained(classifier: Classifier, text: str, labels: Sequence[Label], characters: int) -> dict[str, Any]:
    """The answer with its reasons, as JSON holds them. Only so many `characters` of the text are kept."""
    vocabulary = classifier.vectors.vocabulary
    answers = classifier.decider.answer(classifier.network, [text])
    probabilities = dict(zip(classifier.labels, answers.probabilities[0].tolist(), strict=True))
    predicted = classifier.decider.chosen(answers.probabilities)[0]
    shown = predicted[:EXPLAINED_LABELS] or [max(probabilities, key=probabilities.__getitem__)]
    return {
        "labels": list(map(str, labels)),
        "predicted": list(map(str, predicted)) if answers.is_known[0] else None,
        "words": sorted(
            {vocabulary.words[row] for row in classifier.network.sequences([text[:characters]]).indices if row >= 0}
        ),
        "confidence": float(answers.confidence[0]),
        "reasons": [_reason(classifier, text, label, probabilities[label], characters) for label in shown],
    }


def classifier_data(classifier: Classifier, texts: list[str], labels: LabelLists, unmasked: bool) -> dict[str, Any]:
    """With no texts, the score is the one that training kept, and there are no examples, whatever the file holds."""
    training = classifier.metadata.get("training", {})
    dev = training.get("dev")
    labels = respelled(labels, classifier.labels)
    score = plain(
        classifier.test(texts, labels if classifier.multi_label else [own[0] for own in labels]) if texts else dev
    )
    scored = [each["label"] for each in score["labels"]] if score else []
    every = list(dict.fromkeys(map(str, chain(classifier.labels, scored))))
    names = dict(zip(every, every if unmasked else masked_names(every), strict=True))

    def example(row: int) -> dict[str, Any]:
        found = _explained(classifier, texts[row], labels[row], EXAMPLE_CHARACTERS)
        return found if unmasked else _masked_example(found, texts[row], classifier.vectors.vocabulary, names)

    def words(top: list[Scored]) -> list[Scored]:
        return top if unmasked else [Scored(masked_name(word), worth) for word, worth in top]

    answers = classifier.decider.answer(classifier.network, texts)
    rows = choose_examples(labels, classifier.decider.chosen(answers.probabilities), EXAMPLES) if texts else []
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
        "pair_weights": int(classifier.network.pairs.weights.row_sizes.sum()) if classifier.network.pairs else 0,
        "sparsity": classifier.sparsity,
        "token_sparsity": classifier.token_sparsity,
        "words": len(classifier.vectors),
        "training": shown_settings(training) | {"dev": dev and {"accuracy": dev["accuracy"]}},
    }
