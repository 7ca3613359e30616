"""The fully connected layers: ReLU on all but the last."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from sparsewords._core.arrays import Floats

Layers: TypeAlias = Sequence[tuple[Floats, Floats]]  # Each layer has weights [inputs, outputs] and biases.


def forward(layers: Layers, inputs: Floats, keeps: Sequence[Floats] = ()) -> list[Floats]:
    """Every layer's input, then the logits. `keeps` are dropout's factors for the hidden layers."""
    values = [inputs]
    for depth, (weights, biases) in enumerate(layers):
        output = values[-1] @ weights
        output += biases
        if depth < len(layers) - 1:
            np.maximum(output, 0, out=output)
            if keeps:
                output *= keeps[depth]
        values.append(output)
    return values


def backward(
    layers: Layers,
    values: Sequence[Floats],
    gradient: Floats,
    keeps: Sequence[Floats] = (),
    out: Layers = (),
    to_inputs: bool = True,
) -> Floats:
    """From the gradient at the logits to that at the inputs. The layers' own gradients go to `out`, if given."""
    for depth in reversed(range(len(layers))):
        if out:
            np.matmul(values[depth].T, gradient, out=out[depth][0])
            gradient.sum(axis=0, out=out[depth][1])
        if depth or to_inputs:
            gradient = gradient @ layers[depth][0].T
        if depth:
            gradient *= values[depth] > 0
            if keeps:
                gradient *= keeps[depth - 1]
    return gradient
