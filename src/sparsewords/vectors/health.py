"""Figures that tell a sound model from a collapsed one."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from sparsewords._core.errors import plural, warn
from sparsewords._core.matrices import unit
from sparsewords.vectors.wordvectors import WordVectors


@dataclass(frozen=True)
class Health:
    words: int
    dim: int
    sparsity: float
    nonzeros_per_word: float
    zero_words: int
    dead_dimensions: int
    mean_cosine: float  # This is the average cosine of two different words taken at random.
    token_sparsity: float | None = None  # Here each word counts as often as it occurs, if the counts are known.
    most_nonzeros: int = 0


def measure_health(vectors: WordVectors) -> Health:
    rows = vectors.rows
    count = min(len(vectors), 1000, max(2, 10**7 // vectors.dim))
    sample = np.linspace(0, len(vectors) - 1, count).astype(np.int64)
    units = unit(rows.take(sample)).astype(np.float64)
    pairs = np.square(units.sum(axis=0)).sum() - np.square(units).sum()
    return Health(
        words=len(vectors.words),
        dim=vectors.dim,
        sparsity=vectors.sparsity,
        nonzeros_per_word=float(rows.row_sizes.mean()),
        zero_words=int((rows.row_sizes == 0).sum()),
        dead_dimensions=int((rows.column_sizes == 0).sum()),
        mean_cosine=float(pairs / max(1, len(sample) * (len(sample) - 1))),
        token_sparsity=vectors.token_sparsity,
        most_nonzeros=int(rows.row_sizes.max()),
    )


# --- What is wrong with a freshly made model, and what to change.

COLLAPSED_COSINE = 0.8
FEW_TOKENS = 20_000
FEW_UPDATES = 2_000_000  # With fewer tokens × epochs, a model is probably under-trained.
THIN_SAMPLE = 0.1  # Keeping a smaller share of the tokens is a fault only if it also leaves few updates.
FEW_SAMPLED = 200_000
FEW_SAMPLED_PER_WORD = 100
FLAT_LOSS = 0.01  # The loss is flat if its range over the run is less than this share of its first value.
SPARSITY_TOLERANCE = 0.005


def warn_of_problems(vectors: WordVectors) -> None:
    for problem in problems(measure_health(vectors), vectors.metadata):
        warn(problem)


def problems(health: Health, metadata: Mapping[str, Any]) -> list[str]:
    if "coding" in metadata:
        return list(_of_codes(health, metadata["coding"]))
    if metadata["training"].get("start_digest"):  # The model that it went on from decides how sound it is.
        return []
    return [*_of_learning(health, metadata["training"]), *_of_zeros(health, metadata["training"])]


def lasting_problems(health: Health, metadata: Mapping[str, Any]) -> Iterator[str]:
    """The same for any file. It may come from elsewhere, or have been edited since it was given its zeros."""
    of_learning = []
    with suppress(KeyError, TypeError, ValueError, AttributeError):  # Its record may be missing, or be anything.
        if not metadata["training"].get("start_digest"):
            of_learning = list(_of_learning(health, metadata["training"]))
    yield from of_learning
    if health.mean_cosine > COLLAPSED_COSINE and not of_learning:
        yield _collapse(health)
    if health.zero_words:
        yield f"the model has {plural(health.zero_words, 'all-zero word')}, with no value in any dimension"
    if health.dead_dimensions:
        yield f"the model has {plural(health.dead_dimensions, 'dead dimension')}, used by no word"


def _collapse(health: Health) -> str:
    return f"the model has collapsed: unrelated words have a mean cosine of {health.mean_cosine:.2f}"


def _of_learning(health: Health, training: Mapping[str, Any]) -> Iterator[str]:
    tokens = training["tokens"]
    epochs = training.get("epochs")
    remedy = f"raise `epochs` (now {epochs}) or use more text" if epochs else "use more text"
    share = training.get("sampled_share", 1)
    losses = [point["loss"] for point in training.get("history", [])]
    if tokens < FEW_TOKENS:
        yield f"the model is under-trained: {plural(tokens, 'word')} are too few to learn meanings from; use more text"
    elif share < THIN_SAMPLE and share * tokens * epochs < max(FEW_SAMPLED, FEW_SAMPLED_PER_WORD * health.words):
        yield (
            f"the model is under-trained: subsampling left about {plural(round(share * tokens), 'word')} of "
            f"{tokens:,} in each epoch; raise `sample` (now {training['sample']:g}), or give 0 to keep all"
        )
    elif len(losses) > 1 and max(losses) - min(losses) < FLAT_LOSS * losses[0]:
        weaker = ", or lower `l1`" if training.get("l1") else ""
        yield f"the model learned nothing, as its loss never moved; raise `alpha` (now {training['alpha']:g}){weaker}"
    elif health.mean_cosine > COLLAPSED_COSINE:
        yield f"{_collapse(health)}; {remedy}"
    elif epochs and tokens * epochs < FEW_UPDATES:
        yield f"the model is probably under-trained, after {tokens * epochs:,} words in all; {remedy}"


def _of_zeros(health: Health, training: Mapping[str, Any]) -> Iterator[str]:
    zero_words = f"{plural(health.zero_words, 'word')} ended all-zero"
    if training["method"] == "ppmi":
        if health.zero_words:
            yield f"{zero_words}, with no context more often than by chance; raise `dim` or `min_count`"
        return
    if "l1" not in training:  # This method has no penalty to lower.
        if health.zero_words:
            yield f"{zero_words}; raise `min_count`"
        return
    target = training.get("sparsity")
    weaker = "raise `nonzeros`" if training.get("nonzeros") else "lower `l1`" if target is None else "lower `sparsity`"
    if health.zero_words:
        yield f"{zero_words}; {weaker}, or use the default preset"
    if health.dead_dimensions:
        yield f"{plural(health.dead_dimensions, 'dead dimension')}, used by no word; lower `dim` or {weaker}"
    if target and training.get("recoded") and health.sparsity > target + SPARSITY_TOLERANCE:
        yield f"the sparsity is {health.sparsity:.1%} and not {target:.1%}, as more values would not help; lower `dim`"
    elif target and abs(health.sparsity - target) > SPARSITY_TOLERANCE:
        yield f"the sparsity is {health.sparsity:.1%} and not {target:.1%}, as every word keeps a value; raise `dim`"


def _of_codes(health: Health, coding: Mapping[str, Any]) -> Iterator[str]:
    target = coding["sparsity"]
    weaker = "raise `nonzeros`" if coding.get("nonzeros") else "`sparsity`"
    missed = f"the sparsity is {health.sparsity:.1%} and not {target or 0:.1%}"
    if target and health.sparsity < target - SPARSITY_TOLERANCE:
        yield f"{missed}, as every word keeps a value; lower `sparsity`, or use nnse or sc with a higher `dim`"
    elif target is not None and health.sparsity > target + SPARSITY_TOLERANCE:
        yield f"{missed}, as the codes need no more values than that; rotate can be as dense as you like"
    elif coding["l1"] and health.nonzeros_per_word < min(2, health.dim / 10):
        yield "most words keep a single value; `l1` applies to vectors of unit length, so try 0.05, or give `sparsity`"
    if health.zero_words:
        yield f"{plural(health.zero_words, 'word')} ended all-zero: they were so before, or no dimension suits them"
    if health.dead_dimensions and "method" in coding:  # Without a method, the dictionary was learned on other words.
        yield f"{plural(health.dead_dimensions, 'dead dimension')}, used by no word; lower `dim` or {weaker}"
