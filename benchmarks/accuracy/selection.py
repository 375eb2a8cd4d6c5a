"""How often the data-driven transformers find what is there, and what is not.

Run ``python -m benchmarks.accuracy.selection``.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeClassifier

from approx_lib import Discretizer, RelevanceSelector, SubsetSelector, ValueMerger
from approx_lib.book.concepts import corral, monks, parity, split

Trial = Callable[[int], bool]


def merges_noise(**settings: Any) -> Trial:
    def trial(seed: int) -> bool:
        rng = np.random.default_rng(seed)
        X, y = rng.integers(20, size=(1000, 1)), rng.integers(2, size=1000)
        return len(ValueMerger(**settings).fit(X, y).groups_["x0"]) > 1

    return trial


def cuts_noise(**settings: Any) -> Trial:
    def trial(seed: int) -> bool:
        rng = np.random.default_rng(seed)
        X, y = rng.normal(size=(1000, 1)), rng.random(1000) < 0.1
        return bool(Discretizer(**settings).fit(X, y).cuts_["x0"])

    return trial


def cuts_a_smooth_rise(seed: int) -> bool:
    rng = np.random.default_rng(seed)
    x = rng.normal(size=2000)
    y = rng.random(2000) < 1 / (1 + np.exp(4 - 0.7 * x))
    return bool(Discretizer().fit(x[:, None], y).cuts_["x0"])


def selects_noise(seed: int) -> bool:
    rng = np.random.default_rng(seed)
    X, y = rng.integers(100, size=(500, 50)), rng.random(500) < 0.05
    return bool(RelevanceSelector(bins=None).fit(X, y).get_support().any())


def finds(learner: Any, concept: Any, rows: int, wrong: float, truth: list[int]) -> Trial:
    def trial(seed: int) -> bool:
        X, _, y, _ = split(*concept, rows, wrong, seed)
        selector = SubsetSelector(learner).fit(X.to_numpy(dtype=int), y)
        return selector.get_support(indices=True).tolist() == truth

    return trial


def finds_linear_terms(seed: int) -> bool:
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(1000, 20))
    y = X[:, :5] @ [1, 0.7, 0.5, 0.3, 0.2] + rng.normal(size=1000)
    return SubsetSelector(LinearRegression()).fit(X, y).get_support(True).tolist() == [*range(5)]


def main() -> None:
    tree, first_four = DecisionTreeClassifier(), [0, 1, 2, 3]
    trials: dict[str, tuple[Trial, int]] = {
        "RelevanceSelector keeps any of 50 sparse noise attributes": (selects_noise, 200),
        "ValueMerger splits 20 noise values": (merges_noise(), 200),
        "the same with `threshold=3.84`": (merges_noise(threshold=3.84), 200),
        "Discretizer cuts 1,000 noise numbers": (cuts_noise(), 200),
        "the same, with `threshold=3.84`": (cuts_noise(threshold=3.84), 200),
        "Discretizer cuts where a 2% risk rises smoothly, 2,000 rows": (cuts_a_smooth_rise, 200),
        "exact subset: CorrAL, 64 rows, tree": (finds(tree, corral(), 64, 0, first_four), 20),
        "exact subset: CorrAL, 32 rows, tree": (finds(tree, corral(), 32, 0, first_four), 20),
        "exact subset: CorrAL, 64 rows, no learner": (finds(None, corral(), 64, 0, first_four), 20),
        "exact subset: MONK's 1, 124 rows, tree": (finds(tree, monks(1), 124, 0, [0, 1, 4]), 20),
        "exact subset: parity of 4 in 12, 1,000 rows, 5% wrong, tree": (
            finds(tree, parity(), 1000, 0.05, first_four),
            20,
        ),
        "exact subset: 5 linear terms in 20, 1,000 rows": (finds_linear_terms, 100),
    }
    print("| event | seeds in which it happens |\n|---|--:|")
    for name, (trial, seeds) in trials.items():
        print(f"| {name} | {sum(map(trial, range(seeds)))} of {seeds} |", flush=True)


if __name__ == "__main__":
    main()
