"""Memory-based methods: remember the examples, and answer each query from those near it."""

from approx_lib.memory.kd_tree import KDTree
from approx_lib.memory.kernel import KernelRegressor
from approx_lib.memory.local import LocalRegressor
from approx_lib.memory.neighbors import NeighborsClassifier, NeighborsRegressor

__all__ = [
    "KDTree",
    "KernelRegressor",
    "LocalRegressor",
    "NeighborsClassifier",
    "NeighborsRegressor",
]
