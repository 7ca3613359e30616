"""A named preset keeps its meaning: its numbers, and what a tiny run of it gives."""

import json
from dataclasses import asdict

import numpy as np
import pytest
from promises import presets

from sparsewords.classifier import options as classifier_options
from sparsewords.sparse_coding import cosines
from sparsewords.sparse_coding.options import PRESETS
from sparsewords.training.word2vec import recoding
from sparsewords.training.word2vec.recipes import RECIPES
from sparsewords.vectors import affine

RECORD = json.loads(presets.RECORD.read_text())
# Of the largest value. With Numba, NumPy and OpenBLAS all held to SSE, no result moved by a tenth of this.
TOLERANCE = 2e-3
# Another CPU's rounding can change which sample `turbo` draws. Held to SSE and float32, it moved by a third of this.
DRAWING_TOLERANCE = 0.025


def numbers_today():
    numbers = {f"train {preset} {method}": asdict(recipe) for (preset, method), recipe in RECIPES.items()}
    for preset, differences in classifier_options.PRESETS.items():
        numbers[f"classifier {preset}"] = asdict(classifier_options.ClassifierOptions(preset=preset, **differences))
    for preset, (ridge, power) in PRESETS.items():
        numbers[f"sparsify {preset}"] = {"ridge": ridge, "power": power}
    for step in (recoding, cosines, affine):  # These run only on more words than a tiny run has.
        numbers[f"recoding: {step.__name__}"] = {key: value for key, value in vars(step).items() if key.isupper()}
    return json.loads(json.dumps(numbers))


def test_every_preset_is_recorded():
    assert numbers_today().keys() == RECORD["numbers"].keys()
    assert presets.RUNS.keys() == RECORD["results"].keys()


@pytest.mark.parametrize("name", RECORD["numbers"])
def test_its_numbers(name):
    today = numbers_today()[name]
    assert {field: today[field] for field in RECORD["numbers"][name]} == RECORD["numbers"][name]


@pytest.mark.parametrize("name", RECORD["results"])
def test_its_result(name):
    expected = np.array(RECORD["results"][name])
    tolerance = DRAWING_TOLERANCE if "turbo" in name else TOLERANCE
    np.testing.assert_allclose(presets.result_of(name), expected, rtol=0, atol=tolerance * np.abs(expected).max())
