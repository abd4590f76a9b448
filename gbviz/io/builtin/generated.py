"""Data drawn from known functions."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.random import RandomState

Truth = Callable[[np.ndarray], np.ndarray]  # (rows, features) to (rows,)

_SEED = 2
_TEST_ROWS_PER_TRAINING_ROW = 0.25
_SPIRAL_TURN = 3 * np.pi  # radians from the centre to the rim
_OUTLIER_SHARE = 0.06


@dataclass(frozen=True)
class Generator:
    truth: Truth  # y without noise; for classes, the class
    place: Callable[[RandomState, int, int], np.ndarray] = RandomState.rand
    features: int = 1
    has_classes: bool = False
    has_outliers: bool = False

    def tables(
        self, rows: int, noise: float, features: int = 0, seed: int = _SEED
    ) -> list[pd.DataFrame]:
        """`rows` training rows, then further rows for testing, with columns x0, x1, ... and y."""
        random = RandomState(seed)
        sizes = (rows, round(rows * _TEST_ROWS_PER_TRAINING_ROW))
        return [self._draw(random, size, features or self.features, noise) for size in sizes]

    def rows(
        self, random: RandomState, rows: int, features: int, noise: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """X and y."""
        X = self.place(random, rows, features)
        y = self.truth(X)
        if self.has_classes:
            X, y = X + noise * random.randn(rows, features), y.astype(np.int64)
        else:
            y = y + noise * random.randn(rows)
        if self.has_outliers:
            count = max(1, round(rows * _OUTLIER_SHARE))
            y[random.choice(rows, count, replace=False)] += random.uniform(3, 6, count)
        return X, y

    def _draw(self, random: RandomState, rows: int, features: int, noise: float) -> pd.DataFrame:
        X, y = self.rows(random, rows, features, noise)
        names = [f"x{column}" for column in range(features)]
        table = pd.DataFrame(X, columns=names, copy=False)
        table["y"] = y
        return table


def _known_function(X: np.ndarray) -> np.ndarray:
    return 10 * X[:, 0] * X[:, 1] + 20 * (X[:, 2] - 0.5) ** 2 + 10 * X[:, 3] + 10 * X[:, 4]


def _sine(X: np.ndarray) -> np.ndarray:
    return np.sin(2 * np.pi * X[:, 0])


def _step(X: np.ndarray) -> np.ndarray:
    return np.array([0.0, 2.0, 1.0])[np.digitize(X[:, 0], [0.3, 0.7])]


def _line(X: np.ndarray) -> np.ndarray:
    return 2 * X[:, 0]


def _hill(X: np.ndarray) -> np.ndarray:
    return np.exp(-12 * ((X[:, 0] - 0.5) ** 2 + (X[:, 1] - 0.5) ** 2))


def _checkerboard(X: np.ndarray) -> np.ndarray:
    return np.floor(3 * X).clip(0, 2).sum(axis=1) % 2


def _inner_circle(X: np.ndarray) -> np.ndarray:
    return (np.hypot(X[:, 0], X[:, 1]) < 0.75).astype(np.float64)


def _nearest_arm(X: np.ndarray) -> np.ndarray:
    phase = np.arctan2(X[:, 1], X[:, 0]) - _SPIRAL_TURN * np.hypot(X[:, 0], X[:, 1])
    return (np.cos(phase) < 0).astype(np.float64)


def _on_circles(random: RandomState, rows: int, features: int) -> np.ndarray:
    return _from_polar(1 - 0.5 * (np.arange(rows) % 2), 2 * np.pi * random.rand(rows))


def _on_spirals(random: RandomState, rows: int, features: int) -> np.ndarray:
    radius = np.sqrt(random.uniform(0.005, 1, rows))  # spreads points evenly along an arm
    return _from_polar(radius, _SPIRAL_TURN * radius + np.pi * (np.arange(rows) % 2))


def _from_polar(radius: np.ndarray, angle: np.ndarray) -> np.ndarray:
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])


GENERATORS = {
    "known_function": Generator(_known_function, features=8),
    "sine": Generator(_sine),
    "step": Generator(_step),
    "outliers": Generator(_line, has_outliers=True),
    "hill": Generator(_hill, features=2),
    "checkerboard": Generator(_checkerboard, features=2, has_classes=True),
    "circles": Generator(_inner_circle, _on_circles, features=2, has_classes=True),
    "spirals": Generator(_nearest_arm, _on_spirals, features=2, has_classes=True),
}
