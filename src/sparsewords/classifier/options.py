"""The options of `train_classifier`, and the presets that fill them in."""

from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, Self, TypeAlias

from sparsewords._core.errors import OptionError
from sparsewords._core.options import (
    PenaltyOptions,
    SeedOptions,
    ThreadOptions,
    one_of,
    option,
    varied,
    whole,
    yes_or_no,
)
from sparsewords.io.streams import PathLike
from sparsewords.text.tokenizer import RULES
from sparsewords.vectors.wordvectors import WordVectors

MASKS = ("real", "binary", "none")
DIM = 300
LARGE_DATA = 500_000  # This counts the distinct words of each text, over all texts.

VectorKind: TypeAlias = Literal["dense", "readable", "none"]  # This is the kind of vectors that training was given.


# --- A recipe has a part for each step that reads it. The defaults are the preset `quality`.


class Inputs(NamedTuple):
    """How texts become vectors at the start."""

    pooling: str = "root"  # The distinct words' sum is divided by √(their number), or by their number if "mean".
    scale: float = 1.0  # The given vectors are rescaled to this root mean square.
    common_words: float = 0.0  # A word that is in this share of the texts starts at half its length. 0 changes none.
    spelling: bool = False  # An unknown word is read as a known one that is spelled nearly the same.


class Masking(NamedTuple):
    """What is learned about each word."""

    prunes: bool = False  # Training has no penalty, and afterwards each word keeps the values that matter most.
    adds: bool = False  # Training adds M to the vectors, in place of multiplying them by it.
    factor_gain: float = 0.0  # The sum W + M is multiplied by exp(this × a value that is learned for each word).
    gate_rank: int = 32  # This is the width of the gate, which gives even unseen words a mask. With 0 there is no gate.
    mask_start: tuple[float, float] = (1.0, 0.5)  # Masks start at a + b·|W| / scale, so small entries go first.
    mask_cap: float | None = None  # No mask starts further than this above the threshold for the wanted sparsity.
    mask_rate: float = 1e-2
    vector_rate: float = 0.0
    row_epsilon: float = 1e-3  # A large ε in Adam keeps a rare word's few gradients from counting in full.


class Layering(NamedTuple):
    """The layers above the pooled vector."""

    hidden: tuple[int, ...] = (300,)
    start_range: float | None = None  # The weights start uniform within ± this, or ± 1 / √inputs if None.
    layer_rate: float = 2e-3
    weight_decay: float = 0.2  # The decay is applied apart from the gradient, as in AdamW.
    l2: float = 0.0  # This weighs an L2 penalty that is part of the loss.
    averaging: float = 0.995  # The moving average of the layers and the gate keeps this share of itself at each step.
    adversarial: float = 0.0  # Each text's vector is moved this share of its length, the way that hurts most.


class Course(NamedTuple):
    """The epochs, and what follows them."""

    dropout: float = 0.3
    word_dropout: float = 0.15
    max_epochs: int = 20
    patience: int = 2
    patience_steps: int = 400  # A small data set has few steps to an epoch, so patience lasts at least so many.
    least_gain: float = 0.0  # A development loss that falls by a smaller share does not renew the patience.
    last_pass: bool = True  # If development rows were split off, training ends with a pass over all rows.
    calibrates: bool = False  # The logits are rescaled to fit the development set.


_PAPER: dict[str, Any] = {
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
_PAPER_REAL_MASK: dict[str, Any] = {"preset_version": 2, "mask_start": (0.0, 20.0), "mask_cap": 4.0, "mask_rate": 2e-3}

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
    "patience_steps": 240,
    "least_gain": 0.02,
    "preset_version": 2,
}

_PRUNED_STARTS: dict[VectorKind, dict[str, Any]] = {
    "dense": {},
    # A sum could give a word dimensions that it never had, and they would no longer mean what they did.
    "readable": {"adds": False, "mask_start": (1.0, 0.0), "mask_rate": 1e-2, "gate_rank": 32},
    "none": {"mask_rate": 1e-2},
}

# Each preset lists where it differs from the defaults.
PRESETS: dict[str, dict[str, Any]] = {"pruned": _PRUNED, "quality": {}, "paper": _PAPER}


# --- The options.


