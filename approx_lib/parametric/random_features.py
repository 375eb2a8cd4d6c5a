"""The randomised representation: on which side of each random hyperplane an example lies."""

from typing import Any, Self

import numpy as np
from sklearn.base import TransformerMixin

from approx_lib.core.compile import Floats, Ints, kernel
from approx_lib.core.estimator import (
    TableEstimator,
    atomic,
    check_choice,
    check_memory,
    check_number,
    draw_seed,
)
from approx_lib.core.work import blocks
from approx_lib.parametric.axes import SPACINGS, lay_axes
from approx_lib.parametric.tiling import mix

BLOCK_ROWS, BLOCK_TERMS = 64, 2_000_000


class RandomThresholdFeatures(TransformerMixin, TableEstimator):
    """Binary features ξ(r · (φ - c)) with random r and c: (13.30) and (13.31), repaired.

    Each column is first mapped to [0, 1], and a value outside its range counts as the nearer end.
    Every feature gives each nominal label a random place in [0, 1], which amounts to random
    coefficients for the indicators (13.45). A missing value is one more label, if training had any
    in that column. Otherwise it is placed at 0.5, as is a label that training never saw.

    Parameters
    ----------
    n_components : int, default=200
        The number n′ of features.
    max_inputs : int or None, default=3
        Each feature looks at between one and this many columns, chosen at random. With None,
        every feature looks at all of them, as in the lecture.
    coefficients : {"normal", "signs"}, default="normal"
        Draw r from the normal distribution, or from {-1, 1} as in the lecture.
    offsets : bool, default=True
        Draw c from the unit cube. With False, c is 0, and only the direction of φ is seen.
    ranges : (low, high), list of such pairs, or dict by column, optional
        Known ranges, which are mapped linearly. Other columns take theirs from the training data.
    spacing : {"balanced", "uniform", "quantile"}, default="balanced"
        How a range from the data is mapped: linearly ("uniform"), by rank, or halfway between.
    random_state : int, RandomState or None, default=0
        Seeds the features, which ``fit`` draws once.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features_in_)
        The coefficients r of each feature.
    thresholds_ : ndarray of shape (n_components,)
        The r · c of each feature, which is 1 where r · φ exceeds it.

    Examples
    --------
    >>> from approx_lib import LeastSquaresRegressor
    >>> X, xor = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    >>> Phi = RandomThresholdFeatures().fit_transform(X)
    >>> round(LeastSquaresRegressor().fit(Phi, xor).score(Phi, xor), 6)
    1.0
    """

    _target = None

    def __init__(
        self,
        n_components: int = 200,
        *,
        max_inputs: int | None = 3,
        coefficients: str = "normal",
        offsets: bool = True,
        ranges: Any = None,
        spacing: str = "balanced",
        random_state: Any = 0,
    ) -> None:
        self.n_components, self.max_inputs = n_components, max_inputs
        self.coefficients, self.offsets = coefficients, offsets
        self.ranges, self.spacing, self.random_state = ranges, spacing, random_state

    @atomic
    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the columns' ranges, and draw the features."""
        check_number("n_components", self.n_components, 1, integer=True)
        check_number("max_inputs", self.max_inputs, 1, integer=True, also=(None,))
        check_choice("coefficients", self.coefficients, ("normal", "signs"))
        check_choice("spacing", self.spacing, SPACINGS)
        values = self._read_examples(X).values
        shape = self.n_components, values.shape[1]
        check_memory(40 * shape[0] * shape[1], "The coefficients", "Lower n_components.")
        self._axes = lay_axes(self.schema_, values, self.spacing, self.ranges)
        self._had_gaps = np.isnan(values).any(axis=0)
        rng = np.random.default_rng(draw_seed(self.random_state))
        r = rng.normal(size=shape)
        r = np.sign(r) if self.coefficients == "signs" else r
        if self.max_inputs is not None:
            # Constant columns come last in each feature's random order, and are not counted.
            varies = (self._axes.n_values > 1) | self._had_gaps
            places = (rng.random(shape) - varies).argsort(axis=1).argsort(axis=1)
            most = min(self.max_inputs, max(varies.sum(), 1))
            r = np.where(places < rng.integers(1, most + 1, size=(shape[0], 1)), r, 0.0)
        self.components_ = r
        self.thresholds_ = (r * rng.random(shape)).sum(axis=1) * bool(self.offsets)
        features, columns = r.nonzero()
        self._terms = (
            np.searchsorted(features, np.arange(shape[0] + 1)),
            columns.copy(),
            r[features, columns],
            rng.integers(2**31, size=len(columns)) << 31,
        )
        return self

    def transform(self, X: Any) -> Floats:
        """The features of each row, as zeros and ones."""
        values, width = self._read(X), len(self.thresholds_)
        check_memory(8 * len(values) * width, "The features", "Pass fewer rows at a time.")
        out, nominal = np.empty((len(values), width)), self._axes.n_knots == 0
        for block in blocks(len(values), max(BLOCK_TERMS // len(self._terms[1]), BLOCK_ROWS)):
            positions = self._axes.positions(values[block])
            _threshold(
                positions, nominal, self._had_gaps, *self._terms, self.thresholds_, out[block]
            )
        return out

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """``threshold0``, ``threshold1`` and so on."""
        self._input_names(input_features)
        return np.array([f"threshold{i}" for i in range(len(self.thresholds_))], dtype=object)


@kernel
def _threshold(
    positions: Floats,
    nominal: Any,
    had_gaps: Any,
    starts: Ints,
    columns: Ints,
    coefficients: Floats,
    salts: Ints,
    thresholds: Floats,
    out: Floats,
) -> None:
    """(13.30) with offsets, and the step (13.31), for a few rows at a time, stored by column."""
    width = positions.shape[1]
    places, sums = np.empty((width, BLOCK_ROWS)), np.empty(BLOCK_ROWS)
    labels, has_labels = np.empty((width, BLOCK_ROWS), np.int64), np.empty(width, np.bool_)
    answers = np.empty(len(thresholds), np.int64)
    for first in range(0, len(positions), BLOCK_ROWS):
        count = min(BLOCK_ROWS, len(positions) - first)
        for j in range(width):
            has_labels[j] = nominal[j] or had_gaps[j]
            for i in range(count):
                place = positions[first + i, j]
                # Label 0 stands for a cell whose place is the same in every feature.
                if place != place:
                    places[j, i], labels[j, i] = 0.5, 2**31 - 1 if had_gaps[j] else 0
                elif nominal[j]:
                    places[j, i], labels[j, i] = 0.5, int(place)
                else:
                    places[j, i], labels[j, i] = place, 0
        for feature in range(len(thresholds)):
            for i in range(count):
                sums[i] = 0.0
            for term in range(starts[feature], starts[feature + 1]):
                j, r, salt = columns[term], coefficients[term], salts[term]
                if has_labels[j]:
                    for i in range(count):
                        drawn = mix(salt + labels[j, i]) / 2**32
                        sums[i] += r * (drawn if labels[j, i] else places[j, i])
                else:
                    for i in range(count):
                        sums[i] += r * places[j, i]
            bits, threshold = np.int64(0), thresholds[feature]
            for i in range(count):
                bits |= np.int64(sums[i] > threshold) << i
            answers[feature] = bits
        # A bit for each row, unpacked here, lets both loops run along memory.
        for i in range(count):
            row = out[first + i]
            for feature in range(len(row)):
                row[feature] = 1.0 if (answers[feature] >> i) & 1 else 0.0
