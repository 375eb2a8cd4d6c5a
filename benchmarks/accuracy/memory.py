"""The memory-based regressors on ten real tables: ``python -m benchmarks.accuracy.memory``."""

from scipy.stats import gmean

from approx_lib import KernelRegressor, LocalRegressor, NeighborsRegressor
from benchmarks.tables import pooled_rmse, reference_tables

MODELS = (LocalRegressor, KernelRegressor, NeighborsRegressor)


def main() -> None:
    """Print each RMSE as a fraction of that of scikit-learn's ten nearest neighbours."""
    print(f"| table | scikit-learn 10-NN | {' | '.join(model.__name__ for model in MODELS)} |")
    print("|---|" + "--:|" * (len(MODELS) + 1))
    ratios = []
    for table in reference_tables():
        peer = table.peer_rmse["sklearn_10nn"]
        ratios.append([pooled_rmse(model, table.X, table.y) / peer for model in MODELS])
        print(f"| {table.name} | {peer:.5g} | {' | '.join(f'{r:.3f}' for r in ratios[-1])} |")
    print(f"| geometric mean | | {' | '.join(f'**{r:.3f}**' for r in gmean(ratios))} |")


if __name__ == "__main__":
    main()
