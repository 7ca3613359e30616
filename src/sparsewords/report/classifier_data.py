"""What the page needs to know about a classifier."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, chain, pairwise, product
from typing import Any

from sparsewords._core.display import plain
from sparsewords._core.work import blas_threads
from sparsewords.classifier.classifier import Classifier
from sparsewords.classifier.dataset import LabelLists, choose_examples, respelled
from sparsewords.classifier.explain import TextExplanation
from sparsewords.classifier.scores import Coverage
from sparsewords.report.masking import masked_name, masked_names, shown_settings
from sparsewords.text.metadata import Label
from sparsewords.text.tokenizer import Tokenizer
from sparsewords.text.tokenizer import mask_details as masked
from sparsewords.text.vocabulary import Scored, Vocabulary

TOP_WORDS = 20
MOST_EXAMPLES = 4000
RIGHT_EXAMPLES = 300
TEXT_CHARACTERS = 1_000_000  # The examples have about so many in all.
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
        return (
            reason
            | {
                "label": names.get(reason["label"]),  # A text with no known word has none.
                "against": reason["against"] and names[reason["against"]],
                "pieces": [
                    [shown[end - len(piece) : end] or piece, worth]  # An ellipsis lies past the end.
                    for (piece, worth), end in zip(pieces, ends, strict=True)
                ],
                "pairs": [pair for pair in reason["pairs"] if visible.issuperset(pair["word"].split())],
                "dimensions": [each | {"name": masked_name(each["name"])} for each in reason["dimensions"]],
                "read_as": list(read_as.items()),
                "ignored": [word for word in reason["ignored"] if word in typed],
            }
        )

    return example | {
        "labels": [names[label] for label in example["labels"]],
        "predicted": [names[label] for label in example["predicted"]],
        "reasons": list(map(masked_reason, example["reasons"])),
    }


def _pieces(text: str, tokenizer: Tokenizer) -> list[tuple[str, list[str]]]:
    """The text, cut before and after each token, and the tokens of each piece."""
    tokens: dict[tuple[int, int], list[str]] = {}
    for token, start, end in tokenizer.spans(text):
        tokens.setdefault((start, end), []).append(token)
    cuts = sorted({0, len(text), *chain.from_iterable(tokens)})
    return [(text[start:end], tokens.get((start, end), [])) for start, end in pairwise(cuts)]


def _reason(vocabulary: Vocabulary, text: str, found: TextExplanation) -> dict[str, Any]:
    """The text in pieces, each with its contribution. A repeated word's is shared out."""
    assert vocabulary.tokenizer

    def words(tokens: Iterable[str]) -> list[str]:
        return [found.read_as.get(word, word) for word in tokens]

    worth = dict(found.contributions)
    uses = Counter(words(vocabulary.tokens(found.text)))
    shown = text[:EXAMPLE_CHARACTERS]
    start = max(0, text.find(found.text))  # A greeting and a signature may not have been read.
    end = start + len(found.text)
    pieces = [
        [piece, round(sum(worth.get(word, 0) / max(1, uses[word]) for word in words(tokens)), 3)]
        for piece, tokens in _pieces(shown[start:end], vocabulary.tokenizer)
    ]
    pieces = [[shown[:start], 0], *pieces, [shown[end:], 0], [" …" * (len(shown) < len(text)), 0]]
    typed = set(vocabulary.tokens(shown))
    visible = typed.union(words(typed))
    pairs = [term for term in found.terms if " " in term.word and visible.issuperset(term.word.split())]
    pairs.sort(key=lambda term: -abs(term.score))
    return {
        "label": str(found.label),
        "against": None if found.against is None else str(found.against),
        "probability": round(found.probability, 4),
        "pieces": [piece for piece in pieces if piece[0]],
        "pairs": [{"word": word, "score": round(score, 3)} for word, score in pairs[:SHOWN_PAIRS]],
        "dimensions": [{"name": each.name, "score": round(each.score, 3)} for each in found.dimensions[:SHOWN_PAIRS]],
        "read_as": [[slip, word] for slip, word in found.read_as.items() if slip in typed],
        "ignored": [word for word in found.unknown_words if word in typed],
    }


