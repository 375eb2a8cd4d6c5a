"""CMAC: the delta rule on tiles."""

from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin

from approx_lib.core.compile import Floats, Ints, frozen
from approx_lib.core.estimator import atomic, draw_seed
from approx_lib.core.examples import Examples
from approx_lib.core.features import Features
from approx_lib.core.work import progress
from approx_lib.parametric.descent import Lesson
from approx_lib.parametric.grouping import groups_by_evidence
from approx_lib.parametric.stream import Reservoir, learn_tiled_row
from approx_lib.parametric.tile_coder import BLOCK_TILES, TiledEstimator
from approx_lib.parametric.tiling import Group, add_active_weights
from approx_lib.parametric.trial import FIRST_GAIN, Trial, TrialLearner, hold_out, repeated
from approx_lib.parametric.update import delta_pass

KEPT_TILES = 2_000_000
"""Up to this many active tiles are found once; more are found again in each cycle."""
LEAST_STREAM_GAIN = 0.1
POLISH = 0.1
"""A last cycle with this share of the step smooths what a trial may have owed to luck."""
# With few groups, ever finer grids are tried while they help, or while little is explained.
ZOOMS, MOST_ZOOMED_GROUPS, ZOOM_GAIN = (2.5, 6.0, 16.0), 6, 0.95


