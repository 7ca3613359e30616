"""What an earlier release pickled still loads. A pickle names each class by the module that held it."""

import sys

from sparsewords._core import display, errors, progress, rows


def register_released_modules() -> None:
    for module in (display, errors, progress, rows):
        sys.modules[module.__name__.replace("._core", "")] = module
