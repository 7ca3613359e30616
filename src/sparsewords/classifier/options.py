"""The options of a classifier, validated once."""

from dataclasses import dataclass, replace
from typing import Any, Literal, Self, TypeAlias

from sparsewords._core import checks
from sparsewords._core.errors import OptionError

MASKS = ("real", "binary", "none")
LARGE_DATA = 500_000  # This counts the distinct words of each text, over all texts.

VectorKind: TypeAlias = Literal["dense", "readable", "none"]  # This is the kind of vectors that training was given.


@dataclass(frozen=True)
class ClassifierOptions:
    """The defaults are the preset `quality`. The fields down to `threads` are the user's; the rest is the recipe."""

    preset: str = "quality"
    preset_version: int = 1
    mask: str = "real"
    sparsity: float | None = 0.9
    l1: float | None = None
    pairs: bool = True
    balanced: bool = False
    multi_label: bool = False
    unseen_words: int = 50_000
    examples: int = 0
    dim: int = 300
    epochs: int | None = None
    batch_size: int = 64
    seed: int = 0
    threads: int = 1

    loss: str = "softmax"  # This is a key of `losses.LOSSES`.
    pooling: str = "root"  # The distinct words' sum is divided by √(their number), or by their number if "mean".
    scale: float = 1.0  # The given vectors are rescaled to this root mean square.
    hidden: tuple[int, ...] = (300,)
    start_range: float | None = None  # The layers' weights start uniform within ± this, or ± 1 / √inputs if None.
    dropout: float = 0.3
    word_dropout: float = 0.15
    gate_rank: int = 32  # This is the width of the gate, which gives even unseen words a mask. With 0 there is no gate.
    mask_start: tuple[float, float] = (1.0, 0.5)  # Masks start at a + b·|W| / scale, so small entries go first.
    mask_cap: float | None = None  # No mask starts further than this above the threshold for the wanted sparsity.
    layer_rate: float = 2e-3
    gate_rate: float = 1e-3
    mask_rate: float = 1e-2
    vector_rate: float = 0.0
    row_epsilon: float = 1e-3  # A large ε in Adam keeps a rare word's few gradients from counting in full.
    weight_decay: float = 0.2  # The decay is applied apart from the gradient, as in AdamW.
    l2: float = 0.0  # This weighs an L2 penalty that is part of the loss.
    averaging: float = 0.995  # The moving average of the layers and the gate keeps this share of itself at each step.
    max_epochs: int = 20
    patience: int = 2
    last_pass: bool = True  # If development rows were split off, training ends with a pass over all rows.
    prunes: bool = False  # Training has no penalty, and afterwards each word keeps the values that matter most.
    adds: bool = False  # Training adds M to the vectors, in place of multiplying them by it.
    factor_gain: float = 0.0  # The sum W + M is multiplied by exp(this × a value that is learned for each word).
    common_words: float = 0.0  # A word that is in this share of the texts starts at half its length. 0 changes none.
    adversarial: float = 0.0  # Each text's vector is moved this share of its length, the way that hurts most.
    spelling: bool = False  # An unknown word is read as a known one that is spelled nearly the same.
    calibrates: bool = False  # The logits are rescaled to fit the development set.

    @classmethod
    def resolve(cls, preset: str | None, start: VectorKind, **given: Any) -> Self:
        has_vectors = start != "none"
        is_penalised = given["mask"] == "binary" or given["l1"] is not None
        name = checks.choice("preset", preset or ("quality" if is_penalised else "pruned"), PRESETS)
        base = cls(preset=name, **PRESETS[name])
        if base.prunes and is_penalised:
            raise OptionError(f"the preset {name} has no penalty, so it takes no binary `mask` or `l1`; choose quality")
        mask = checks.choice("mask", given["mask"], MASKS)
        if name == "paper" and mask == "real" and has_vectors:
            base = replace(base, **_PAPER_REAL_MASK)
        sparsity, l1 = checks.penalty(given["sparsity"], given["l1"])
        if mask == "none" and (sparsity or l1):
            raise OptionError("`sparsity` and `l1` need a mask; choose the mask real or binary")
        if has_vectors and given["dim"] is not None:
            raise OptionError("`dim` comes from the vectors, so it can be given only without them")
        options = replace(
            base,
            mask=mask,
            sparsity=0.0 if mask == "none" else base.sparsity if sparsity is None and l1 is None else sparsity,
            l1=None if mask == "none" else l1,
            pairs=base.pairs if given["pairs"] is None else bool(given["pairs"]),
            balanced=bool(given["balanced"]),
            multi_label=bool(given["multi_label"]),
            loss="sigmoid" if given["multi_label"] else base.loss,
            unseen_words=checks.whole("unseen_words", given["unseen_words"], 0),
            examples=checks.whole("examples", given["examples"], 0),
            dim=base.dim if given["dim"] is None else checks.whole("dim", given["dim"], 1, 2**16),
            epochs=None if given["epochs"] is None else checks.whole("epochs", given["epochs"], 1),
            batch_size=base.batch_size
            if given["batch_size"] is None
            else checks.whole("batch_size", given["batch_size"], 1, 2**16),
            seed=checks.seed(given["seed"]),
            threads=checks.threads(given["threads"]),
        )
        if options.prunes:
            return replace(options, **_PRUNED_STARTS["dense" if start == "readable" and mask == "none" else start])
        if mask != "none" and has_vectors:
            return options
        # The vectors themselves are trained, and a gate on them would chase a moving input.
        if base.preset == "paper":
            return replace(options, vector_rate=base.mask_rate, word_dropout=0.3 if mask == "none" else 0.0)
        return replace(options, gate_rank=0, vector_rate=3e-3 if has_vectors else 3e-2, word_dropout=0.3)

    def for_size(self, words: int) -> Self:
        """With more words to learn from, factors are learned without overfitting, and the steps can be smaller."""
        if not self.adds:
            return self
        share = min(1.0, words / LARGE_DATA)
        return replace(
            self,
            factor_gain=0.6 * share,
            word_dropout=self.word_dropout - 0.1 * share,
            mask_rate=self.mask_rate / (1 + share),
            gate_rank=round(self.gate_rank / (1 + share)),
        )


