"""The search that backsweep, Optuna and scikit-learn are all given."""

from __future__ import annotations

from dataclasses import dataclass

from bench.datasets import MNIST


@dataclass(frozen=True)
class Search:
    """Softmax networks with one hidden layer, trained by SGD and validated on MNIST's 10,000 test rows."""

    factor: int  # of halving: cuts come after epoch 1 and each `factor` times as many
    bootstrap: int = 0  # Optuna prunes this many trials at each cut before it lets one through
    seed: int = 0  # of the draws and the initial weights
    goal: float = 0.025  # the validation error to reach
    rows: int = MNIST.rows
    rates: tuple[float, float] = (0.001, 1)  # drawn on a log scale
    widths: tuple[int, ...] = (16, 32, 64, 128, 256)
    activations: tuple[str, ...] = ("sigmoid", "tanh", "relu")
    batch_size: int = 32
    epochs: int = 9  # at most
    candidates: int = 9  # in one round of halving. Rounds are drawn until one reaches the goal

    def round_seed(self, number: int) -> int:
        return 1000 * self.seed + number
