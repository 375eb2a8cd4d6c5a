"""The expansions on ten real tables: ``python -m benchmarks.accuracy.expansion``."""

from typing import Any, Self

import numpy as np
from scipy.stats import gmean
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import make_pipeline

from approx_lib import CMACRegressor, RandomThresholdFeatures
from benchmarks.tables import pooled_rmse, reference_tables


class StreamedCMAC(CMACRegressor):
    """CMAC that is given its examples a hundred at a time, in the table's own order."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        for start in range(0, len(y), 100):
            self.partial_fit(X.iloc[start : start + 100], y.iloc[start : start + 100])
        return self


def random_features() -> Any:
    return make_pipeline(RandomThresholdFeatures(500), RidgeCV(np.logspace(-1, 4, 6)))


MODELS = {
    "CMAC": CMACRegressor,
    "CMAC, streamed": StreamedCMAC,
    "500 random features, ridge": random_features,
}


def main() -> None:
    """Print each RMSE as a fraction of that of scikit-learn's ten nearest neighbours."""
    print("| table | " + " | ".join([*MODELS, "LightGBM"]) + " |\n|---|" + "--:|" * 4)
    rows = []
    for name, X, y, peers in reference_tables():
        errors = [*(pooled_rmse(make, X, y) for make in MODELS.values()), peers["lightgbm"]]
        rows.append(np.array(errors) / peers["sklearn_10nn"])
        print(f"| {name} | " + " | ".join(f"{ratio:.3f}" for ratio in rows[-1]) + " |")
    print("| geometric mean | " + " | ".join(f"**{ratio:.3f}**" for ratio in gmean(rows)) + " |")


if __name__ == "__main__":
    main()
