"""The demo command."""

import os
import shutil
import sys
from pathlib import Path
from typing import Annotated

import typer

from sparsewords._core.errors import InputError
from sparsewords.cli.models import health_line
from sparsewords.cli.output import AsJson, heading, note, print_json, progress_bar, say, table, words_of
from sparsewords.cli.shell import command_line
from sparsewords.corpus.docstrings import paragraphs
from sparsewords.io.atomic import atomic_file
from sparsewords.io.outputs import check_output
from sparsewords.report.page import write_report
from sparsewords.training.api import train

TOPICS = (
    "chebyshev",
    "lowpass",
    "cholesky",
    "spline",
    "masked",
    "hypothesis",
    "fourier",
    "eigenvectors",
    "bfgs",
    "raised",
)
PROBES = ("matrix", "distribution", "filter", "integral", "error", "polynomial")


def demo(
    output: Annotated[
        Path, typer.Option("--output", "-o", help="A folder for the corpus, the model and its report.")
    ] = Path("sparsewords-demo"),
    as_json: AsJson = False,
) -> None:
    """Train on the prose in NumPy's and SciPy's docstrings, and show what was learned. Needs no download."""
    output.mkdir(parents=True, exist_ok=True)
    corpus = output / "docstrings.txt"
    model = output / "model.safetensors"
    report = output / "report.html"
    for path in (model, report):
        if path.exists() and not corpus.exists():  # Then it is not from an earlier demo.
            raise InputError(f"{path}: demo would overwrite this file; move it, or choose another folder with -o")
        check_output(path, [])
    with atomic_file(corpus) as file:
        file.writelines(f"{paragraph}\n".encode() for paragraph in paragraphs())
    note("Training on NumPy's and SciPy's docstrings. The first run also compiles for this machine.")
    with progress_bar() as callback:
        vectors = train(corpus, dim=100, min_count=8, callback=callback)
    vectors.save(model)
    write_report(vectors, report, title="NumPy and SciPy docstrings")
    strongest = dict.fromkeys(int(vectors[word].argmax()) for word in TOPICS if word in vectors)
    dimensions = vectors.dimensions(strongest, topn=8)
    neighbours = {word: vectors.most_similar(word, topn=6) for word in PROBES if word in vectors}
    if as_json:
        print_json({"model": str(model), "report": str(report), "dimensions": dimensions, "neighbors": neighbours})
        return
    say(f"Learned from {vectors.metadata['training']['tokens']:,} words. {health_line(vectors)}")
    say()
    heading("Some dimensions, and their top words")
    table([], [(f"  {dimension.dimension}", words_of(dimension.top_words)) for dimension in dimensions], "rl")
    say()
    heading("Some words, and their neighbours")
    table([], [(f"  {word}", words_of(ranked)) for word, ranked in neighbours.items()], "ll")
    say()
    heading("Try next")
    say(f"  open {report.resolve().as_uri()}")
    program = "sparsewords"
    if not shutil.which(program):
        program = os.path.relpath(Path(sys.executable).with_name(program))
    for arguments in (
        ["explain", str(model), "order"],
        ["explain", str(model), "mean", "median"],
        ["dims", str(model), "--sort", "coherence"],
        ["train", "YOUR_TEXTS/", "-o", "yours.safetensors"],
    ):
        say(f"  {command_line([program, *arguments])}")
