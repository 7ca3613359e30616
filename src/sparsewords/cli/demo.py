"""The demo command."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from sparsewords.cli.output import AsJson, as_records, heading, note, print_json, progress_bar, say, table
from sparsewords.cli.train import health_line
from sparsewords.files.atomic import atomic_file
from sparsewords.text.docstrings import paragraphs
from sparsewords.training import train

PROBES = ("matrix", "distribution", "filter", "integral", "error", "polynomial")


def demo(
    output: Annotated[Path, typer.Option("--output", "-o", help="A folder for the corpus and the model.")] = Path(
        "sparsewords-demo"
    ),
    as_json: AsJson = False,
) -> None:
    """Train on the prose in NumPy's and SciPy's docstrings, and show what was learned. Needs no download."""
    output.mkdir(parents=True, exist_ok=True)
    corpus, model = output / "docstrings.txt", output / "model.safetensors"
    with atomic_file(corpus) as file:
        file.writelines(f"{paragraph}\n".encode() for paragraph in paragraphs())
    note("Training on NumPy's and SciPy's docstrings. The first run also compiles for this machine.")
    with progress_bar() as callback:
        vectors = train(corpus, dim=100, min_count=8, callback=callback)
    vectors.save(model)
    probes = [word for word in PROBES if word in vectors]
    dimensions = {
        n: vectors.top_words(n, topn=8) for n in dict.fromkeys(int(vectors[word].argmax()) for word in probes)
    }
    neighbours = {word: vectors.most_similar(word, topn=6) for word in probes}
    if as_json:
        shown = {"dimensions": dimensions, "neighbors": neighbours}
        print_json(
            {"model": str(model)} | {key: {k: as_records(v) for k, v in group.items()} for key, group in shown.items()}
        )
        return
    say(f"Learned from {vectors.metadata['training']['tokens']:,} words. {health_line(vectors)}")
    for title, group in (
        ("Some dimensions, and their top words", dimensions),
        ("Some words, and their neighbours", neighbours),
    ):
        say()
        heading(title)
        table([], [(f"  {key}", " ".join(word for word, _ in ranked)) for key, ranked in group.items()], "ll")
    say()
    heading("Try next")
    for command in ("dims {}", "neighbors {} gradient", "train YOUR_TEXTS/ -o yours.safetensors"):
        say(f"  sparsewords {command.format(shlex.quote(str(model)))}")
