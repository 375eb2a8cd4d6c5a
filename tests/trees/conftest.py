import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def messy():
    """Every kind of column, with gaps, awkward names and a target that needs tests on most."""

    def make(seed, rows=900):
        rng = np.random.default_rng(seed)
        grades = ["low", "mid", "high"]
        X = pd.DataFrame(
            {
                "size": rng.uniform(0, 10, rows).round(2),
                "floor area": 1e6 + rng.normal(size=rows),
                "$x_1$": rng.choice(["Łódź", "<b>", "a,b", "it's", "c:d"], rows),
                "class": rng.choice(["yes", "no"], rows),
                "grade": pd.Categorical(rng.choice(grades, rows), grades, ordered=True),
                "lift": rng.random(rows) < 0.4,
                "sold": pd.Timestamp("2020-01-01")
                + pd.to_timedelta(rng.integers(900, size=rows), "D"),
                "trend": rng.normal(size=rows),
            }
        )
        days = (X["sold"] - X["sold"].min()).dt.days
        y = 3 * abs(X["size"] - 4) + 2 * (X["floor area"] - 1e6) * (1 + 2 * X["lift"])
        y += X["$x_1$"].isin(["Łódź", "<b>"]) * (5 + 4 * X["trend"]) + 2 * (X["class"] == "no")
        y += (X["grade"] == "high") * X["size"] + abs(days - 400) / 40 + rng.normal(size=rows)
        for name in ("size", "$x_1$", "class", "grade", "sold"):
            gaps = rng.random(rows) < 0.08
            X.loc[gaps, name] = None
            y += 6 * gaps * (name in ("size", "$x_1$"))
        return X, y.rename("price (zł)")

    return make
