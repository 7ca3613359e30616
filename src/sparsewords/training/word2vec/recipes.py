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
    epochs: int = 5  # This is the number for a large corpus.
    alpha: float = 0.05
    follows_corpus: bool = True  # If true, a small corpus gets more epochs.
    eases_sample: bool = False  # If true, a small corpus gets gentler subsampling.

    exported: Literal["targets", "contexts"] = "targets"
    divide: bool = True  # If true, the context step is divided by the number of context words.
    shrink: bool = True  # If true, windows are narrowed at random.
    spread: bool = True  # If true, negative samples are drawn evenly, by a low-discrepancy sequence.
    draws: bool = False  # If true, an input updates only two drawn negative samples, unless the vectors are signed.
    halves: bool = False  # If true, the matrices are stored as float16 where the CPU can convert it.
    group: int = 1  # This many positions share their negative samples.
    block: int = 1  # This many positions read their context vectors together.
    least_error: float = 0.0  # Smaller errors make no update. In gensim the limit is 0.0025, a score of −6.
    eta: float | None = None  # If set, this is the sums' constant rate, and thresholds are λ·t / count (Algorithm 1).
    target_ratio: float = 1.0  # Without `eta`, the sums' rate is this times alpha, and decays with it.
    rate_power: float = 0.0  # A word's rates fall with its number of updates, raised to this power.
    offset: float | None = None  # If set, a score is w · h + offset − log(negatives).
    balance: float = 0.0  # This sets how quickly the dimensions' thresholds move towards equal use.
    position_rate: float = 0.0  # The weights of the window's positions learn at this rate. With 0 there are none.
    forgetting: float = 0.0  # Over a run, weight decay shrinks old sums by exp(−this), and old contexts by its root.
    decay_every: int = 10  # Weight decay is applied once in so many steps, of a run's 500.
    steer_every: int = 2  # The threshold is set anew once in so many steps.
    fewest_nonzeros: int = 0  # The final threshold is lowered for a word that would keep fewer non-zeros.
    context_blend: float = 0.0  # Finishing moves a vector this far towards what its context vector predicts.
    spelling_blend: float = 0.0  # Finishing moves it this far towards the words that share its character n-grams.
    spelling_words: int = 1  # Among fewer words, spelling counts for less, as more lookalikes are so by chance.
    hard_cut: bool = False  # If true, finishing keeps a word's strongest values as they are.
    recodes: bool = False  # Where it can, training makes few zeros, and the vectors are then coded anew.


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

_QUALITY_SKIPGRAM = replace(_QUALITY, epochs=5, alpha=0.08, target_ratio=0.6, position_rate=0.0)

_TURBO = replace(
    _FAST,
    name="turbo",
    draws=True,
    halves=True,
    context_blend=2.0,
    spelling_blend=4.0,
    spelling_words=10_000,
    hard_cut=True,
    steer_every=5,
    balance=0.075,
    decay_every=20,
)

RECIPES = {
    ("recoded", "cbow"): replace(_QUALITY, name="recoded", recodes=True),
    ("recoded", "skipgram"): replace(_QUALITY_SKIPGRAM, name="recoded", recodes=True),
    ("quality", "cbow"): _QUALITY,
    ("quality", "skipgram"): _QUALITY_SKIPGRAM,
    ("paper", "cbow"): _PAPER,
    ("paper", "skipgram"): replace(_PAPER, alpha=0.025, eta=0.025),
    ("word2vec", "cbow"): _WORD2VEC,
    ("word2vec", "skipgram"): replace(_WORD2VEC, alpha=0.025),
    ("fast", "cbow"): _FAST,
    ("fast", "skipgram"): replace(_FAST, alpha=0.08),
    ("turbo", "cbow"): _TURBO,
    ("turbo", "skipgram"): replace(_TURBO, alpha=0.08, group=32, block=64),
}
PRESETS = tuple(dict.fromkeys(name for name, _ in RECIPES))
DEFAULT_PRESET = "recoded"
FORMER_DEFAULTS = ("quality",)  # A checkpoint of one of these is resumed without naming its preset.