@dataclass(frozen=True, kw_only=True)
class ClassifierOptions(PenaltyOptions, SeedOptions, ThreadOptions):
    """The estimator takes these too."""

    vectors: WordVectors | PathLike | None = option(
        None, "Word vectors to start from. Default: learned from the texts."
    )
    encoder: PathLike | None = option(
        None,
        "In place of `vectors`, a sentence encoder: its name on Hugging Face, or its folder. It gives a vector to each "
        "word of the texts, and to 20,000 common ones.",
    )
    multi_label: bool | None = option(
        None,
        "Whether a text may have several labels, or none. Turned off, it makes a class of each combination. "
        "Default: one label, and those that join several are refused.",
        yes_or_no,
    )
    mask: str = option(
        "real", "`real` scales each value, `binary` keeps or drops it, and `none` leaves vectors dense.", one_of(MASKS)
    )
    sparsity: float | None = PenaltyOptions.reworded(
        "sparsity", "The share of zeros to reach over the words seen in training. Default: 0.9."
    )
    preset: str = option(
        None,
        "`pruned` keeps a few values of every word, `quality` learns its mask under a penalty, and `paper` has the "
        "settings of Sattigeri and Thiagarajan. Default: pruned, or quality with a binary mask or `l1`.",
        one_of(PRESETS),
    )
    pairs: bool = option(
        None, "Add a linear model of words and word pairs, where it pays. Default: on, except under paper.", yes_or_no
    )
    balanced: bool = option(False, "Weigh every label equally, however rare it is.", yes_or_no)
    unseen_words: int = option(
        50_000, "How many of the vectors' most frequent words to keep, though training never shows them.", whole(0)
    )
    examples: int = option(0, "How many development texts to keep in the model's metadata.", whole(0))
    dim: int = option(None, f"Dimensions, when there are no `vectors`. Default: {DIM}.", whole(1, 2**16))
    epochs: int | None = option(
        None, "The most passes over the texts. Default: until the development loss has long stopped falling.", whole(1)
    )
    batch_size: int = option(None, "The texts in each step. Default: 64; under paper, 32.", whole(1, 2**16))
    tokenizer: str | None = option(
        None, "`signs`, `words` or `whitespace`. Default: signs, unless the vectors used whitespace.", one_of(RULES)
    )

    preset_version: int = 1
    inputs: Inputs = Inputs()
    masking: Masking = Masking()
    layering: Layering = Layering()
    course: Course = Course()

    @property
    def loss(self) -> str:
        """A key of `LOSSES`."""
        return "sigmoid" if self.multi_label else "softmax"

    def under_preset(self, start: VectorKind) -> Self:
        """With all filled in but what follows the size of the data."""
        has_vectors = start != "none"
        is_penalised = self.mask == "binary" or self.l1 is not None
        options = self.filled(preset="quality" if is_penalised else "pruned", multi_label=False).on_this_machine()
        options = varied(options, **PRESETS[options.preset])
        if options.masking.prunes and is_penalised:
            raise OptionError(
                f"the preset {options.preset} has no penalty, so it takes no binary `mask` or `l1`; choose quality"
            )
        if self.mask == "none" and (self.sparsity or self.l1):
            raise OptionError("`sparsity` and `l1` need a mask; choose the mask real or binary")
        if has_vectors and self.dim is not None:
            raise OptionError("`dim` comes from the vectors, so it can be given only without them")

        is_paper = options.preset == "paper"
        sparsity = 0.6 if is_paper else 0.9
        if is_paper and self.mask == "real" and has_vectors:
            options = varied(options, **_PAPER_REAL_MASK)
            sparsity = 0.52
        if self.mask == "none":
            options = replace(options, sparsity=0.0, l1=None)
        elif self.l1 is None:
            options = options.filled(sparsity=sparsity)
        options = options.filled(pairs=not is_paper, batch_size=32 if is_paper else 64, dim=DIM)

        if options.masking.prunes:
            return varied(options, **_PRUNED_STARTS["dense" if start == "readable" and self.mask == "none" else start])
        if self.mask != "none" and has_vectors:
            return options
        # The vectors themselves are trained, and a gate on them would chase a moving input.
        if is_paper:
            word_dropout = 0.3 if self.mask == "none" else 0.0
            return varied(options, vector_rate=options.masking.mask_rate, word_dropout=word_dropout)
        return varied(options, gate_rank=0, vector_rate=3e-3 if has_vectors else 3e-2, word_dropout=0.3)

    def for_size(self, words: int) -> Self:
        """With more words to learn from, factors are learned without overfitting, and the steps can be smaller."""
        if not self.masking.adds:
            return self
        share = min(1.0, words / LARGE_DATA)
        return varied(
            self,
            factor_gain=0.6 * share,
            word_dropout=self.course.word_dropout - 0.1 * share,
            mask_rate=self.masking.mask_rate / (1 + share),
            gate_rank=round(self.masking.gate_rank / (1 + share)),
        )

    def record(self) -> dict[str, Any]:
        """What a model keeps of them. It names no file, and has lists where JSON would not keep tuples."""
        names = (each.name for each in ClassifierOptions.declared())
        own = self.values("preset_version", "loss", *(n for n in names if n not in ("vectors", "encoder", "tokenizer")))
        for part in (self.inputs, self.masking, self.layering, self.course):
            own |= {name: list(value) if isinstance(value, tuple) else value for name, value in part._asdict().items()}
        return own
