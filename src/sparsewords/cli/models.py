"""Saving a model that took long to make, and telling the user about it."""

import secrets
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path

import typer

from sparsewords._core.errors import plural
from sparsewords._core.progress import hold_signals, keeping_result
from sparsewords.cli.output import note, print_json, say, with_flags
from sparsewords.report.models import Model
from sparsewords.vectors.advice import problems
from sparsewords.vectors.health import measure_health
from sparsewords.vectors.wordvectors import WordVectors, data_of


@contextmanager
def saving_before_stopping() -> Iterator[None]:
    """Around training and saving. A signal that comes between the two ends the command only after the block."""
    with keeping_result() as signals:
        yield
    if signals:
        raise typer.Exit(128 + signals[0])


def save_or_rescue(model: Model, output: Path) -> None:
    hold_signals()
    try:
        model.save(output, force=True)  # The output was checked before the work began.
    except OSError:
        spare = Path(tempfile.gettempdir(), f"sparsewords-{secrets.token_hex(4)}.safetensors")
        with suppress(OSError):
            model.save(spare)
            note(f"The model is in {spare} instead.")
        raise


def health_line(vectors: WordVectors) -> str:
    found = problems(health := measure_health(data_of(vectors)), vectors.metadata)
    by_tokens = f" ({health.token_sparsity:.1%} by tokens)" if health.token_sparsity else ""
    return (
        f"Health: {'see the ' + ('warning' if len(found) == 1 else 'warnings') + ' above' if found else 'good'}. "
        f"{plural(health.words, 'word')} × {plural(health.dim, 'dimension')}, {health.sparsity:.1%} zeros{by_tokens}, "
        f"{plural(health.zero_words, 'all-zero word')}, {plural(health.dead_dimensions, 'dead dimension')}, "
        f"mean cosine {health.mean_cosine:.2f}."
    )


def deliver(vectors: WordVectors, output: Path, began: float, as_json: bool) -> None:
    save_or_rescue(vectors, output)
    correlation = vectors.metadata.get("coding", {}).get("cosine_correlation")
    if as_json:
        health = measure_health(data_of(vectors))
        loss = {"cosine_correlation": correlation} if "coding" in vectors.metadata else {}
        print_json(
            {
                "model": str(output),
                **asdict(health),
                **loss,
                "problems": list(map(with_flags, problems(health, vectors.metadata))),
            }
        )
        return
    say(f"Wrote {output} in {time.monotonic() - began:.0f} s.")
    say(health_line(vectors))
    if correlation is not None:
        say(f"The cosines before and after have a correlation of {correlation:.3f}, where 1 means nothing was lost.")
