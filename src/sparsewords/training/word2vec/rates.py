"""How the learning rate falls and the weights decay over a run's steps."""

import math
from typing import NamedTuple

from sparsewords.training.word2vec.options import TrainOptions


class Rates(NamedTuple):
    options: TrainOptions
    steps: int

    def remaining(self, step: int) -> float:
        """The share of the starting rate that is left."""
        return 1 - step / self.steps

    def kept_after(self, step: int) -> float:
        """The factor by which weight decay shrinks the sums at the end of that step."""
        recipe = self.options.recipe
        share = 2 * self.remaining(step) * recipe.decay_every / self.steps
        return 1.0 if (step + 1) % recipe.decay_every else math.exp(-recipe.forgetting * share)

    def threshold_per_l1(self, step: int) -> float:
        """η under Algorithm 1. Otherwise what G would hold after a gradient of 1 in each epoch so far."""
        recipe = self.options.recipe
        total = 0.0
        for earlier in range(step):
            total = (total + self.remaining(earlier)) * self.kept_after(earlier)
        return recipe.eta or total * self.options.alpha * recipe.target_ratio * (self.options.epochs or 1) / self.steps
