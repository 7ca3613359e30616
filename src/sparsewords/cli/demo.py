"""The demo command."""

import os
import shutil
import sys
from itertools import groupby
from pathlib import Path
from typing import Annotated

import typer

from sparsewords._core.errors import InputError
from sparsewords.cli.flags import AsJson
from sparsewords.cli.output import (
    command_line,
    heading,
    health_line,
    note,
    print_json,
    progress_bar,
    say,
    table,
    words_of,
)
from sparsewords.corpus.docstrings import Paragraph, paragraphs
from sparsewords.io.outputs import atomic_file, check_writable, write_table
from sparsewords.report.page import write_report
from sparsewords.themes.effects import chance, clearest_first
from sparsewords.themes.find import find_themes
from sparsewords.themes.study import Study
from sparsewords.training.train import train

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
THEMES = 40
COMPARED = ["scipy.stats", "scipy.signal", "scipy.optimize"]


def _write_collection(path: Path, prose: list[Paragraph]) -> None:
    """A row for each module, with all its paragraphs."""
    modules = groupby(prose, lambda paragraph: (paragraph.package, paragraph.module))
    rows = ((*names, "\n\n".join(paragraph.text for paragraph in own)) for names, own in modules)
    write_table(path, ["package", "module", "text"], rows)


def _print_study(study: Study) -> None:
    heading(f"The same text as a study: themes that differ among {', '.join(COMPARED)}")
    rows = []
    for result in clearest_first(study.compare("package", where={"package": COMPARED}))[:6]:
        highest = max(result.means, key=result.means.__getitem__)
        rows.append(
            (f"  {' '.join(study.themes[result.theme].words[:6])}", f"most in {highest}", chance("q", result.q))
        )
    table([], rows, "lll")


def demo(
    output: Annotated[
        Path, typer.Option("--output", "-o", help="A folder for the texts, a model, a study and their reports.")
    ] = Path("sparsewords-demo"),
    as_json: AsJson = False,
) -> None:
    """Train on the prose in NumPy's and SciPy's docstrings, find its themes, and show both. Needs no download."""
    output.mkdir(parents=True, exist_ok=True)
    corpus = output / "docstrings.txt"
    model = output / "model.safetensors"
    report = output / "report.html"
    collection = output / "modules.csv"
    study_file = output / "study.safetensors"
    study_report = output / "study.html"
    is_earlier_demo = corpus.exists() and collection.exists()
    for path in (corpus, model, report, collection, study_file, study_report):
        if path.exists() and not is_earlier_demo:
            raise InputError(f"{path}: demo would overwrite this file; move it, or choose another folder with -o")
        check_writable(path)
    prose = list(paragraphs())
    with atomic_file(corpus) as file:
        file.writelines(f"{paragraph.text}\n".encode() for paragraph in prose)
    _write_collection(collection, prose)
    note("Training on NumPy's and SciPy's docstrings. The first run also compiles for this machine.")
    with progress_bar() as callback:
        vectors = train(corpus, dim=100, min_count=8, callback=callback)
        study = find_themes(collection, themes=THEMES, callback=callback)
    study.save(study_file)
    write_report(study, study_report, title="Themes of NumPy's and SciPy's docstrings")
    vectors.save(model)
    write_report(vectors, report, title="NumPy and SciPy docstrings")
    strongest = dict.fromkeys(int(vectors[word].argmax()) for word in TOPICS if word in vectors)
    dimensions = vectors.dimensions(strongest, topn=8)
    neighbours = {word: vectors.most_similar(word, topn=6) for word in PROBES if word in vectors}
    if as_json:
        paths = {"model": model, "report": report, "study": study_file, "study_report": study_report}
        shown = {"dimensions": dimensions, "neighbors": neighbours, "themes": study.themes}
        print_json({name: str(path) for name, path in paths.items()} | shown)
        return
    say(f"Learned from {vectors.metadata['training']['tokens']:,} words. {health_line(vectors)}")
    say()
    heading("Some dimensions, and their top words")
    table([], [(f"  {dimension.dimension}", words_of(dimension.top_words)) for dimension in dimensions], "rl")
    say()
    heading("Some words, and their neighbours")
    table([], [(f"  {word}", words_of(ranked)) for word, ranked in neighbours.items()], "ll")
    say()
    _print_study(study)
    say()
    heading("Try next")
    say(f"  open {report.resolve().as_uri()}")
    say(f"  open {study_report.resolve().as_uri()}")
    program = "sparsewords"
    if not shutil.which(program):
        program = os.path.relpath(Path(sys.executable).with_name(program))
    for arguments in (
        ["explain", str(model), "order"],
        ["explain", str(model), "mean", "median"],
        ["dims", str(model), "--sort", "coherence"],
        ["themes", "usage", str(study_file), "order", "--by", "package"],
        ["themes", "find", "YOUR_TEXTS.csv", "-o", "study.safetensors"],
        ["train", "YOUR_TEXTS/", "-o", "yours.safetensors"],
    ):
        say(f"  {command_line([program, *arguments])}")
