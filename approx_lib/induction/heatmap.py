"""A picture of ``association``."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy

MOST_NUMBERS_SHOWN = 15


def plot_association(table: pd.DataFrame, ax: Any = None, *, cluster: bool = True) -> Any:
    """Draw the result of ``association`` as a heat map. This needs matplotlib.

    Parameters
    ----------
    table : DataFrame
        A square frame of values from 0 to 1.
    ax : matplotlib Axes, optional
        Where to draw; by default a new figure.
    cluster : bool
        Put dependent attributes side by side, so that they show as blocks.

    Returns
    -------
    Axes
    """
    import matplotlib.pyplot as plt

    if not isinstance(table, pd.DataFrame) or not table.index.equals(table.columns):
        raise ValueError("Give the square frame that association(X) returns, not X itself.")
    v, size = table.to_numpy(dtype=np.float64), len(table)
    order = np.arange(size)
    if cluster and size > 2:
        order = hierarchy.leaves_list(hierarchy.linkage(1 - v[np.triu_indices(size, 1)], "average"))
    v, names = v[np.ix_(order, order)], [str(name) for name in table.index[order]]
    if ax is None:
        side = min(3.0 + 0.3 * size, 16.0)
        ax = plt.subplots(figsize=(side + 1, side), layout="constrained")[1]
    image = ax.imshow(v, vmin=0, vmax=1, cmap="Blues")
    ax.figure.colorbar(image, ax=ax, label="Cramér's V", shrink=0.7)
    as_typed = {"parse_math": False, "fontsize": 9}
    ax.set_xticks(range(size), names, rotation=45, ha="right", rotation_mode="anchor", **as_typed)
    ax.set_yticks(range(size), names, **as_typed)
    if size <= MOST_NUMBERS_SHOWN:
        for (i, j), value in np.ndenumerate(v):
            colour = "white" if value > 0.6 else "black"
            ax.text(j, i, f"{value:.2f}", ha="center", va="center", color=colour, fontsize=8)
    return ax
