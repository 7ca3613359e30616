"""A named preset keeps its meaning: a small run of it gives what it gave."""

import json

import numpy as np
import pytest
from promises import presets

from sparsewords.classifier.options import PRESETS as CLASSIFIER_PRESETS
from sparsewords.sparse_coding.sparsify import PRESETS as CODING_PRESETS
from sparsewords.training.options import PRESETS

RECORD = json.loads(presets.RECORD.read_text())
# Of the largest value. With Numba, NumPy and OpenBLAS all held to SSE, no result moved by a tenth of this.
TOLERANCE = 2e-3
# Another CPU's rounding can change which sample is drawn, or which value recoding keeps.
TOLERANCES = dict.fromkeys(["train turbo", "train fast", "train recoded", "train quality"], 0.02)


def test_every_preset_is_run():
    jobs = {"train": PRESETS, "sparsify": CODING_PRESETS, "classifier": CLASSIFIER_PRESETS}
    run = {tuple(name.split()[:2]) for name in presets.RUNS}
    assert run >= {(job, preset) for job, known in jobs.items() for preset in known}


@pytest.mark.parametrize("name", presets.RUNS)
def test_its_result(name):
    expected = np.array(RECORD[name])
    tolerance = TOLERANCES.get(name.rpartition(" ")[0], TOLERANCE)
    np.testing.assert_allclose(presets.result_of(name), expected, rtol=0, atol=tolerance * np.abs(expected).max())
