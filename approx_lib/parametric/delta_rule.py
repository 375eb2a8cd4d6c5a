"""The linear approximator, and the delta rule that trains it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin

from approx_lib.core.compile import Floats, Ints, kernel, subroutine
from approx_lib.core.encoding import (
    EncodedTable,
    Encoding,
    FeatureVector,
    TrainingSet,
    encode_row,
    has_far_cell,
    mean_squares,
    model_to_weights,
    new_feature_vector,
    target_scaling,
)
from approx_lib.core.estimator import TableEstimator, atomic
from approx_lib.core.examples import Examples
from approx_lib.core.table import Schema, frozen
from approx_lib.parametric.step_control import (
    CycleSettings,
    Descent,
    automatic_gain,
    conjugate_gradients,
    shuffled_order,
)
from approx_lib.parametric.streams import (
    YOUNG_ROWS,
    ReplayMemory,
    SingleRow,
    close_row,
    open_row,
    replayed,
)

# Python sees Ctrl-C only between compiled calls, so none of them gets more cells than this.
CELLS_PER_CALL = 10_000_000
# An adaptive rule hands over to conjugate gradients when its error moves by less than this share.
ROUGH_TOLERANCE = 0.01
NO_MEMORY = ReplayMemory()
Outcome = tuple[float, float, float, int]
"""Of a single row: its weighted squared error, the step, its gain, and the size of the sample."""
Rows = tuple[Any, Floats, Floats]
"""The values, targets and weights of some examples."""


@subroutine(sums=True, inline=True)
def linear_hypothesis(phi: FeatureVector, w: Floats) -> float:
    """h(x) = Σ φᵢ(x) wᵢ = wᵀφ(x): (13.10) and (13.11)."""
    h = 0.0
    for i in range(len(phi.dense)):
        h += phi.dense[i] * w[i]
    for k in range(phi.n_sparse[0]):
        h += phi.entries[k] * w[np.uint64(phi.positions[k])]
    return h


@subroutine(sums=True, inline=True)
def delta(beta: float, error: float, phi: FeatureVector, changes: Floats) -> None:
    """Add Δw(x) = β (f(x) - h(x)) φ(x) to ``changes``: (13.15) and (13.17).

    If ``changes`` is w itself, learning is incremental. Otherwise it collects the sum over the
    examples, which is the batch rule: (13.14) and (13.16).
    """
    for i in range(len(phi.dense)):
        changes[i] += beta * error * phi.dense[i]
    for k in range(phi.n_sparse[0]):
        changes[np.uint64(phi.positions[k])] += beta * error * phi.entries[k]


@subroutine(inline=True)
def normalised_step(beta: float, length: float) -> float:
    """β / ‖φ‖², given that squared ``length``: (13.18) and (13.19), repaired."""
    return beta / length if length > 0 else 0.0


def transformed_features(zeta: Callable[[Floats], Floats], values: Any, schema: Schema) -> Any:
    """ζ(φ(x)), which takes the place of φ(x) in (13.20) and (13.21). Only numbers are bent."""
    mapped = values.copy()
    with np.errstate(all="ignore"):
        if not isinstance(values, np.ndarray):
            mapped.data = np.asarray(zeta(mapped.data), dtype=np.float64)
            if zeta(np.zeros(1))[0] != 0 or not np.isfinite(mapped.data).all():
                raise ValueError("On sparse input, feature_map must be finite and keep 0 at 0.")
            return mapped
        for j, attribute in enumerate(schema.attributes):
            if attribute.kind != "continuous":
                continue
            known = ~np.isnan(values[:, j])
            mapped[known, j] = zeta(values[known, j])
            if (bad := known & ~np.isfinite(mapped[:, j])).any():
                raise ValueError(
                    f"feature_map is not finite at {values[bad.argmax(), j]:g}, in column "
                    f"{attribute.name!r}, row {bad.argmax()}. Shift it or use another map."
                )
    return mapped


@kernel(sums=True)
def delta_pass(
    examples: TrainingSet,
    order: Ints,
    w: Floats,
    changes: Floats,
    step: float,
    capped: bool,
    normalised: bool,
) -> tuple[float, float, float]:
    """Learn from each example in ``order``. A ``capped`` update never goes past its target.

    Returns the weighted sum of the squared errors, and the sum and the largest of the gains that
    a step of 1 would have.
    """
    table, targets, weights = examples
    phi, squares, gains, largest = new_feature_vector(table), 0.0, 0.0, 0.0
    for i in order:
        length, beta, gain = encode_row(table, i, phi), step * weights[i], weights[i]
        if normalised:
            beta = normalised_step(beta, length)
        else:
            gain *= length
        if capped and step * gain > 1:
            beta /= step * gain
        error = targets[i] - linear_hypothesis(phi, w)
        delta(beta, error, phi, changes)
        squares += weights[i] * error * error
        gains, largest = gains + gain, max(largest, gain)
    return squares, gains, largest


@kernel
def _delta_row(step: float, automatic: bool, normalised: bool, fields: tuple[Any, ...]) -> Outcome:
    """Learn from a ``SingleRow``, and then from the rows replayed."""
    row = SingleRow(*fields)
    examples, gain, size = open_row(row, False)
    table, order, w = examples.table, np.arange(len(examples.targets)), row.model
    if automatic:
        scaling = table.centre, table.factor, table.constant
        length = mean_squares(row.statistics, row.frequencies, *scaling).sum()
        step *= gain if normalised else gain / (length or 1.0)
    square, _, gain = delta_pass(examples, order[:1], w, w, step, automatic, normalised)
    delta_pass(examples, order[1:], w, w, step, automatic, normalised)
    close_row(row, False)
    return square, step, gain, size


def mean_change(examples: TrainingSet, w: Floats, with_targets: bool) -> tuple[Floats, float]:
    """The means of (f - h) φ and of (f - h)², with f = 0 if not ``with_targets``."""
    change, order = np.zeros_like(w), np.arange(len(examples.targets))
    if not with_targets:
        examples = examples._replace(targets=frozen(np.zeros(len(order))))
    share = 1 / examples.weights.sum()
    return change, _in_parts(delta_pass, examples, order, w, change, share, False, False)[0]


def _in_parts(
    rule_pass: Callable[..., Any], examples: TrainingSet, order: Ints, *arguments: Any
) -> tuple[float, float, float]:
    """Run a pass in short calls. Returns what it does, but the mean of the squared errors."""
    n_cells = examples.table.values.size + len(examples.table.entries) + len(order)
    size = 1 + len(order) * CELLS_PER_CALL // n_cells
    parts = [
        rule_pass(examples, order[i : i + size], *arguments) for i in range(0, len(order), size)
    ]
    squares, gains, largest = zip(*parts)
    return sum(squares) / np.add.reduce(examples.weights), sum(gains), max(largest)


@kernel(sums=True)
def predict_rows(fields: tuple[Any, ...], model: Floats) -> tuple[Floats, int]:
    """The predictions for an ``EncodedTable``, and the first row where one is not finite, or -1."""
    table = EncodedTable(*fields)  # A plain tuple enters a kernel faster than a named one.
    phi, predictions, failed = new_feature_vector(table), np.empty(len(table.values)), -1
    for i in range(len(predictions)):
        encode_row(table, i, phi)
        predictions[i] = linear_hypothesis(phi, model)
        if failed < 0 and not np.isfinite(predictions[i]):
            failed = i
    return predictions, failed


def _beats_chance(examples: TrainingSet, rough: Descent, fine: Descent, n_weights: int) -> bool:
    """Whether the ``fine`` weights should predict new examples better, by Mallows' Cp.

    The exact weight of a label with a row or two is mostly those rows' noise. Fitting noise gains
    σ² for each weight on the training set, and loses as much on new examples. No example counts
    for more than five σ, so that a few outliers cannot decide.
    """
    table, targets, weights = examples
    if weights.sum() <= n_weights:  # So many weights fit anything.
        return False
    before, after = (
        (targets - predict_rows(tuple(table), d.weights)[0]) ** 2 for d in (rough, fine)
    )
    variance = weights @ after / (weights.sum() - n_weights)
    gain = weights @ (np.minimum(before, 25 * variance) - np.minimum(after, 25 * variance))
    return bool(gain >= 2 * n_weights * variance)


class LinearRegressor(RegressorMixin, TableEstimator):
    """A linear hypothesis over numbers, ranks and the indicators of labels, in the user's units."""

    _accepts_sparse = True
    feature_map: Callable[[Floats], Floats] | None = None
    encoding_: Encoding
    _model: Floats

    @property
    def coef_(self) -> Floats:
        """The weight of each of ``terms_``, in the user's units."""
        self._check_fitted()
        return self._model[list(self.encoding_.terms().values())]

    @property
    def intercept_(self) -> float:
        """The weight of the constant feature."""
        self._check_fitted()
        return float(self._model[self.encoding_.n])

    @property
    def terms_(self) -> list[str]:
        """The column, or column and label, that each element of ``coef_`` belongs to."""
        self._check_fitted()
        return list(self.encoding_.terms())

    @property
    def missing_effects_(self) -> Floats:
        """What each column adds to the prediction, in place of its term, when it is missing."""
        self._check_fitted()
        return self._model[self.encoding_.slots[:-1]]

    def predict(self, X: Any) -> Floats:
        """Predict by (13.10). A label that training never saw adds its column's mean effect."""
        values = self._transformed(self._read(X, scan=False))
        encoding = self.encoding_
        table = encoding.table(encoding.without_wild_cells(values), scaled=False)
        predictions, failed = predict_rows(tuple(table), self._model)
        if failed >= 0:
            self._read(X)  # This names an infinite cell, if there is one.
            raise ValueError(
                f"The prediction for row {failed} is too large for a floating-point "
                "number. Check the row, or use units that are nearer to 1."
            )
        return predictions

    def _transformed(self, values: Any) -> Any:
        if self.feature_map is None:
            return values
        return transformed_features(self.feature_map, values, self.schema_)


