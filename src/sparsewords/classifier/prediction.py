"""Labelling a file: one row out for each row in."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from sparsewords._core.display import plain
from sparsewords._core.errors import InputError, listing, plural, warn
from sparsewords._core.matrices import Floats
from sparsewords.classifier.classifier import Classifier
from sparsewords.classifier.confidence import Abstention
from sparsewords.classifier.explain import TextExplanation, explain_text
from sparsewords.io.documents import Document
from sparsewords.io.json_tables import FlatRow
from sparsewords.io.outputs import encode_row
from sparsewords.io.tables import Table, as_text, distinct
from sparsewords.text.metadata import Label

BATCH = 1024
EXPLAINED_WORDS = 10  # A table's cell shows only this many words, while JSON has them all.
EXPLAINED_DIMENSIONS = 3
BETWEEN_LABELS = "; "
NO_KNOWN_WORD = "no known word"
UNFAMILIAR = "no word of the training texts"
LOW_CONFIDENCE = "low confidence"
NO_TEXT = "an empty or missing text"  # A warning says this, while the row's flag is `NO_KNOWN_WORD`.
# Unless a cut-off is asked for, a text is flagged if its confidence is below this, and below all but this share of
# the development rows.
PLAINLY_LOW = 0.15
PLAINLY_FEW = 0.02
ENOUGH_ROWS = 30  # With fewer, the share of doubtful texts says little.


@dataclass(frozen=True)
class Prediction:
    document: Document
    labels: list[Label] | None  # A row that gets no answer has None.
    probabilities: Floats | None
    confidence: float
    flag: str | None
    explanations: list[TextExplanation]  # There is one for each of the labels, or else for the likeliest.


def in_batches(documents: Iterator[Document]) -> Iterator[list[Document]]:
    return iter(lambda: list(islice(documents, BATCH)), [])


def _cell(document: Document, key: str) -> str:
    value = document.columns.get(key)
    return json.dumps(value, ensure_ascii=False, default=as_text) if isinstance(value, list) else document.cell(key)


def _words_cell(reason: TextExplanation) -> str:
    strongest = sorted(reason.terms, key=lambda term: -abs(term.score))[:EXPLAINED_WORDS]
    return "; ".join(f"{reason.shown(term)} {score:+.2f}" for term, score in strongest)


def _dimensions_cell(reason: TextExplanation) -> str:
    return "; ".join(f"{share.name} {share.score:+.2f}" for share in reason.dimensions[:EXPLAINED_DIMENSIONS])


class Predictor:
    """It gives the output for each batch of rows as soon as that is answered, and warns of flagged rows at the end."""

    def __init__(self, classifier: Classifier, explain: bool, top: int | None, abstention: Abstention | None) -> None:
        self._network = classifier.network
        self._decider = classifier.decider
        self._explain = explain
        self._top = top and min(top, len(classifier.labels))
        self._abstention = abstention
        self._cut_off = abstention.confidence if abstention else 0.0
        if not abstention and classifier.decider.dev_confidences is not None:
            self._cut_off = min(PLAINLY_LOW, float(np.quantile(classifier.decider.dev_confidences, PLAINLY_FEW)))
        self._rows = 0
        self._flagged: Counter[str] = Counter()
        self._first_flagged: dict[str, str] = {}

    def _explanations(self, text: str, labels: list[Label], probabilities: Floats) -> list[TextExplanation]:
        every = self._decider.labels
        [text] = self._decider.as_read(self._network, [text])
        numbers = list(map(every.index, labels)) or [int(probabilities.argmax())]
        return [explain_text(self._network, every, text, number, float(probabilities[number])) for number in numbers]

    def _predict(self, documents: list[Document]) -> Iterator[Prediction]:
        answers = self._decider.answer(self._network, [document.text for document in documents])
        chosen = self._decider.chosen(answers.probabilities)
        for document, labels, probabilities, confidence, is_known, is_familiar in zip(
            documents, chosen, *answers, strict=True
        ):
            self._rows += 1
            doubt = LOW_CONFIDENCE if confidence < self._cut_off else None
            if flag := NO_KNOWN_WORD if not is_known else UNFAMILIAR if not is_familiar else doubt:
                cause = flag if document.text.strip() else NO_TEXT
                self._flagged[cause] += 1
                self._first_flagged.setdefault(cause, document.place)
            yield Prediction(
                document,
                labels if is_known and not (flag and self._abstention) else None,
                probabilities if is_known else None,
                float(confidence),
                flag,
                self._explanations(document.text, labels, probabilities) if self._explain else [],
            )

    def _warn(self) -> None:
        for cause, count in self._flagged.items():
            outcome = "a flag and no label" if cause in (NO_KNOWN_WORD, NO_TEXT) or self._abstention else "a flag"
            counted = plural(count, "row" if cause == NO_TEXT else "text")
            warn(f"{counted} had {cause} (the first is at {self._first_flagged[cause]}), so got {outcome}")
        share = (self._flagged[LOW_CONFIDENCE] + self._flagged[UNFAMILIAR]) / max(1, self._rows)
        if self._abstention and self._rows >= ENOUGH_ROWS and share > 2 * self._abstention.share + 0.1:
            warn(
                f"{share:.0%} of the texts had low confidence, against {self._abstention.share:.0%} of the development "
                "rows, so they differ from the training texts; train on such texts"
            )

    def _shown(self, probabilities: Floats | None) -> dict[Label, float]:
        """Every label with its probability, or only the top ones with the likeliest first."""
        if probabilities is None:
            return {}
        if not self._top:
            return dict(zip(self._decider.labels, probabilities.tolist(), strict=True))
        columns = np.argsort(-probabilities, kind="stable")[: self._top]
        return {self._decider.labels[column]: float(probabilities[column]) for column in columns}

    def _as_object(self, answer: Prediction) -> dict[str, Any]:
        shown = self._shown(answer.probabilities)
        row = answer.document.columns
        columns = (row.nested if isinstance(row, FlatRow) else row).items()
        result: dict[str, Any] = {
            "row": {key: None if value != value else value for key, value in columns},  # JSON has no NaN.
            "prediction": answer.labels if self._decider.choice or answer.labels is None else answer.labels[0],
            "probability": max(shown.values()) if answer.labels else None,
            "probabilities": {str(label): probability for label, probability in shown.items()},
            "flag": answer.flag,
            "confidence": answer.confidence,
        }
        if self._top:
            result["top"] = [{"label": label, "probability": probability} for label, probability in shown.items()]
        if self._explain:
            first = answer.explanations[0]
            reasons = answer.explanations if shown else []
            result["explanation"] = dict(first.contributions) if shown else {}
            result["reasons"] = [
                {"label": reason.label, "terms": dict(reason.terms), "dimensions": plain(reason.dimensions)}
                for reason in reasons
            ]
            result |= {"read_as": first.read_as, "ignored": first.unknown_words}
        return result

    def json_lines(self, batches: Iterable[list[Document]]) -> Iterator[bytes]:
        for batch in batches:
            lines = (json.dumps(self._as_object(answer), default=as_text) + "\n" for answer in self._predict(batch))
            yield "".join(lines).encode()
        self._warn()

    def _score_columns(self) -> list[str]:
        if self._top:
            return [f"{name}_{rank}" for rank in range(1, self._top + 1) for name in ("label", "probability")]
        return [f"p({label})" for label in self._decider.labels]

    def _as_cells(self, answer: Prediction) -> list[str]:
        shown = self._shown(answer.probabilities)
        cells = ["", ""]
        if answer.labels:
            cells = [BETWEEN_LABELS.join(map(str, answer.labels)), f"{max(shown.values()):.4f}"]
        for label, probability in shown.items():
            cells += [str(label), f"{probability:.4f}"] if self._top else [f"{probability:.4f}"]
        if not shown:
            cells += [""] * len(self._score_columns())
        cells.append(answer.flag or "")
        if self._explain:
            reasons = answer.explanations if shown else []
            prefixes = [f"{reason.label}: " if self._decider.choice else "" for reason in reasons]
            cells.append(" | ".join(map(str.__add__, prefixes, map(_words_cell, reasons))))
            cells.append(" ".join(answer.explanations[0].unknown_words))
            if self._network.dimension_names:
                cells.append(" | ".join(map(str.__add__, prefixes, map(_dimensions_cell, reasons))))
        return [*cells, f"{answer.confidence:.4f}"]

    def table(self, table: Table, batches: Iterable[list[Document]], separator: str) -> Iterator[bytes]:
        added = ["prediction", "probability", *self._score_columns(), "flag"]
        if self._explain:
            added += ["explanation", "ignored", *["dimensions"] * bool(self._network.dimension_names)]
        added.append("confidence")
        names = distinct([*table.header, *added])[len(table.header) :]
        if renamed := [f"{name} is {new}" for name, new in zip(added, names, strict=True) if new != name]:
            warn(f"{table.name} already has columns with the output's names, so the new {', '.join(renamed[:4])}")
        yield encode_row(table.header + names, separator)
        for batch in batches:
            lines = []
            for answer in self._predict(batch):
                if late := sorted(answer.document.columns.keys() - table.keys):  # Only a live pipe can have any.
                    where = f"{table.name}, {answer.document.place}"
                    raise InputError(f"{where}: the header is written, and has no column {listing(late)}; give `json`")
                cells = [_cell(answer.document, key) for key in table.keys]
                lines.append(encode_row(cells + self._as_cells(answer), separator))
            yield b"".join(lines)
        self._warn()
