"""Naming, dropping and damping dimensions."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from sparsewords._core import checks
from sparsewords._core.errors import InputError
from sparsewords._core.rows import scale_columns
from sparsewords.vectors.data import VectorData, saved_names
from sparsewords.vectors.dimensions import number_of, numbers_of


def _renamed(data: VectorData, given: Mapping[Any, str]) -> dict[int, str]:
    names = dict(data.names)
    for dimension, name in given.items():
        if not isinstance(name, str) or name.strip().isdecimal():
            raise InputError(f"a dimension's name must be text, and not just a number; got {name!r}")
        names[number_of(data, dimension)] = name.strip()
    names = {number: name for number, name in names.items() if name}
    if len(set(names.values())) < len(names):
        raise InputError(f"two dimensions would be named {Counter(names.values()).most_common(1)[0][0]!r}")
    return names


def edited(
    data: VectorData, names: Mapping[Any, str], drop: Iterable[int | str], damp: Mapping[Any, float]
) -> VectorData:
    factors = np.ones(data.dim, np.float32)
    for dimension, factor in damp.items():
        factors[number_of(data, dimension)] = checks.real("damp", factor, below=1e6)
    factors[numbers_of(data, drop)] = 0
    renamed = _renamed(data, names)
    return replace(
        data,
        rows=scale_columns(data.rows, factors),
        metadata=data.metadata | {"names": saved_names(renamed)},
        names=renamed,
        dictionary=data.dictionary and replace(data.dictionary, factors=data.dictionary.factors * factors),
    )
