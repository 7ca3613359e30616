"""What is wrong with a freshly trained model, and what to change."""

from sparsewords.errors import plural
from sparsewords.vectors.health import measure_health
from sparsewords.vectors.wordvectors import WordVectors

COLLAPSED_COSINE = 0.8
FEW_TOKENS = 20_000
FEW_UPDATES = 2_000_000  # tokens times epochs


def problems(vectors: WordVectors) -> list[str]:
    health, training, found = measure_health(vectors), vectors.metadata["training"], []
    tokens, epochs, target = training["tokens"], training["epochs"], training["sparsity"]
    more_epochs = f"raise --epochs (now {epochs})"
    if tokens < FEW_TOKENS:
        found.append(
            f"the model is under-trained: {plural(tokens, 'word')} are too few to learn meanings from; use more text"
        )
    elif health.mean_cosine > COLLAPSED_COSINE:
        found.append(
            f"the model has collapsed: unrelated words have a mean cosine of {health.mean_cosine:.2f}; "
            f"{more_epochs} or use more text"
        )
    elif tokens * epochs < FEW_UPDATES:
        found.append(
            f"the model is probably under-trained, after {tokens * epochs:,} words in all; "
            f"{more_epochs} or use more text"
        )
    weaker = "lower --sparsity" if target is not None else "lower --l1"
    if health.zero_words:
        found.append(f"{plural(health.zero_words, 'word')} ended all-zero; {weaker}, or use the default preset")
    if health.dead_dimensions:
        found.append(f"{plural(health.dead_dimensions, 'dead dimension')}, used by no word; lower --dim or {weaker}")
    if target and abs(health.sparsity - target) > 0.005:
        found.append(
            f"the sparsity is {health.sparsity:.1%} and not {target:.1%}, as every word keeps a value; raise --dim"
        )
    return found
