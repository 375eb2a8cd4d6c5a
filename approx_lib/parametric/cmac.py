"""CMAC: the delta rule on tiles."""

import warnings
from dataclasses import KW_ONLY, dataclass, field
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import RegressorMixin
from sklearn.exceptions import ConvergenceWarning

from approx_lib.core.compile import Floats, Ints, kernel, subroutine
from approx_lib.core.estimator import atomic, check_number, draw_seed
from approx_lib.core.examples import Examples
from approx_lib.core.folds import MOST_COPIES, assign_folds, shuffled_rows
from approx_lib.core.table import frozen
from approx_lib.core.work import progress
from approx_lib.parametric import cmac_defaults as defaults
from approx_lib.parametric.cmac_defaults import Group, Sample, as_visits, at_most, take
from approx_lib.parametric.tile_coding import BLOCK_TILES, TiledEstimator, Tilings
from approx_lib.parametric.unit_axes import Axes


@subroutine(sums=True, inline=True)
def hypothesis(w: Floats, tiles: Ints, x: int) -> float:
    """(13.29) for the features (13.32): the sum of the weights of I(x), row x of ``tiles``."""
    h = 0.0
    for k in range(tiles.shape[1]):
        h += w[np.uint64(tiles[x, k])]  # An unsigned index needs no test for a negative one.
    return h


@kernel(sums=True)
def delta_rule(w: Floats, tiles: Ints, f: Floats, weights: Floats, beta: float) -> float:
    """(13.17) for each example in turn: its active weights change by β (f(x) - h(x)).

    Returns the sum of the squared errors met.
    """
    squares = 0.0
    for x in range(len(f)):
        error = f[x] - hypothesis(w, tiles, x)
        squares += weights[x] * error**2
        change = beta * weights[x] * error
        for k in range(tiles.shape[1]):
            w[np.uint64(tiles[x, k])] += change
    return squares


@kernel(sums=True)
def _add_up(w: Floats, tiles: Ints, intercept: float, out: Floats) -> None:
    for x in range(len(out)):
        out[x] = intercept + hypothesis(w, tiles, x)


def _cycle(
    tilings: Tilings, phi: Floats, f: Floats, weights: Floats, w: Floats, beta: float
) -> float:
    """One pass over the examples, and its mean squared error. With ``beta=0`` it only measures."""
    squares = 0.0
    for block in tilings.blocks(len(f)):
        squares += delta_rule(w, tilings.active(phi[block]), f[block], weights[block], beta)
    return squares / float(np.add.reduce(weights))


