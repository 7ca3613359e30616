"""Commands that look at a vector file."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from sparsewords._core.errors import InputError, blaming
from sparsewords._core.options import check_choice
from sparsewords.classifier.classifier import Classifier
from sparsewords.cli.flags import AsJson, Encoding, Force, Limit, Top, Vectors
from sparsewords.cli.output import heading, note, print_json, print_ranked, say, table
from sparsewords.io.outputs import check_not_input, check_output
from sparsewords.io.streams import kind_at
from sparsewords.report.page import load_any
from sparsewords.themes import methods, study
from sparsewords.vectors.formats import registry
from sparsewords.vectors.health import measure_health
from sparsewords.vectors.wordvectors import SECTIONS, WordVectors, load


def info(file: Vectors, limit: Limit = None, encoding: Encoding = None, as_json: AsJson = False) -> None:
    """Describe a model, a classifier, a study, an encoded corpus or a vector file."""
    facts = _corpus_facts(file) if kind_at(file) == "corpus" else _model_facts(file, limit, encoding)
    if as_json:
        print_json(facts)
    else:
        paragraph = facts.pop("methods", None)
        table([], _flatten(facts), "ll")
        if paragraph:
            say()
            heading("Methods")
            say(paragraph)


def _corpus_facts(file: Path) -> dict[str, Any]:
    from sparsewords.corpus.encoding import read_stored  # This imports Numba, which is slow to load.

    corpus = read_stored(file)
    if corpus is None:
        raise InputError(f"{file}: an encoded corpus can be read only from a plain file")
    sizes = {"tokens": corpus.encoded.tokens, "words": len(corpus.encoded.words), "min_count": corpus.min_count}
    return {"format": "corpus", **sizes, "tokenizer": corpus.tokenizer.settings()}


def _model_facts(file: Path, limit: int | None, encoding: str | None) -> dict[str, Any]:
    name, model = load_any(file, limit, encoding)
    vectors = model if isinstance(model, WordVectors) else model.vectors
    facts: dict[str, Any] = {"format": name, **asdict(measure_health(vectors))}
    if isinstance(model, Classifier):
        facts |= {"sparsity": model.sparsity, "token_sparsity": model.token_sparsity, "labels": model.labels}
    if isinstance(model, study.Study):
        facts |= study.summary(model) | {"methods": methods.paragraph(model)}
    else:
        facts |= {section: model.metadata[section] for section in SECTIONS if section in model.metadata}
    return facts


def _flatten(facts: dict[str, Any], prefix: str = "") -> list[tuple[str, str]]:
    rows = []
    for key, value in facts.items():
        if isinstance(value, dict):
            rows += _flatten(value, f"{prefix}{key}.")
        elif key in ("labels", "columns") and isinstance(value, list) and not prefix:
            rows.append((key, ", ".join(map(str, value))))
        elif value is not None and not isinstance(value, list):
            rows.append((prefix + key, f"{value:.4g}" if isinstance(value, float) else str(value)))
    return rows


def neighbors(
    vectors: Vectors,
    word: Annotated[str, typer.Argument(help="The word to start from.")],
    dimension: Annotated[str | None, typer.Option(help="Only in this sense: a dimension's number or name.")] = None,
    guess: Annotated[bool, typer.Option("--guess", help="Give an unknown word a vector from its spelling.")] = False,
    top: Top = 10,
    limit: Limit = None,
    encoding: Encoding = None,
    as_json: AsJson = False,
) -> None:
    """List the words nearest to WORD."""
    model = load(vectors, limit=limit, encoding=encoding)
    query = model.guess(word) if guess and word not in model else word
    print_ranked(model.most_similar(query, topn=top, dimension=dimension), "score" if dimension else "cosine", as_json)


def analogy(
    vectors: Vectors,
    a: Annotated[str, typer.Argument(help="As man is in: man is to king as woman is to what?")],
    b: Annotated[str, typer.Argument(help="As king is there.")],
    c: Annotated[str, typer.Argument(help="As woman is there.")],
    method: Annotated[str, typer.Option(help="3cosmul or 3cosadd.")] = "3cosmul",
    top: Top = 10,
    limit: Limit = None,
    encoding: Encoding = None,
    as_json: AsJson = False,
) -> None:
    """Answer: A is to B as C is to what?"""
    answers = load(vectors, limit=limit, encoding=encoding).analogy(a, b, c, topn=top, method=method)
    print_ranked(answers, "score", as_json)


def convert(
    vectors: Vectors,
    out: Annotated[Path, typer.Argument(help="The file to write.", show_default=False)],
    format: Annotated[
        str | None, typer.Option(help=f"{', '.join(registry.WRITTEN)}. Default: by OUT's extension.")
    ] = None,
    decode: Annotated[
        bool, typer.Option("--decode", help="Write the dense vectors that a result of sparsify stands for.")
    ] = False,
    limit: Limit = None,
    encoding: Encoding = None,
    force: Force = False,
) -> None:
    """Write vectors in another format."""
    chosen = check_choice("format", format or registry.format_for(out), registry.WRITTEN)
    check_output(out, "vectors" if chosen == "native" else "exported vectors", [vectors], force)
    if chosen == "projector":
        check_not_input(registry.words_path(out), [vectors])
    model = load(vectors, limit=limit, encoding=encoding)
    if decode:
        with blaming(vectors):
            model = model.decode()
    model.save(out, format=chosen, force=force)
    beside = f", and the words to {registry.words_path(out)}" if chosen == "projector" else ""
    note(f"Wrote {len(model):,} vectors of {model.dim:,} dimensions to {out} ({chosen}){beside}.")
