"""Model trees, their ensembles, and decision trees from the same grower."""

from approx_lib.trees.classifier import TreeClassifier
from approx_lib.trees.ensemble import ModelTreeEnsembleRegressor
from approx_lib.trees.reading import Explanation
from approx_lib.trees.regressor import M5_PRIME, ModelTreeRegressor
from approx_lib.trees.rules import Condition, Rule

__all__ = [
    "M5_PRIME",
    "Condition",
    "Explanation",
    "ModelTreeEnsembleRegressor",
    "ModelTreeRegressor",
    "Rule",
    "TreeClassifier",
]
