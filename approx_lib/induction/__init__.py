"""Constructive induction: better attributes, from the data and from hypotheses."""

from approx_lib.induction.construction.estimators import (
    ConstructiveClassifier,
    ConstructiveRegressor,
)
from approx_lib.induction.construction.evidence import Situation
from approx_lib.induction.dependency import DependencyReducer
from approx_lib.induction.expressions import Formula
from approx_lib.induction.filters import RelevanceSelector, association, relevance
from approx_lib.induction.heatmap import plot_association
from approx_lib.induction.partitions import ContingencyTables
from approx_lib.induction.recoders import Discretizer, ValueMerger
from approx_lib.induction.subsets import SubsetSelector

__all__ = [
    "ConstructiveClassifier",
    "ConstructiveRegressor",
    "ContingencyTables",
    "DependencyReducer",
    "Discretizer",
    "Formula",
    "RelevanceSelector",
    "Situation",
    "SubsetSelector",
    "ValueMerger",
    "association",
    "plot_association",
    "relevance",
]
