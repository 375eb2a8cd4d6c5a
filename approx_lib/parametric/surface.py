"""The error surface of an arbitrary mapping function, and the moves that descend it."""

from collections.abc import Callable

import numpy as np

from approx_lib.core.compile import Floats, Ints
from approx_lib.core.normal_equations import factorize, solve_factorized

Mapping = Callable[[Floats, Floats], Floats]
NUDGE = 1e-7


def evaluate(name: str, function: Mapping, inputs: Floats, weights: Floats) -> Floats:
    """Call the user's ``mapping`` or ``gradient``, and check the shape of the result."""
    result = np.asarray(function(inputs, weights), dtype=np.float64)
    shape = (len(inputs),) if name == "mapping" else (len(inputs), len(weights))
    if result.shape != shape:
        raise ValueError(f"{name}(X, w) must return shape {shape}, but returned {result.shape}.")
    return result


class Surface:
    """The error function (13.2) on given examples, as a weighted mean in units of ``unit``."""

    def __init__(
        self,
        mapping: Mapping,
        gradient: Mapping | None,
        examples: tuple[Floats, Floats, Floats],
        start: Floats,
        scale: bool,
    ) -> None:
        self.mapping, self.gradient, self.scale = mapping, gradient, scale
        self.inputs, self.targets, self.shares = examples
        self.total = self.shares.sum()
        self.unit = float(np.abs(self.targets).max()) or 1.0
        self.sizes = np.zeros(len(start))
        self.reach = np.abs(start)
        errors, slopes = self.errors_and_slopes(start)
        self.first_error = self.mean_square(errors)
        if not (np.isfinite(self.first_error) and np.isfinite(slopes).all()):
            raise ValueError("The mapping or its gradient is not finite at initial_weights.")
        if not slopes.any():
            raise ValueError("The gradient is zero at initial_weights, so start elsewhere.")
        self.gains = self.shares * (self.multipliers(slopes) @ slopes**2)
        """The fraction of its own error that each example's update removes, per unit of step."""

    def error(self, weights: Floats) -> float:
        """The mean squared error."""
        return self.mean_square(
            self.targets - evaluate("mapping", self.mapping, self.inputs, weights)
        )

    def mean_square(self, errors: Floats) -> float:
        """The weighted mean of (error / unit)²."""
        return float(self.shares @ (errors / self.unit) ** 2 / self.total)

    def errors_and_slopes(
        self, weights: Floats, rows: slice = slice(None)
    ) -> tuple[Floats, Floats]:
        """f - h for each example, and ∇h with a row for each weight."""
        inputs = self.inputs[rows]
        predictions = evaluate("mapping", self.mapping, inputs, weights)
        if self.gradient is not None:
            slopes = evaluate("gradient", self.gradient, inputs, weights).T
            return self.targets[rows] - predictions, slopes
        # A weight that passes near zero keeps the nudge that suited its earlier size.
        self.reach = np.fmax(np.abs(weights), 0.1 * self.reach)
        slopes = np.empty((len(weights), len(inputs)))
        for i, size in enumerate(self.reach.tolist()):
            nudged, nudge = weights.copy(), NUDGE * (size or 1.0)
            nudged[i] += nudge
            slopes[i] = (self.mapping(inputs, nudged) - predictions) / nudge
        return self.targets[rows] - predictions, slopes

    def multipliers(self, slopes: Floats) -> Floats:
        """Each weight's factor on the step. It only falls, so no flat spot flings a weight."""
        if not self.scale:
            return np.ones(len(slopes))
        np.fmax(self.sizes, slopes**2 @ self.shares / self.total, out=self.sizes)
        return np.divide(1, self.sizes, out=np.zeros(len(slopes)), where=self.sizes > 0)

    def batch_cycle(self, weights: Floats, step: float, look_ahead: bool) -> float:
        """Add the mean of the changes (13.7), in place; return the error before it.

        With ``look_ahead``, the errors are those that will remain after the move, as far as the
        slopes can tell. A small step is then the plain rule, and a large one stops at the bottom of
        the valley instead of leaping it. This is the method of Levenberg and Marquardt.
        """
        if step == 0:
            return self.error(weights)
        errors, slopes = self.errors_and_slopes(weights)
        met = self.mean_square(errors)
        if not met <= 4 * self.first_error:
            return met
        roots = np.sqrt(self.multipliers(slopes))
        weighted = slopes * self.shares
        move = roots * (weighted @ errors) / self.total
        if look_ahead:
            curvature = roots[:, None] * (weighted @ slopes.T) * (roots / self.total)
            curvature.flat[:: len(move) + 1] += 1 / step
            factorize(curvature, len(move), 0.0)
            solve_factorized(curvature, move, len(move))
        weights += (1.0 if look_ahead else step) * roots * move
        return met if np.isfinite(weights).all() else np.inf

    def incremental_cycle(self, weights: Floats, step: float, order: Ints) -> float:
        """Add each example's change (13.9) in turn, in place; return the error after them all."""
        rates = step * (self.multipliers(self.errors_and_slopes(weights)[1]) if self.scale else 1.0)
        for i in order:
            error, slopes = self.errors_and_slopes(weights, slice(i, i + 1))
            weights += rates * self.shares[i] * error[0] * slopes[:, 0]
        met = self.error(weights)
        return met if met <= 4 * self.first_error else np.inf