class CMACRegressor(RegressorMixin, TrialLearner, TiledEstimator):
    """A linear hypothesis (13.29) over tiles (13.32), learnt by the delta rule (13.15).

    Only the weights of an example's active tiles are read or changed. By default the groups of
    columns, the tile widths, the step and the number of cycles all come from the data. The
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
    max_cycles : int, default=200
        The most passes over the examples.
    tol : float or None, default=1e-3
        The relative change of the error that counts as progress. None runs every cycle.
    shuffle : bool, default=True
        Visit the examples in random order in ``fit``.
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
    n_iter_ : int
        The number of cycles so far; after an automatic ``fit``, those that its trial kept.

    Examples
    --------
    >>> x = np.linspace(0, 6, 2000)
    >>> CMACRegressor().fit(x[:, None], np.sin(x)).predict([[1.57], [4.71]]).round(1)
    array([ 1., -1.])
    """

    mode, schedule, decay = "incremental", "constant", 0.0
    coef_: Floats
    intercept_: float
    _reservoir: Reservoir | None

    def __init__(
        self,
        n_tilings: int = 8,
        intervals: Any = "auto",
        *,
        groups: Any = "auto",
        ranges: Any = None,
        spacing: str = "balanced",
        offsets: Any = "spread",
        table_size: int | None = None,
        hashing: str = "mix",
        step_size: float | str = "auto",
        max_cycles: int = 200,
        tol: float | None = 1e-3,
        shuffle: bool = True,
        fit_intercept: bool = True,
        random_state: Any = 0,
        verbose: bool = False,
    ) -> None:
        self.n_tilings, self.intervals, self.groups = n_tilings, intervals, groups
        self.ranges, self.spacing, self.offsets = ranges, spacing, offsets
        self.table_size, self.hashing, self.fit_intercept = table_size, hashing, fit_intercept
        self.step_size, self.max_cycles, self.tol = step_size, max_cycles, tol
        self.shuffle, self.random_state, self.verbose = shuffle, random_state, verbose

    @atomic
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Lay the grids, which then stay as they are, and learn in cycles."""
        self._check_cycle_settings()
        self._fit(self._read_examples(X, y, sample_weight))
        self._reservoir = None
        return self

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from the next examples of a stream, with one update for each.

        Grids that the parameters do not settle are provisional. A sample of 16,384 rows is kept,
        and the model is fitted anew to it whenever the stream has doubled, until the sample is
        full, and whenever the rows with new labels or outside the grids come to a tenth of those
        that the grids were laid for. Give ``ranges`` and ``intervals`` to keep no rows.
        """
        target = self._plain_example(X, y, sample_weight)
        if target is None or not self._learn_one(frozen(X), target):
            self._learn_chunk(X, y, sample_weight)
        return self

    def predict(self, X: Any) -> Floats:
        """Add up the weights of each row's active tiles (13.29)."""
        values = self._read(X)
        out = np.empty(len(values))
        for block in self._blocks(len(values)):
            add_active_weights(self._tiles(values[block]), self.coef_, self.intercept_, out[block])
        return out

    def _learn_one(self, row: Floats, target: float) -> bool:
        """Take one example in a single compiled call, if nothing about it needs more care."""
        tilings, reservoir, step = self._tilings, self._reservoir, self.step_size
        is_safe = step == "auto" or (isinstance(step, float) and 0 < step * tilings.n_active < 2)
        if tilings.hashing or not is_safe or not self.coef_.flags.writeable:
            return False
        if reservoir is not None:
            strays = tilings.axes.count_strays(row)
            if reservoir.is_due(1, strays):
                return False
            reservoir.add(row, np.array([target]), np.array([1.0]), strays)
        self.n_seen_, self.n_iter_ = self.n_seen_ + 1, self.n_iter_ + 1
        step, target = self._stream_step(), target - self.intercept_
        error = learn_tiled_row(row, *tilings.axes[:5], *tilings.arrays, target, self.coef_, step)
        self._curve, self._unit, self.steps_ = np.array([error * error]), 1.0, np.array([step])
        return True

    @atomic
    def _learn_chunk(self, X: Any, y: Any, sample_weight: Any) -> None:
        self._check_cycle_settings()
        first = not self.__sklearn_is_fitted__()
        examples = self._read_examples(X, y, sample_weight, reset=first)
        count = len(examples.targets)
        if first:
            self._reservoir = None if self._is_settled() else Reservoir(self.n_features_in_)
            if self._reservoir is None:
                self._start(examples)
        if self._reservoir is None:
            self._continue(examples)
            return
        strays = 0 if first else self._tilings.axes.count_strays(examples.values)
        if self._reservoir.is_due(count, strays):
            self._reservoir, sample = self._reservoir.renewed(examples)
            self._fit(sample, once=True)
            if self._reservoir.seen > len(sample.targets):
                self._continue(examples)
        else:
            self._continue(examples)
            self._reservoir.add(examples.values, examples.targets, examples.weights, strays)

    def _is_settled(self) -> bool:
        """Whether the parameters alone fix the grids."""
        width = self.n_features_in_
        ranges_known = np.isinf(self._lay_axes(frozen(np.full((1, width), np.nan))).n_values).all()
        return bool(ranges_known and len(self._given_intervals()) == width and self._given_groups())

    def _fit(self, examples: Examples, once: bool = False) -> None:
        if self.step_size != "auto":
            _, positions = self._start(examples)
            lesson = self._lesson(examples, positions, once or self.max_cycles == 1)
            self.coef_ = self._learn(lesson, self.coef_, once=once)
            return
        examples = repeated(examples)
        examples = examples._replace(weights=examples.weights / examples.weights.mean())
        groups, positions = self._start(examples)
        rng = np.random.default_rng(draw_seed(self.random_state))
        order, held = hold_out(positions, examples.targets - self.intercept_, rng)
        if self.shuffle:  # once and for all, so that each cycle reads memory in order
            positions, held = positions.take(order, axis=0), held[order]
            targets, weights = examples.targets[order], examples.weights[order]
            examples = Examples(examples.schema, None, targets, weights)
        order, taught, held = np.arange(len(order)), np.flatnonzero(~held), np.flatnonzero(held)
        lesson, trial = self._try_grids(examples, positions, groups, taught, held)
        self.coef_, steps = np.zeros_like(trial.weights), trial.steps
        if len(held) and len(taught) > 6 * len(held):
            # So little was held out that the trial is worth finishing, not repeating.
            self.coef_, steps = trial.weights, steps[[len(steps) // 2]]
        self.steps_ = np.append(steps, trial.steps[-1] * POLISH)
        cycles = progress(self.steps_, self.verbose, "cycles")
        self._curve = np.array([self._taper(lesson, self.coef_, step, order) for step in cycles])
        self._unit, self.n_iter_, self.n_seen_ = lesson.unit, len(trial.steps), len(order)

    def _try_grids(
        self, examples: Examples, positions: Floats, groups: list[Group], taught: Ints, held: Ints
    ) -> tuple[Lesson, Trial]:
        """Keep the grids that do best on ``held``; returns their lesson and their trial."""
        axes, count = self._tilings.axes, len(positions)
        best, best_zoom = (
            self._try(self._lesson(examples, positions), self._tilings.width, taught, held),
            1.0,
        )
        for zoom in ZOOMS if len(groups) <= MOST_ZOOMED_GROUPS else ():
            coarser = self.n_tiles_
            self._lay_tilings(axes, groups, count, zoom)
            if self.n_tiles_ == coarser:
                break
            trial = self._try(self._lesson(examples, positions), self._tilings.width, taught, held)
            if trial.error_left < ZOOM_GAIN * best.error_left:
                best, best_zoom = trial, zoom
            elif best.error_left < 0.5 or self.n_tiles_ > self._tilings.n_active * count:
                break
        self._lay_tilings(axes, groups, count, best_zoom)
        return self._lesson(examples, positions), best

    def _start(self, examples: Examples) -> tuple[list[Group], Floats]:
        """Lay the grids and zero the weights. Returns the groups, and the examples' positions."""
        axes, targets = self._lay_axes(examples.values), examples.targets
        positions = axes.positions(examples.values)
        shares = examples.weights / examples.weights.mean()
        groups = self._given_groups() or groups_by_evidence(axes, positions, targets, shares)
        self._lay_tilings(axes, groups, len(positions))
        self.coef_, self.n_iter_, self.n_seen_ = np.zeros(self._tilings.width), 0, 0
        self.intercept_ = float(targets @ (shares / len(shares))) if self.fit_intercept else 0.0
        return groups, positions

    def _lesson(self, examples: Examples, positions: Floats, once: bool = False) -> Lesson:
        tilings, targets = self._tilings, examples.targets - self.intercept_

        def features(rows: Ints) -> Features:
            return tilings.features(positions.take(rows, axis=0))

        unit = float(np.abs(targets).max()) or 1.0
        lesson = Lesson(features, tilings.n_active, targets, examples.weights.copy(), unit)
        if once or len(targets) * tilings.n_active > KEPT_TILES:
            return lesson
        return lesson._replace(sweep=partial(delta_pass, tilings.features(positions)))

    def _stream_step(self) -> float:
        if self.step_size != "auto":
            return float(self.step_size)
        # The gain falls as the stream grows, but stays large enough to follow a drifting target.
        gain = (self._tilings.width / self.n_seen_) ** 0.5 / 2
        return min(FIRST_GAIN, max(LEAST_STREAM_GAIN, gain)) / self._tilings.n_active

    def _first_step(self, lesson: Lesson, weights: Floats) -> tuple[float, float]:
        return self._stream_step(), np.inf

    def _cycle(self, lesson: Lesson, weights: Floats, step: float, order: Ints) -> Any:
        totals = super()._cycle(lesson, weights, step, order)
        if totals.gain >= 2:
            raise self._diverged(step / totals.gain)
        return totals

    def _continue(self, examples: Examples) -> None:
        """One update for each example, at a cost that does not depend on the size of the table."""
        positions, weights = self._tilings.axes.positions(examples.values), self.coef_
        is_long = len(positions) * self._tilings.n_active > max(len(weights), BLOCK_TILES)
        if is_long or not weights.flags.writeable:
            self.coef_ = self._learn(self._lesson(examples, positions, True), weights, once=True)
            return
        self.n_seen_, self.n_iter_ = self.n_seen_ + len(positions), self.n_iter_ + 1
        features, step = self._tilings.features(positions), self._stream_step()
        targets, shares = examples.targets - self.intercept_, examples.weights.copy()
        rule, before = self._rule(), weights[features.positions]
        squares, _, gain = delta_pass(features, targets, shares, weights, weights, step, rule, 1.0)
        if gain >= 2:
            weights[features.positions] = before
            raise self._diverged(step / gain)
        self._curve, self._unit = np.array([squares / np.add.reduce(shares)]), 1.0
        self.steps_ = np.array([step])
