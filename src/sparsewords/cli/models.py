"""Saving a model that took long to make, and telling the user about it."""

import secrets
import tempfile
import time
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from sparsewords._core.errors import plural
from sparsewords.cli.output import note, print_json, say
from sparsewords.vectors.advice import problems
from sparsewords.vectors.health import measure_health
from sparsewords.vectors.wordvectors import WordVectors


def _save_or_rescue(vectors: WordVectors, output: Path) -> None:
    try:
        vectors.save(output)
    except OSError:
        with suppress(OSError):
            vectors.save(spare := Path(tempfile.gettempdir(), f"sparsewords-{secrets.token_hex(4)}.safetensors"))
            note(f"The model is in {spare} instead.")
        raise


def health_line(vectors: WordVectors) -> str:
    found = problems(health := measure_health(vectors), vectors.metadata)
    return (
        f"Health: {'see the ' + ('warning' if len(found) == 1 else 'warnings') + ' above' if found else 'good'}. "
        f"{plural(health.words, 'word')} × {plural(health.dim, 'dimension')}, {health.sparsity:.1%} zeros, "
        f"{plural(health.zero_words, 'all-zero word')}, {plural(health.dead_dimensions, 'dead dimension')}, "
        f"mean cosine {health.mean_cosine:.2f}."
    )


def deliver(vectors: WordVectors, output: Path, began: float, as_json: bool) -> None:
    _save_or_rescue(vectors, output)
    correlation = vectors.metadata.get("coding", {}).get("cosine_correlation")
    if as_json:
        health = measure_health(vectors)
        loss = {"cosine_correlation": correlation} if "coding" in vectors.metadata else {}
        print_json({"model": str(output), **asdict(health), **loss, "problems": problems(health, vectors.metadata)})
        return
    say(f"Wrote {output} in {time.monotonic() - began:.0f} s.")
    say(health_line(vectors))
    if correlation is not None:
        say(f"The cosines before and after have a correlation of {correlation:.3f}, where 1 means nothing was lost.")
