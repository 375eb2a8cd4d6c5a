"""Hypotheses that are a vector of weights."""

from approx_lib.parametric.cmac import CMACRegressor
from approx_lib.parametric.delta_rule import DeltaRuleRegressor
from approx_lib.parametric.exponentiated import ExponentiatedGradientRegressor
from approx_lib.parametric.generalised import ParametricRegressor
from approx_lib.parametric.least_squares import LeastSquaresRegressor
from approx_lib.parametric.random_features import RandomThresholdFeatures
from approx_lib.parametric.tile_coding import TileCoder

__all__ = [
    "CMACRegressor",
    "DeltaRuleRegressor",
    "ExponentiatedGradientRegressor",
    "LeastSquaresRegressor",
    "ParametricRegressor",
    "RandomThresholdFeatures",
    "TileCoder",
]
