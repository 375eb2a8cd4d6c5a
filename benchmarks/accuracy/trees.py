"""Model trees on the ten reference tables, beside the recorded errors of their peers.

Run ``python -m benchmarks.accuracy.trees``. Cubist is fitted once a table, to count what it prints.
"""

import numpy as np
import pandas as pd
from cubist import Cubist

from approx_lib import ModelTreeEnsembleRegressor, ModelTreeRegressor
from benchmarks.tables import pooled_rmse, reference_tables

GOALS = {
    "tree ÷ Cubist": 0.96,
    "tree ÷ M5P": 0.90,
    "coefficients ÷ Cubist's": 1.0,
    "ensemble ÷ committees": 0.96,
    "ensemble ÷ LightGBM": 0.96,
}


def cubist_coefficients(X: pd.DataFrame, y: pd.Series) -> int:
    """The intercepts and slopes in Cubist's rules. Labels are respelt, as some crash it."""
    plain = {}
    for j, (_, column) in enumerate(X.items()):
        if not pd.api.types.is_numeric_dtype(column):
            codes = pd.factorize(column.fillna(column.mode()[0]))[0]
            column = pd.Series([f"v{code}" for code in codes], X.index, dtype=object)
        plain[f"c{j}"] = column
    return Cubist().fit(pd.DataFrame(plain), y).model_.count("coeff=")


def main() -> None:
    print(f"| table | tree RMSE | ensemble RMSE | coefficients | {' | '.join(GOALS)} |")
    print("|---|" + "--:|" * (3 + len(GOALS)))
    all_ratios = []
    for name, X, y, peers in reference_tables():
        tree = pooled_rmse(ModelTreeRegressor, X, y)
        ensemble = pooled_rmse(ModelTreeEnsembleRegressor, X, y)
        size = ModelTreeRegressor().fit(X, y).n_coefficients_
        ratios = [
            tree / peers["cubist"],
            tree / peers["weka_m5p"],
            size / cubist_coefficients(X, y),
            ensemble / peers["cubist_20_committees"],
            ensemble / peers["lightgbm"],
        ]
        all_ratios.append(ratios)
        cells = " | ".join(f"{ratio:.3f}" for ratio in ratios)
        print(f"| {name} | {tree:.5g} | {ensemble:.5g} | {size} | {cells} |", flush=True)
    means = np.exp(np.log(all_ratios).mean(axis=0))
    print(f"| **geometric mean** | | | | {' | '.join(f'**{mean:.3f}**' for mean in means)} |")
    print(f"| goal | | | | {' | '.join(f'{goal:.2f}' for goal in GOALS.values())} |")


if __name__ == "__main__":
    main()