def _squared_norm(tilings: Tilings, phi: Floats) -> float:
    """A typical ‖φ′‖²: the number of active tiles, or more if hashing makes some of them one."""
    if not tilings.hash:
        return tilings.n_active
    tiles = tilings.active(phi[:: 1 + len(phi) // 16])
    return sum(np.count_nonzero(row[:, None] == row) for row in tiles) / len(tiles)


@dataclass(eq=False, repr=False)
class CMACRegressor(RegressorMixin, TiledEstimator):
    """A linear hypothesis (13.29) over tiles (13.32), learnt by the delta rule (13.17).

    See ``hypothesis`` and ``delta_rule`` in this file. By default the groups of columns, the tile
    widths, the step and the number of cycles all come from the data (``cmac_defaults``). The
    lecture's method is ``groups="all", fit_intercept=False, shuffle=False, tol=None`` with
    ``ranges``, ``intervals``, ``step_size`` and ``max_cycles`` given.

    Parameters
    ----------
    n_tilings, intervals, ranges, spacing, offsets, table_size, hashing
        The grids, as in ``TileCoder``, with the same rules for gaps and values out of range.
    groups : {"auto", "all", "single", "pairs"} or list of lists, default="auto"
        The columns that are tiled together. "auto" tiles each useful column alone, and adds groups
        of those that interact. If ``intervals`` is given for a table of up to four columns without
        nominal labels, it is "all".
    step_size : float or "auto", default="auto"
        The β of the rule; β times the number of active tiles must be below 2. With "auto", a trial
        run with held-out rows finds the step for each cycle, and stops before noise is fitted.
        The model then keeps up to 50,000 rows, for ``partial_fit``.
    max_cycles : int, default=200
        The most passes over the examples.
    tol : float or None, default=1e-3
        The relative change of the error that counts as progress. None runs every cycle.
    shuffle : bool, default=True
        Put the examples in a random order before the first cycle of ``fit``.
    fit_intercept : bool, default=True
        Start from the mean target, so that unvisited tiles predict the mean and not zero.
    random_state : int, RandomState or None, default=0
        Seeds the order of the examples, and which are held out.
    verbose : bool, default=False
        Show a progress bar.

    Attributes
    ----------
    coef_ : ndarray
        The weight of each tile, or of each slot of the hash table.
    intercept_ : float
        What is added to the active weights.
    groups_, intervals_, n_tiles_
        As in ``TileCoder``.
    learning_curve_, steps_ : ndarray
        The mean squared error met in each cycle of the last call, and the step used.
    usual_error_ : float
        The mean squared error on the trial's held-out rows or, with no trial, in the last cycle.
    n_iter_ : int
        The number of cycles since the grids were laid. Each chunk of a stream counts as one.

    Examples
    --------
    >>> x = np.linspace(0, 6, 2000)
    >>> CMACRegressor().fit(x[:, None], np.sin(x)).predict([[1.57], [4.71]]).round(1)
    array([ 1., -1.])
    """

    n_tilings: int = 8
    intervals: Any = "auto"
    _: KW_ONLY
    groups: Any = "auto"
    ranges: Any = None
    spacing: str = "balanced"
    offsets: Any = "spread"
    table_size: int | None = None
    hashing: str = "mix"
    step_size: float | str = "auto"
    max_cycles: int = 200
    tol: float | None = 1e-3
    shuffle: bool = True
    fit_intercept: bool = True
    random_state: Any = 0
    verbose: bool = False
    coef_: Floats = field(init=False)
    intercept_: float = field(init=False)
    _sample: Sample | None = field(init=False)

    @atomic
    def fit(self, X: Any, y: Any, sample_weight: Any = None, counts: Any = None) -> Self:
        """Lay the grids, and learn in cycles."""
        examples = self._read_examples(X, y, sample_weight, counts)
        self._fit(examples, self.shuffle)
        self._keep_sample(Sample().offered(examples) if self._is_automatic else None)
        return self

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None, counts: Any = None) -> Self:
        """Learn from the next examples of a stream, with one update for each.

        Updates alone forget, and grids laid for the first rows go out of date. So the model keeps
        a sample of 50,000 rows, and is fitted anew to it whenever the stream has grown by a tenth,
        or sooner if the new rows are badly predicted. To follow a target that drifts, give a number
        for ``step_size``. No rows are kept if the grids then come from ``fit`` or the parameters.
        """
        target = self._plain_example(X, y, sample_weight, counts)
        if target is not None and self._sample is None:
            self._update(frozen(X), np.array([target]), np.array([1.0]))
        else:
            self._learn_chunk(X, y, sample_weight, counts)
        return self

    def partial_fit_errors(
        self, X: Any, errors: Any, sample_weight: Any = None, counts: Any = None
    ) -> Self:
        """Learn from examples labelled with f(x) - h(x), where h is as it is now (at first, 0)."""
        h: Any = self.predict(X) if self.__sklearn_is_fitted__() else 0.0
        if np.ndim(h) and np.shape(errors) != np.shape(h):
            raise ValueError(f"X has {len(h)} rows, but errors has shape {np.shape(errors)}.")
        return self.partial_fit(X, np.asarray(errors, dtype=float) + h, sample_weight, counts)

    def predict(self, X: Any) -> Floats:
        """Add up the weights of each row's active tiles (13.29)."""
        return self._predict(self._read(X))

    def _predict(self, values: Floats) -> Floats:
        tilings, out = self._tilings, np.empty(len(values))
        for block in tilings.blocks(len(values)):
            tiles = tilings.active(tilings.axes.positions(values[block]))
            _add_up(self.coef_, tiles, self.intercept_, out[block])
        return out

    def _fit(self, examples: Examples, shuffle: bool, once: bool = False) -> None:
        """Start afresh. With ``once``, a step that the user gave is taken for one cycle only."""
        check_number("max_cycles", self.max_cycles, 1, integer=True)
        check_number("tol", self.tol, 0, also=(None,))
        self._is_automatic, seed = self.step_size == "auto", draw_seed(self.random_state)
        examples = as_visits(examples)
        if shuffle:  # once and for all, so that each cycle reads memory in order
            examples = take(examples, shuffled_rows(examples, seed))
        axes, weights = self._lay_axes(examples.values), examples.weights.copy()
        phi, fractions = axes.positions(examples.values), weights / weights.sum()
        mean = examples.targets @ fractions
        self.intercept_ = float(mean) if self.fit_intercept else 0.0
        # In this unit no squared error overflows or vanishes.
        unit = float(np.abs(examples.targets - self.intercept_).max()) or 1.0
        f = (examples.targets - self.intercept_) / unit
        if (groups := self._given_groups()) is None:
            rows = at_most(defaults.SCREENED_ROWS, len(f))
            groups = defaults.groups_by_evidence(axes, phi[rows], f[rows], weights[rows])

        if self._is_automatic:
            tilings, steps, error = self._try_out(examples._replace(targets=f), axes, groups, seed)
        else:
            tilings = self._lay_tilings(axes, groups, len(f))
            steps = [self._checked_step(tilings, phi)] * (1 if once else self.max_cycles)
        w, errors = np.zeros(tilings.n_weights), []
        for beta in progress(steps, self.verbose, "cycles"):
            errors.append(_cycle(tilings, phi, f, weights, w, beta))
            if not self._is_automatic and not once and self._has_settled(errors):
                break
        if self._is_automatic and not tilings.hash:
            tilings.fill_unseen_labels(w, phi)
        self._keep_tilings(tilings)
        self.coef_, self.steps_ = w * unit, np.array(steps[: len(errors)])
        self.learning_curve_ = np.array([each * unit * unit for each in errors])
        self.n_iter_, self.n_seen_ = len(errors), len(f)
        if self._is_automatic and self.fit_intercept:
            # The last rows of a cycle leave the whole hypothesis a little high or low.
            self.intercept_ += float(mean - self._predict(examples.values) @ fractions)
        self.usual_error_ = (error if self._is_automatic else errors[-1]) * unit * unit

    def _checked_step(self, tilings: Tilings, phi: Floats) -> float:
        check_number("step_size", self.step_size, 0, above=True, also=("auto",))
        norm = _squared_norm(tilings, phi)
        if self.step_size == "auto":
            return defaults.stream_gain(self.n_seen_) / norm
        beta = float(self.step_size)
        if beta * norm >= 2:
            raise ValueError(
                f"Learning would diverge: step_size={beta} is too large for these features. "
                f"step_size={1 / norm:.2g} is safe, and step_size='auto' chooses one."
            )
        return beta

    def _has_settled(self, errors: list[float]) -> bool:
        if self.tol is None:
            return False
        is_level = len(errors) > 3 and np.ptp(errors[-3:]) <= self.tol * errors[-1]
        if is_level or errors[-1] <= 1e-22 * errors[0]:  # The latter is exact but for rounding.
            return True
        if len(errors) == self.max_cycles:
            message = (
                f"The error was still changing after max_cycles={self.max_cycles}. Raise "
                "max_cycles or tol, or set tol=None to run a fixed number of cycles."
            )
            warnings.warn(message, ConvergenceWarning, stacklevel=5)
        return False

    def _try_out(
        self, examples: Examples, axes: Axes, groups: list[Group], seed: int
    ) -> tuple[Tilings, list[float], float]:
        """The grids and the steps that do best on a held-out fifth, and their error there."""
        n_rows = len(examples.targets)
        examples = take(examples, at_most(defaults.SAMPLE_ROWS, n_rows))
        phi, f, weights = axes.positions(examples.values), examples.targets, examples.weights
        held = assign_folds(examples, 5, seed) == 0
        parts: list[Any] = [~held, held]
        # A table of fewer than ten different rows can spare none, and is judged on itself.
        if n_rows < 10 * MOST_COPIES and len(pd.DataFrame(np.c_[phi, f]).drop_duplicates()) < 10:
            parts = [slice(None), slice(None)]
        best: Any = None, None, np.inf
        for zoom in defaults.ZOOMS if len(groups) <= defaults.MOST_ZOOMED_GROUPS else [1]:
            tilings = self._lay_tilings(axes, groups, n_rows, zoom)
            if best[0] and tilings.intervals == best[0].intervals:
                break
            learn, held_out = (partial(_cycle, tilings, phi[p], f[p], weights[p]) for p in parts)
            w, beta = np.zeros(tilings.n_weights), defaults.FIRST_GAIN / _squared_norm(tilings, phi)
            cycles = progress(range(self.max_cycles), self.verbose, "trial cycles")
            steps, error = defaults.trial_steps(learn, held_out, w, beta, cycles, self.tol)
            # A finer grid must win clearly. While little is explained, a still finer one may.
            if error < 0.95 * best[2]:
                best = tilings, steps, error
            elif best[2] < 0.5 * held_out(w, 0.0):
                break
        return best

    @atomic
    def _learn_chunk(self, X: Any, y: Any, sample_weight: Any, counts: Any) -> None:
        is_first, is_automatic = not self.__sklearn_is_fitted__(), self.step_size == "auto"
        examples = self._read_examples(X, y, sample_weight, counts, reset=is_first)
        if is_first:
            self._fit(examples, shuffle=is_automatic, once=True)
            is_final = self._has_fixed_grids() and not is_automatic
            self._keep_sample(None if is_final else Sample().offered(examples))
            return
        if self._is_automatic and not is_automatic:  # The user has taken over the step.
            self._sample = None
        if self._sample is not None:
            self._sample = self._sample.offered(examples)
            self._until_refit -= self._surprise(examples) * examples.weights.sum()
            if self._until_refit <= 0:
                sample, examples = self._sample.thinned(self.schema_)
                self._fit(examples, shuffle=is_automatic, once=True)
                self._keep_sample(sample)
                return
        visits = examples if is_automatic else as_visits(examples)
        self._update(visits.values, visits.targets, np.minimum(visits.weights, 1))

    def _keep_sample(self, sample: Sample | None) -> None:
        self._sample = sample
        if sample is not None:
            self.n_seen_, self._until_refit = sample.n_rows, defaults.GROWTH * sample.total_weight

    def _surprise(self, examples: Examples) -> float:
        phi, w = self._tilings.axes.positions(examples.values), np.require(self.coef_, None, "W")
        f, weights = examples.targets - self.intercept_, examples.weights.copy()
        return defaults.surprise(_cycle(self._tilings, phi, f, weights, w, 0.0), self.usual_error_)

    def _has_fixed_grids(self) -> bool:
        """Whether the parameters alone fix the grids."""
        has_ranges = np.isinf(self._tilings.axes.n_values).all()
        has_intervals = len(self._given_intervals()) == self.n_features_in_
        return bool(has_ranges and has_intervals and self._given_groups())

    def _update(self, values: Floats, targets: Floats, weights: Floats) -> None:
        """One update for each example, at a cost that does not depend on the number of tiles."""
        tilings, w = self._tilings, self.coef_
        phi = tilings.axes.positions(values)
        beta = self._checked_step(tilings, phi)
        if len(phi) * tilings.n_active > BLOCK_TILES or not w.flags.writeable:
            w = np.array(w)  # so that Ctrl-C in a long chunk leaves the model as it was
        error = _cycle(tilings, phi, targets - self.intercept_, weights, w, beta)
        self.coef_, self.learning_curve_, self.steps_ = w, np.array([error]), np.array([beta])
        self.n_iter_, self.n_seen_ = self.n_iter_ + 1, self.n_seen_ + len(phi)
