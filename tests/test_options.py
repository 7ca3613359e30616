"""An option is declared once, and the function, the command and the estimator all have it."""

import inspect
from dataclasses import dataclass

import make_reference
import pytest
import typer
from typer.testing import CliRunner

import sparsewords as sw
from sparsewords._core.options import SeedOptions, option, takes, whole, yes_or_no
from sparsewords.cli.flags import with_options
from sparsewords.sklearn import MaskClassifier


@dataclass(frozen=True, kw_only=True)
class BakingOptions(SeedOptions):
    loaf_count: int = option(None, "Loaves for each `seed`, as `many` want. Default: 2.", whole(1), python="Or none.")
    crust: bool = option(True, "Bake a crust.", yes_or_no)


@takes(BakingOptions)
def bake(flour: str, options: BakingOptions) -> tuple:
    """Bake.

    Args:
        flour: The kind.
    """
    return flour, options.filled(loaf_count=2).values("loaf_count", "crust", "seed")


def test_the_function_has_the_defaults_the_checks_and_the_help():
    assert str(inspect.signature(bake)) == (
        "(flour: str, *, loaf_count: int | None = None, crust: bool = True, seed: int = 0) -> tuple"
    )
    assert bake(flour="rye", crust=0) == ("rye", {"loaf_count": 2, "crust": False, "seed": 0})
    meanings = make_reference.split_docstring(bake)[1]
    assert meanings["loaf_count"] == "Loaves for each `seed`, as `many` want. Or none. Default: 2."
    with pytest.raises(sw.InputError, match="`loaf_count` must be a whole number from 1"):
        bake("rye", loaf_count=0)
    with pytest.raises(TypeError, match=r"bake\(\): got an unexpected keyword argument 'loaves'"):
        bake("rye", loaves=1)


def test_the_command_has_them_too():
    app = typer.Typer(rich_markup_mode=None)

    @app.command()
    @with_options(BakingOptions)
    def command(flour: str, **options):
        print(bake(flour, **options))

    assert CliRunner().invoke(app, ["rye", "--loaf-count", "3", "--no-crust"]).output == (
        "('rye', {'loaf_count': 3, 'crust': False, 'seed': 0})\n"
    )
    help = " ".join(CliRunner().invoke(app, ["--help"]).output.split())
    assert "Loaves for each --seed, as many want. Default: 2." in help


def test_the_estimator_has_the_classifiers_options_and_defaults():
    own = inspect.signature(sw.train_classifier).parameters
    not_options = ("texts", "labels", "dev", "sample_weight", "unlabelled", "start", "callback")
    defaults = {name: own[name].default for name in own if name not in not_options}
    assert MaskClassifier().get_params() == defaults | {"multi_label": False}
    with pytest.raises(TypeError, match="loaves"):
        MaskClassifier(loaves=2)


def test_none_stands_for_the_default():
    assert bake("rye", seed=None)[1]["seed"] == 0
