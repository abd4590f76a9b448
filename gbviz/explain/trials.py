"""What experiments share: training many models on parts of one data set."""

from dataclasses import replace

import numpy as np

from gbviz.model.dataset import Dataset
from gbviz.model.progress import Progress


def part_of(data: Dataset, train: np.ndarray, test: np.ndarray) -> Dataset:
    rows = np.concatenate([train, test])
    keys = data.split_keys and data.split_keys.of(rows)
    return replace(data, X=data.X[rows], y=data.actual[rows], n_train=len(train), split_keys=keys)


def step_of(progress: Progress, step: int, steps: int) -> Progress:
    """The progress of one among several equal steps."""
    return lambda share_done: progress((step + share_done) / steps)
