"""Labelling a file: one row out for each row in."""

import json
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import IO, Any

from sparsewords._core.errors import plural, warn
from sparsewords.classifier.classifier import Classifier
from sparsewords.io.sheets import encode_row
from sparsewords.text.unlabelled import Sheet

BATCH = 1024
EXPLAINED_WORDS = 10  # in a cell; JSON has them all
NO_KNOWN_WORD = "no known word"


def _answers(classifier: Classifier, sheet: Sheet, explain: bool) -> Iterator[tuple[list[str], dict[str, Any]]]:
    flagged, first, done = 0, 0, 0
    while rows := list(islice(sheet.rows, BATCH)):
        chances, known = classifier._answer([cells[sheet.text_column] for cells in rows])
        for cells, row, best, words in zip(
            rows, chances.tolist(), chances.argmax(axis=1).tolist(), known.tolist(), strict=True
        ):
            done += 1
            if not words:
                flagged, first = flagged + 1, first or done
            answer = {
                "prediction": classifier.labels[best] if words else None,
                "probability": row[best] if words else None,
                "probabilities": dict(zip(map(str, classifier.labels), row, strict=True)) if words else {},
                "flag": None if words else NO_KNOWN_WORD,
            }
            if explain:
                answer["explanation"] = (
                    dict(classifier.explain(cells[sheet.text_column]).contributions) if words else {}
                )
            yield cells, answer
    if flagged:
        warn(f"{plural(flagged, 'text')} had no known word (the first is row {first}), so got a flag and no label")


def _distinct(names: Sequence[str]) -> list[str]:
    taken: dict[str, None] = {}
    for name in names:
        taken[
            next(new for n in range(1, len(names) + 2) if (new := name if n == 1 else f"{name}_{n}") not in taken)
        ] = None
    return list(taken)


def write_json_lines(file: IO[bytes], classifier: Classifier, sheet: Sheet, explain: bool) -> None:
    header = _distinct(sheet.header)
    for cells, answer in _answers(classifier, sheet, explain):
        file.write(json.dumps({"row": dict(zip(header, cells, strict=True)), **answer}).encode() + b"\n")


def write_table(file: IO[bytes], classifier: Classifier, sheet: Sheet, explain: bool, separator: str) -> None:
    added = [
        "prediction",
        "probability",
        *(f"p({label})" for label in classifier.labels),
        "flag",
        *["explanation"] * explain,
    ]
    file.write(encode_row(sheet.header + _distinct(sheet.header + added)[len(sheet.header) :], separator))
    for cells, answer in _answers(classifier, sheet, explain):
        if answer["flag"]:
            cells = cells + [""] * (2 + len(classifier.labels)) + [answer["flag"]]
        else:
            chances = [f"{chance:.4f}" for chance in (answer["probability"], *answer["probabilities"].values())]
            cells = [*cells, str(answer["prediction"]), *chances, ""]
        if explain:
            strongest = sorted(answer["explanation"].items(), key=lambda item: -abs(item[1]))[:EXPLAINED_WORDS]
            cells.append("; ".join(f"{word} {value:+.2f}" for word, value in strongest))
        file.write(encode_row(cells, separator))
