"""Seeded inputs for the speed jobs."""

from typing import Literal

import numpy as np
import pandas as pd

Layout = Literal["uniform", "clustered", "tied"]


def numbers(
    rows: int, columns: int, layout: Layout = "uniform", seed: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """A matrix of about unit scale, and a noisy target that is partly linear and partly not."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1.7, 1.7, size=(rows, columns))
    if layout == "clustered":
        centres = np.random.default_rng(1).normal(size=(12, columns))
        X = centres[rng.integers(12, size=rows)] + 0.15 * rng.normal(size=X.shape)
    elif layout == "tied":
        X = np.round(X)
    slopes = np.random.default_rng(2).normal(size=columns) / np.arange(1, columns + 1)
    y = X @ slopes + np.sin(2 * X[:, 0]) + np.abs(X[:, -1]) + 0.3 * rng.normal(size=rows)
    return X, y


def mixed(
    rows: int, columns: int = 9, labels: int = 7, seed: int = 0
) -> tuple[pd.DataFrame, np.ndarray]:
    """A frame in which every third column is text with ``labels`` values, and its target."""
    X, y = numbers(rows, columns - columns // 3, seed=seed)
    frame = pd.DataFrame(X).add_prefix("number_")
    rng = np.random.default_rng(seed + 100)
    names = np.array([f"label_{k}" for k in range(labels)])
    for j in range(columns // 3):
        codes = rng.integers(labels, size=rows)
        frame[f"text_{j}"] = names[codes]
        y = y + np.random.default_rng(j).normal(size=labels)[codes] / (j + 1)
    return frame, y
