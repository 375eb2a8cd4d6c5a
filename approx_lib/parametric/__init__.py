"""Hypotheses that are a vector of weights."""

from approx_lib.parametric.delta_rule import DeltaRuleRegressor
from approx_lib.parametric.exponentiated import ExponentiatedGradientRegressor
from approx_lib.parametric.generalised import ParametricRegressor
from approx_lib.parametric.least_squares import LeastSquaresRegressor

__all__ = [
    "DeltaRuleRegressor",
    "ExponentiatedGradientRegressor",
    "LeastSquaresRegressor",
    "ParametricRegressor",
]
