"""The presets. A released recipe never changes: a better one gets a new name or version."""

from dataclasses import dataclass, replace
from typing import Literal

METHODS = ("cbow", "skipgram")


@dataclass(frozen=True)
class Recipe:
    name: str
    version: int = 1

    # Defaults, which the options of the same names override.
    sparsity: float = 0.9
    nonnegative: bool = False
    window: int = 10
    negative: int = 10
    min_count: int = 5
    sample: float = 1e-4
    epochs: int = 5  # on a large corpus
    alpha: float = 0.05
    follows_corpus: bool = True  # a small corpus gets more epochs ...
    eases_sample: bool = False  # ... and gentler subsampling

    exported: Literal["targets", "contexts"] = "targets"
    divide: bool = True  # the context step by the number of context words
    shrink: bool = True  # windows, at random
    spread: bool = True  # negatives evenly, by a low-discrepancy sequence
    group: int = 1  # positions that share their negatives
    block: int = 1  # positions that read their contexts together
    least_error: float = 0.0  # gensim ignores a negative that scores below −6, which is an error of 0.0025
    eta: float | None = None  # Algorithm 1: a constant rate for the sums, and thresholds of λ·t / count
    target_ratio: float = 1.0  # otherwise the sums' rate is this times alpha, decaying with it
    rate_power: float = 0.0  # a word's rates fall with its number of updates, to this power
    offset: float | None = None  # with one, a score is w · h + offset − log(negatives)
    balance: float = 0.0  # how quickly dimensions' thresholds move towards equal use
    position_rate: float = 0.0  # of the weights for each window position; 0 means none
    forgetting: float = 0.0  # weight decay: over a run, old sums shrink by exp(−this), and old contexts by its root
    fewest_nonzeros: int = 0  # in a word's vector
    context_blend: float = 0.0  # how far a finished vector moves towards what its context vector predicts
    spelling_blend: float = 0.0  # and towards the words that share its character n-grams


_PAPER = Recipe("paper", min_count=20, spread=False, eta=0.05, follows_corpus=False)
_WORD2VEC = Recipe("word2vec", sparsity=0.0, exported="contexts", divide=False, group=4, block=12, least_error=0.0025)
_FAST = Recipe(
    "fast",
    nonnegative=True,
    alpha=0.5,
    eases_sample=True,
    group=20,
    block=160,
    target_ratio=0.6,
    rate_power=0.2,
    offset=-2.7,
    balance=0.03,
    forgetting=0.75,
    fewest_nonzeros=3,
    context_blend=1.5,
)
_QUALITY = replace(
    _FAST,
    name="quality",
    sample=4e-5,
    epochs=10,
    target_ratio=0.4,
    position_rate=0.03,
    forgetting=2.5,
    context_blend=2.0,
    spelling_blend=3.0,
)

RECIPES = {
    ("quality", "cbow"): _QUALITY,
    ("quality", "skipgram"): replace(_QUALITY, epochs=5, alpha=0.08, target_ratio=0.6, position_rate=0.0),
    ("paper", "cbow"): _PAPER,
    ("paper", "skipgram"): replace(_PAPER, alpha=0.025, eta=0.025),
    ("word2vec", "cbow"): _WORD2VEC,
    ("word2vec", "skipgram"): replace(_WORD2VEC, alpha=0.025),
    ("fast", "cbow"): _FAST,
    ("fast", "skipgram"): replace(_FAST, alpha=0.08),
}
PRESETS = tuple(dict.fromkeys(name for name, _ in RECIPES))
DEFAULT_PRESET = "quality"
