"""Labelling a file: one row out for each row in."""

import json
from collections.abc import Iterator
from itertools import islice
from typing import IO, Any

from sparsewords._core.errors import listing, plural, warn
from sparsewords.classifier.classifier import Classifier, model_of
from sparsewords.io.cells import as_text, distinct
from sparsewords.io.sheets import encode_row
from sparsewords.io.tables import Table
from sparsewords.text.documents import Document

BATCH = 1024
EXPLAINED_WORDS = 10  # A table's cell shows only this many words, while JSON has them all.
NO_KNOWN_WORD = "no known word"


def _answers(
    classifier: Classifier, documents: Iterator[Document], explain: bool
) -> Iterator[tuple[Document, dict[str, Any]]]:
    flagged = 0
    first = 0
    done = 0
    while rows := list(islice(documents, BATCH)):
        probabilities, known = model_of(classifier).answer([document.text for document in rows])
        for document, row, best, words in zip(
            rows, probabilities.tolist(), probabilities.argmax(axis=1).tolist(), known.tolist(), strict=True
        ):
            done += 1
            if not words:
                flagged = flagged + 1
                first = first or done
            answer = {
                "prediction": classifier.labels[best] if words else None,
                "probability": row[best] if words else None,
                "probabilities": dict(zip(map(str, classifier.labels), row, strict=True)) if words else {},
                "flag": None if words else NO_KNOWN_WORD,
            }
            if explain:
                answer["explanation"] = dict(classifier.explain(document.text).contributions) if words else {}
            yield document, answer
    if flagged:
        warn(f"{plural(flagged, 'text')} had no known word (the first is row {first}), so got a flag and no label")


def _cell(document: Document, key: str) -> str:
    value = document.columns.get(key)
    return json.dumps(value, ensure_ascii=False, default=as_text) if isinstance(value, list) else document.cell(key)


def write_json_lines(file: IO[bytes], classifier: Classifier, documents: Iterator[Document], explain: bool) -> None:
    for document, answer in _answers(classifier, documents, explain):
        row = {key: None if value != value else value for key, value in document.columns.items()}  # JSON has no NaN.
        file.write(json.dumps({"row": row, **answer}, default=as_text).encode() + b"\n")


def write_table(
    file: IO[bytes], classifier: Classifier, table: Table, documents: Iterator[Document], explain: bool, separator: str
) -> None:
    added = [
        "prediction",
        "probability",
        *(f"p({label})" for label in classifier.labels),
        "flag",
        *["explanation"] * explain,
    ]
    file.write(encode_row(table.header + distinct(table.header + added)[len(table.header) :], separator))
    late: set[str] = set()
    for document, answer in _answers(classifier, documents, explain):
        late |= document.columns.keys() - table.keys
        cells = [_cell(document, key) for key in table.keys]
        if answer["flag"]:
            cells = cells + [""] * (2 + len(classifier.labels)) + [answer["flag"]]
        else:
            probabilities = [f"{value:.4f}" for value in (answer["probability"], *answer["probabilities"].values())]
            cells = [*cells, str(answer["prediction"]), *probabilities, ""]
        if explain:
            strongest = sorted(answer["explanation"].items(), key=lambda item: -abs(item[1]))[:EXPLAINED_WORDS]
            cells.append("; ".join(f"{word} {value:+.2f}" for word, value in strongest))
        file.write(encode_row(cells, separator))
    if late:
        warn(f"{table.name}: left out {listing(sorted(late))}, which the first rows lack; JSON Lines would keep all")