_PAPER: dict[str, Any] = {
    "sparsity": 0.6,
    "pairs": False,
    "batch_size": 32,
    "pooling": "mean",
    "scale": 0.4,  # This is about the root mean square of GloVe's vectors.
    "hidden": (300, 300, 300),
    "start_range": 0.08,
    "dropout": 0.5,
    "word_dropout": 0.0,
    "gate_rank": 0,
    "mask_start": (0.0, 1.0),
    "layer_rate": 1e-4,
    "mask_rate": 1e-4,
    "row_epsilon": 1e-8,
    "weight_decay": 0.0,
    "l2": 1e-4,
    "averaging": 0.0,
    "max_epochs": 100,
    "patience": 4,
    "last_pass": False,
}

# Without the cap, the mask would square the vectors' values. At the layers' rate, it would stay where it starts.
_PAPER_REAL_MASK: dict[str, Any] = {
    "preset_version": 2,
    "sparsity": 0.52,
    "mask_start": (0.0, 20.0),
    "mask_cap": 4.0,
    "mask_rate": 2e-3,
}

_PRUNED: dict[str, Any] = {
    "prunes": True,
    "adds": True,
    "gate_rank": 128,
    "mask_rate": 3e-3,
    "word_dropout": 0.3,
    "common_words": 0.2,
    "adversarial": 0.01,
    "spelling": True,
    "calibrates": True,
}

_PRUNED_STARTS: dict[VectorKind, dict[str, Any]] = {
    "dense": {},
    # A sum could give a word dimensions that it never had, and they would no longer mean what they did.
    "readable": {"adds": False, "mask_start": (1.0, 0.0), "mask_rate": 1e-2, "gate_rank": 32},
    "none": {"mask_rate": 1e-2},
}

# Each preset lists where it differs from the defaults, such as {"loss": "softmax"}.
PRESETS: dict[str, dict[str, Any]] = {"pruned": _PRUNED, "quality": {}, "paper": _PAPER}
