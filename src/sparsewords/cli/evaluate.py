"""The evaluate command."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from sparsewords._core.errors import blaming
from sparsewords.cli.flags import AsJson, Encoding, Limit
from sparsewords.cli.output import percent, print_json, say, table
from sparsewords.evaluation.scorecard import choose_suite, scorecard
from sparsewords.io.streams import check_readable
from sparsewords.vectors.wordvectors import load

_TITLES = {"ws353": "WS-353", "simlex": "SimLex-999", "rw": "Rare Words"}


def evaluate(
    vectors: Annotated[list[Path], typer.Argument(help="Models or vector files, to be shown side by side.")],
    similarity: Annotated[list[Path] | None, typer.Option(help="A file of word pairs with scores. Repeatable.")] = None,
    analogy: Annotated[list[Path] | None, typer.Option(help="A file of four-word analogies. Repeatable.")] = None,
    judge: Annotated[
        Path | None, typer.Option(help="Other vectors, which try to spot each dimension's intruder.")
    ] = None,
    limit: Limit = None,
    encoding: Encoding = None,
    as_json: AsJson = False,
) -> None:
    """Score vectors on analogies, word similarity and word intrusion.

    With no benchmark named, it uses the four of Sun et al.: from $SPARSEWORDS_DATA/words if that is set, else
    downloaded once.
    """
    for path in vectors:
        check_readable(path)
    suite = choose_suite(analogy or (), similarity or (), encoding)
    judging = load(judge, encoding=encoding) if judge else None
    cards = []
    for path in vectors:
        model = load(path, limit=limit, encoding=encoding)
        with blaming(path):
            cards.append({"file": str(path), **scorecard(model, suite, judging)})
    if as_json:
        print_json(cards)
        return
    header = ["", *(cell for card in cards for cell in (card["file"], "coverage"))]
    lines = zip(*map(_column, cards), strict=True)
    body = [(line[0][0], *(cell for _, *cells in line for cell in cells)) for line in lines]
    table(header, body, "l" + "rr" * len(cards))
    say()
    say("Scores are × 100, except DistRatio. Coverage is the questions or pairs whose words are all known.")


def _scored(title: str, figures: dict[str, Any], key: str = "accuracy") -> tuple[str, str, str]:
    return title, percent(figures[key]), f"{figures['used']}/{figures['total']}"


def _column(card: dict[str, Any]) -> Iterator[tuple[str, str, str]]:
    yield "words", f"{card['words']:,}", ""
    yield "dimensions", f"{card['dim']:,}", ""
    yield "sparsity", percent(card["sparsity"]), ""
    yield "  by tokens", percent(card["token_sparsity"]), ""
    for name, figures in card["analogy"].items():
        yield _scored(f"{name} (3CosMul)", figures)
        for kind in ("semantic", "syntactic"):
            if figures[kind]["total"]:
                yield _scored(f"  {kind}", figures[kind])
                for section, score in figures["sections"].items():
                    if section.lower().startswith("gram") == (kind == "syntactic"):
                        yield _scored(f"    {section}", score)
        yield _scored(f"{name} (3CosAdd)", figures["3cosadd"])
    for name, figures in card["similarity"].items():
        yield _scored(_TITLES.get(name, name), figures, "spearman")
    yield "average", percent(card["average"]), ""
    intrusion = card["intrusion"]
    counted = f"{intrusion['dimensions'] - intrusion['skipped']}/{intrusion['dimensions']}"
    for title, key in (("DistRatio", "dist_ratio"), ("DistRatio, unit median", "dist_ratio_unit_median")):
        yield title, "-" if intrusion[key] is None else f"{intrusion[key]:.2f}", counted
    if intrusion["accuracy"] is not None:
        yield "intrusion", percent(intrusion["accuracy"]), ""
        yield "intrusion, top 50", percent(intrusion["accuracy_top50"]), ""
    yield "all-zero words", f"{intrusion['zero_words']:,}", ""
    yield "dead dimensions", f"{intrusion['dead_dimensions']:,}", ""
