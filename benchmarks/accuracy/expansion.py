"""The expansions on ten real tables: ``python -m benchmarks.accuracy.expansion``."""

from functools import partial
from typing import Any, Self

import numpy as np
from scipy.stats import gmean
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import make_pipeline

from approx_lib import CMACRegressor, RandomThresholdFeatures
from benchmarks.tables import pooled_rmse, reference_tables


class StreamedCMAC(CMACRegressor):
    """CMAC given a hundred examples at a time, shuffled or in the table's own order."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None, counts: Any = None) -> Self:
        # A first chunk may have nothing but gaps in a column of text.
        X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
        order = np.random.default_rng(0).permutation(len(y)) if self.shuffle else np.arange(len(y))
        for rows in np.split(order, range(100, len(y), 100)):
            self.partial_fit(X.iloc[rows], y.iloc[rows])
        return self


def random_features() -> Any:
    return make_pipeline(RandomThresholdFeatures(500), RidgeCV(np.logspace(-1, 4, 6)))


MODELS = {
    "CMAC": CMACRegressor,
    "CMAC, shuffled stream": StreamedCMAC,
    "CMAC, stream in table order": partial(StreamedCMAC, shuffle=False),
    "500 random features, ridge": random_features,
}


def main() -> None:
    """Print each RMSE as a fraction of that of scikit-learn's ten nearest neighbours."""
    print("| table | " + " | ".join([*MODELS, "LightGBM"]) + " |\n|---|" + "--:|" * 5)
    rows = []
    for name, X, y, peers in reference_tables():
        errors = [*(pooled_rmse(make, X, y) for make in MODELS.values()), peers["lightgbm"]]
        rows.append(np.array(errors) / peers["sklearn_10nn"])
        print(f"| {name} | " + " | ".join(f"{ratio:.3f}" for ratio in rows[-1]) + " |")
    print("| geometric mean | " + " | ".join(f"**{ratio:.3f}**" for ratio in gmean(rows)) + " |")


if __name__ == "__main__":
    main()
