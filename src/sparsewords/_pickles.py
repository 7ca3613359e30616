"""Estimators that an earlier release pickled still load. A pickle names each class by the module that held it."""

import sys

from sparsewords._core import rows


def register_released_modules() -> None:
    sys.modules["sparsewords.rows"] = rows