class IterativeLinearRegressor(CycleSettings, LinearRegressor):
    """Trains a linear hypothesis by the delta rule, or by a subclass's variant of it."""

    scale: bool
    fit_intercept: bool
    average: bool
    normalise = False
    _memory: ReplayMemory
    _checked: tuple[Any, ...] = ()
    _keeps_raw_targets = False

    @atomic
    def fit(self, X: Any, y: Any, sample_weight: Any = None, counts: Any = None) -> Self:
        """Learn from the start, in cycles over the examples."""
        scan = self.feature_map is not None  # Otherwise the encoding notices an infinite cell.
        read = self._read_examples(X, y, sample_weight, counts, scan=scan)
        rows, start = self._prepare(read, True)
        rng, self._young_until = self._new_generator(), 0
        examples, count, n_cells = self._training_set(rows), len(rows[1]), rows[0].size
        in_order, shuffles = np.arange(count), self.shuffle and self.mode != "batch"

        def cycle(w: Floats, step: float) -> float:
            order = shuffled_order(rng, count, n_cells) if shuffles else in_order
            return self._cycle(examples, order, w, step)

        # An adaptive rule does the rough work, and leaves conjugate gradients half of the cycles.
        # If there are many exact fits, it goes further, since it is the rule that picks one.
        max_cycles, tol = self.max_cycles, self.tol
        if finishes := self._is_adaptive() and tol is not None:
            is_determined = self.encoding_.frequencies[self.encoding_.n] > self.encoding_.n + 1
            max_cycles, tol = (max_cycles + 1) // 2, ROUGH_TOLERANCE if is_determined else tol
        with np.errstate(over="ignore", invalid="ignore"):
            descent = self._descend(cycle, start, self._first_step(rows, start), max_cycles, tol)
            self._refuse_divergence(examples, start, descent)
        descent = descent._replace(weights=self._signed_weights(descent.weights))
        if finishes:
            descent = self._finish(examples, descent)
        self._warn_unless(descent.has_settled)
        self._adopt(descent)
        return self

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None, counts: Any = None) -> Self:
        """Learn from the next examples of a stream, in one cycle."""
        target = self._plain_example(X, y, sample_weight, counts)
        if target is None or not self._learn_row(X, target, 1.0):
            self._read_and_learn(X, y, sample_weight, counts)
        return self

    def partial_fit_errors(
        self, X: Any, errors: Any, sample_weight: Any = None, counts: Any = None
    ) -> Self:
        """Learn from examples labelled with f(x) - h(x), where h is the hypothesis as it is now.

        Such labels go stale with the first update, so they are turned into values at once. Before
        any learning, h is zero.
        """
        current: Any = self.predict(X) if self.__sklearn_is_fitted__() else 0.0
        if np.ndim(current) and np.shape(errors) != np.shape(current):
            raise ValueError(f"X has {len(current)} rows, but errors has shape {np.shape(errors)}.")
        return self.partial_fit(X, np.asarray(errors, dtype=float) + current, sample_weight, counts)

    @property
    def learning_curve_(self) -> Floats:
        """The mean squared error met in each cycle of the last call."""
        unit = self._target_scaling(self.encoding_)[1]
        return np.array(self._history[0]) * unit * unit

    @property
    def steps_(self) -> Floats:
        """The step of each cycle of the last call."""
        return np.array(self._history[1])

    @atomic
    def _read_and_learn(self, *given: Any) -> None:
        is_first = not self.__sklearn_is_fitted__()
        examples = self._read_examples(*given, reset=is_first)
        values, targets, weights = examples.values, examples.targets, examples.weights
        is_row = not is_first and len(targets) == 1 and isinstance(values, np.ndarray)
        if not (is_row and self._learn_row(values, targets[0], weights[0])):
            self._learn_chunk(examples, is_first)

    def _learn_chunk(self, examples: Examples, is_first: bool) -> None:
        """One cycle. Under an automatic step it is shuffled, and followed by earlier examples."""
        rows, start = self._prepare(examples, is_first)
        given, order, w = self._training_set(rows), np.arange(len(rows[1])), start.copy()
        step = self._scheduled(self._first_step(rows, w), self.n_iter_)
        if replays := self.shuffle and self.step_size == "auto":
            self._new_generator(self.n_seen_).shuffle(order)
        descent = Descent(w, [self._cycle(given, order, w, step)], [step], True)
        self._refuse_divergence(given, start, descent)
        if replays:
            memory = self._memory = self._memory.extended(rows[0], np.column_stack(rows[1:]))
            places = replayed(*memory[2:], self.n_seen_, len(order), self.encoding_.n + 1)
            if len(places):
                earlier = memory.values[places], *memory.labels[places].T
                step = self._scheduled(self._first_step(earlier, w), self.n_iter_)
                self._cycle(self._training_set(earlier), np.arange(len(places)), w, step)
        self._adopt(descent._replace(weights=self._signed_weights(w)))

    def _learn_row(self, values: Floats, target: float, weight: float) -> bool:
        """Do for one dense row what ``_learn_chunk`` would, in one compiled call.

        Returns False, with nothing changed, if the row needs more: it has a new label or a cell
        that may be wild, or its update may diverge.
        """
        if (settings := (self.step_size, self.mode, self.schedule, self.decay)) != self._checked:
            self._check_cycle_settings()
        if self.mode == "batch" or self.schema_ is not self.encoding_.schema:
            return False
        values, model = self._transformed(values).copy(), self._model.copy()
        new, automatic = self.encoding_.copy_for(self.schema_), self.step_size == "auto"
        if new.scale and has_far_cell(values, new.statistics):
            return False
        memory = self._memory if automatic and self.shuffle else NO_MEMORY
        is_full = memory.size == len(memory.labels) or not memory.labels.flags.writeable
        if automatic and self.shuffle and is_full:
            memory = memory.extended(values[:0], np.empty((0, 2)))
        step = self._scheduled(1.0 if automatic else float(self.step_size), self.n_iter_)
        fields: Any = values, target, weight, model, new.statistics, new.target_statistics
        fields += new.frequencies, new.slots, new.scale, new.constant, new.saw_sparse
        fields += *memory, self.n_seen_ + 1, self.n_seen_ < self._young_until
        square, step, gain, size = self._row(step, automatic, fields)
        if not step * gain <= (np.inf if automatic else 2):
            return False
        if size:
            memory = ReplayMemory(memory.values, memory.labels, size, memory.n_offered + 1)
        self.__dict__.update(  # All at once, so that Ctrl-C cannot leave half of it.
            encoding_=new,
            n_seen_=self.n_seen_ + 1,
            n_iter_=self.n_iter_ + 1,
            _model=model,
            _memory=memory,
            _history=([square / weight], [step]),
            _checked=settings,
        )
        return True

    def _prepare(self, examples: Examples, is_first: bool) -> tuple[Rows, Floats]:
        """Bring the scaling up to date. Returns the examples, and the weights to start from."""
        self._check_cycle_settings()
        if is_first:
            constant = bool(self.fit_intercept)
            self.encoding_ = Encoding(examples.schema, scale=bool(self.scale), constant=constant)
            self._memory, self.n_seen_, self.n_iter_ = NO_MEMORY, 0, 0
            self._young_until = YOUNG_ROWS if self.scale else 0
        earlier, is_young = self.encoding_, self.n_seen_ < self._young_until
        examples = examples._replace(values=self._transformed(examples.values))
        self.encoding_, examples = earlier.updated(examples, hide_wild=earlier.scale)
        self.n_seen_, self._largest_gain = self.n_seen_ + len(examples.targets), 0.0
        weights = np.zeros(self.encoding_.n_features)
        if not is_first:
            weights = self.encoding_.widened(self._model, earlier)
            scaled = earlier if is_young else self.encoding_
            origin, unit = self._target_scaling(scaled)
            model_to_weights(weights, scaled.scaling, self.encoding_.slots, origin, unit)
        return (examples.values, examples.targets, examples.weights), self._learnt_weights(weights)

    def _target_scaling(self, encoding: Encoding) -> tuple[float, float]:
        is_raw = self._keeps_raw_targets and not encoding.scale
        return target_scaling(
            encoding.target_statistics, encoding.scale and encoding.constant, is_raw
        )

    def _training_set(self, rows: Rows) -> TrainingSet:
        (values, targets, weights), (origin, unit) = rows, self._target_scaling(self.encoding_)
        targets = frozen((targets - origin) / unit)
        return TrainingSet(self.encoding_.table(values), targets, frozen(weights))

    def _first_step(self, rows: Rows, w: Floats) -> float:
        if self.step_size != "auto":
            return float(self.step_size)
        n_active = 1 + rows[0].size / len(rows[1])
        gain_per_step = 1.0 if self.normalise else self._mean_length(w) or 1.0
        if self.mode == "batch":
            return 1 / gain_per_step / (1 if self.average else rows[2].sum())
        mean_weight = self.encoding_.frequencies[self.encoding_.n] / self.n_seen_
        return automatic_gain(n_active, self.n_seen_) / gain_per_step / mean_weight

    def _cycle(self, examples: TrainingSet, order: Ints, w: Floats, step: float) -> float:
        """One incremental or batch cycle, in place. Returns the mean squared error met."""
        if self.mode == "batch":
            changes = np.zeros_like(w)
            step /= examples.weights.sum() if self.average else 1.0
            # The sum of the gains bounds that of the summed update, in any direction.
            error, gain, _ = _in_parts(self._pass, examples, order, w, changes, step, False)
            w += changes
        else:
            capped = self.step_size == "auto"
            error, _, gain = _in_parts(self._pass, examples, order, w, w, step, capped)
        self._largest_gain = max(self._largest_gain, step * gain)
        return error

    def _finish(self, examples: TrainingSet, rough: Descent) -> Descent:
        """Go on to the minimum, which rare labels and correlated columns keep a rule from."""
        encoding, cycles = self.encoding_, self._cycles(self.max_cycles - len(rough.errors) - 1)
        own_steps = encoding.inverse_mean_squares()
        fine = conjugate_gradients(
            partial(mean_change, examples), rough.weights, own_steps, cycles, self.tol or 0.0
        )
        has_rare_label = (encoding.frequencies[encoding.used()[encoding.n + 1 :]] < 2.5).any()
        if has_rare_label and not _beats_chance(examples, rough, fine, len(encoding.used())):
            return rough._replace(has_settled=fine.has_settled)
        return fine._replace(errors=rough.errors + fine.errors, steps=rough.steps + fine.steps)

    def _refuse_divergence(self, examples: TrainingSet, start: Floats, descent: Descent) -> None:
        """An update with a gain above 2 can overshoot: refuse the result if learning did."""
        if self._largest_gain <= 2 or self.step_size == "auto":
            return
        order = np.arange(len(examples.targets))
        (first, gains, largest), (last, _, _) = (
            _in_parts(self._pass, examples, order, w, w.copy(), 0.0, False)
            for w in (start, descent.weights)
        )
        if self.mode == "batch":  # With a stable step, no batch cycle raises the error.
            allowed = 1.000001 * (first if self._is_adaptive() else min(first, *descent.errors))
            largest = gains / (examples.weights.sum() if self.average else 1.0)
        else:  # A few long examples among many may disturb the weights without harm.
            allowed = first * (0.999 if descent.steps[-1] * gains / len(order) > 2 else 2.0)
        if not last <= allowed + 1e-20 * first:
            raise self._diverged(0.5 / largest)

    def _adopt(self, descent: Descent) -> None:
        self._model = self.encoding_.to_model(
            descent.weights, *self._target_scaling(self.encoding_)
        )
        self._history = descent.errors, descent.steps
        self.n_iter_ += len(descent.errors)

    # Exponentiated gradient replaces the methods from here on.

    def _pass(self, *arguments: Any) -> tuple[float, float, float]:
        return delta_pass(*arguments, bool(self.normalise))

    def _row(self, step: float, automatic: bool, fields: Any) -> Outcome:
        return _delta_row(step, automatic, bool(self.normalise), fields)

    def _mean_length(self, w: Floats) -> float:
        """The mean of ‖φ‖²."""
        return float(self.encoding_.mean_squares().sum())

    def _learnt_weights(self, signed: Floats) -> Floats:
        return signed

    def _signed_weights(self, learnt: Floats) -> Floats:
        return learnt