def _explanations(
    classifier: Classifier, text: str, wanted: Sequence[Label], given: Sequence[Label]
) -> list[TextExplanation]:
    """A wrong answer is explained against the true label. Of several labels, the wrong and the missed come first."""
    missed = [label for label in wanted if label not in given and label in classifier.labels]
    if not classifier.multi_label:
        rival = missed[0] if missed and given else None
        return [classifier.explain(text, label=given[0] if given else None, against=rival)]
    shown = sorted([*given, *missed], key=lambda label: label in given and label in wanted)[:EXPLAINED_LABELS]
    return [classifier.explain(text, label=label) for label in shown] or [classifier.explain(text)]


def _example_rows(truth: LabelLists, answers: LabelLists) -> list[int]:
    """The mistakes, with the commonest kind first; and then some right answers, which go round the labels."""
    mistakes: dict[tuple[Label, ...], list[int]] = {}
    right = []
    for row, (wanted, given) in enumerate(zip(truth, answers, strict=True)):
        missed = [label for label in wanted if label not in given]
        wrong = [label for label in given if label not in wanted]
        if not missed and not wrong:
            right.append(row)
            continue
        for kind in product(*filter(None, (missed, wrong))):
            mistakes.setdefault(kind, []).append(row)
    labels = [truth[row] for row in right]
    chosen = [right[at] for at in choose_examples(labels, labels, RIGHT_EXAMPLES)] if right else []
    return list(dict.fromkeys(chain(*sorted(mistakes.values(), key=len, reverse=True), chosen)))


def _examples(classifier: Classifier, texts: list[str], labels: LabelLists) -> Iterator[tuple[str, dict[str, Any]]]:
    """Every mistake that fits, and then some right answers. Each text comes with its answer and the reasons."""
    answers = classifier.decider.answer(classifier.network, texts)
    chosen = classifier.decider.chosen(answers.probabilities)
    given = [own if is_known else [] for own, is_known in zip(chosen, answers.is_known, strict=True)]
    room = TEXT_CHARACTERS
    for row in _example_rows(labels, given)[:MOST_EXAMPLES]:
        found = _explanations(classifier, texts[row], labels[row], given[row])
        probabilities = dict(zip(classifier.labels, answers.probabilities[row].tolist(), strict=True))
        example = {
            "labels": list(map(str, labels[row])),
            "predicted": list(map(str, given[row])),
            "of_labels": [round(probabilities.get(label, 0), 4) for label in labels[row]],
            "is_known": bool(answers.is_known[row]),
            "confidence": round(float(answers.confidence[row]), 3),
            "reasons": [_reason(classifier.vectors.vocabulary, texts[row], each) for each in found],
        }
        yield texts[row], example
        room -= len(found) * min(len(texts[row]), EXAMPLE_CHARACTERS)
        if room <= 0:
            break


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

    def words(top: list[Scored]) -> list[Scored]:
        return top if unmasked else [Scored(masked_name(word), worth) for word, worth in top]

    with blas_threads(1):
        examples = [
            example if unmasked else _masked_example(example, text, classifier.vectors.vocabulary, names)
            for text, example in (_examples(classifier, texts, labels) if texts else ())
        ]
    steps = [Coverage(**step) for step in score.get("coverage", [])] if score else []
    return {
        "labels": [
            {"name": names[str(label)], "words": words(classifier.top_words(label, topn=TOP_WORDS))}
            for label in classifier.labels
        ],
        "kept": words(classifier.top_words(topn=TOP_WORDS)),
        "score": score and _with_names(score, names),
        "scored_on": "the given texts" if texts else "the development set",
        "abstains": classifier.decider.abstains_for(steps),
        "examples": examples,
        "multi_label": classifier.multi_label,
        "pair_weights": int(classifier.network.pairs.weights.row_sizes.sum()) if classifier.network.pairs else 0,
        "sparsity": classifier.sparsity,
        "token_sparsity": classifier.token_sparsity,
        "words": len(classifier.vectors),
        "training": shown_settings(training) | {"dev": dev and {"accuracy": dev["accuracy"]}},
    }