@dataclass(eq=False, repr=False, kw_only=True)
class DeltaRuleRegressor(IterativeLinearRegressor):
    """A linear hypothesis (13.10), (13.11) learnt by the delta rule (13.14) to (13.17), or LMS.

    For each example, ``delta`` adds β (f(x) - h(x)) φ(x) to the weights, where h is
    ``linear_hypothesis``. Both are at the top of this file, and ``delta_pass`` is their loop.

    By default the columns are standardised, the step is chosen and adapted for you, and learning
    ends with conjugate gradients, so raw data need no tuning. The rule exactly as the lecture has
    it is ``scale=False, shuffle=False, average=False, tol=None`` with a number for ``step_size``.

    Parameters
    ----------
    step_size : float or "auto", default="auto"
        The β of the rule. A number that makes learning diverge is refused, with a safe one named.
    mode : {"incremental", "batch"}, default="incremental"
        Change the weights after each example (13.15), or after each cycle (13.14).
    schedule : {"auto", "constant", "decay", "adaptive"}, default="auto"
        How the step changes between cycles. "adaptive" raises it while the weights keep their
        direction, and cuts it when they turn back or the error rises. "auto" is "adaptive" for
        an automatic step and "constant" for a number.
    decay : float, default=0.1
        Under ``schedule="decay"``, the step after t cycles is β / (1 + decay t).
    max_cycles : int, default=1000
        The most passes over the examples.
    tol : float or None, default=1e-4
        Under an adaptive step, finish by conjugate gradients, until the error is within this
        fraction of the least possible. Under any other, stop when it stays within this fraction
        for 3 cycles, or 20 in batch mode. None runs the rule alone, for every cycle.
    shuffle : bool, default=True
        Visit the examples in a new random order in each incremental cycle. Under an automatic
        step, ``partial_fit`` also replays a sample of the stream, so that its order hardly matters.
    normalise : bool, default=False
        Divide each example's change by ‖φ‖²: (13.18) and (13.19), repaired.
    average : bool, default=True
        In batch mode, use the mean of the examples' changes instead of their sum.
    feature_map : callable, optional
        The ζ of (13.20) and (13.21), such as ``np.log``, applied to the continuous columns. The
        constant feature is exempt.
    scale : bool, default=True
        Learn on standardised columns, starting from the mean target. A wild cell, such as one
        99999 among ordinary numbers, counts as missing.
    fit_intercept : bool, default=True
        Whether to add the constant feature.
    random_state : int, RandomState or None, default=0
        Seeds the shuffling.
    verbose : bool, default=False
        Show a progress bar.

    Attributes
    ----------
    coef_ : ndarray
        One weight for each of ``terms_``, in the user's units.
    intercept_ : float
        The weight of the constant feature.
    learning_curve_, steps_ : ndarray
        The mean squared error met in each cycle, and the step used.
    n_iter_ : int
        The number of cycles so far.

    Examples
    --------
    >>> x = np.arange(1000.0, 1100.0)
    >>> DeltaRuleRegressor().fit(x[:, None], 2 * x + 1).predict([[1050]]).round(6)
    array([2101.])
    """

    step_size: float | str = "auto"
    mode: str = "incremental"
    schedule: str = "auto"
    decay: float = 0.1
    max_cycles: int = 1000
    tol: float | None = 1e-4
    shuffle: bool = True
    normalise: bool = False
    average: bool = True
    feature_map: Callable[[Floats], Floats] | None = None
    scale: bool = True
    fit_intercept: bool = True
    random_state: Any = 0
    verbose: bool = False
