"""Products, ratios, sums and differences, ranked by what they add to a sum of curves.

A tree has already spent leaves on an interaction, so its residuals hide it. The residuals of a sum
of one curve per attribute show it plainly.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from approx_lib.core.compile import Floats
from approx_lib.induction.construction.evidence import Situation
from approx_lib.induction.expressions import Attributes, Column, Expression, Formula, Rows
from approx_lib.trees.rules import spell

MOST_ROWS, MOST_CURVES, MOST_PAIRS, LARGEST = 1500, 30, 16, 4
KNOTS = (0, 0.2, 0.5, 0.8, 0.97, 1)
"""The quantiles at which a curve may bend. Ratios have long tails, hence the one near the top."""
CHANCE = 20.0
"""Five ramps explain under this many examples' share of pure noise, 999 times in 1,000 (χ²)."""
PLAINNESS = 0.85
"""A formula with a fitted constant is credited with only this share of its gain."""


class Screen:
    """Measures what a curve in a new attribute would explain that the current ones leave over."""

    def __init__(self, situation: Situation, numbers: Sequence[Expression]) -> None:
        evidence = situation.evidence
        stride = slice(None, None, -(-len(evidence.rows) // MOST_ROWS))
        self.rows = Rows(evidence.rows.schema, np.asfortranarray(evidence.rows.values[stride]))
        self.shuffled = np.random.default_rng(evidence.seed).permutation(len(self.rows))
        targets = evidence.targets[None, stride]
        if targets.dtype.kind != "f":
            targets = 1.0 * (evidence.classes[stride] == np.unique(evidence.classes)[:, None])
        self.residuals = targets = targets - targets.mean(axis=1, keepdims=True)
        self.basis = np.full((1, len(self.rows)), len(self.rows) ** -0.5)
        self.numbers = [numbers[k] for k in np.argsort(-self.gains(numbers), kind="stable")]
        curves = _ramps(self.rows.project(self.numbers[: min(MOST_CURVES, len(self.rows) // 20)]).T)
        means = [self._means(a, targets) for a in situation.attributes if a not in numbers]
        design = np.vstack([self.basis, *curves, *means])
        lengths, directions = np.linalg.eigh(design @ design.T)
        kept = lengths > 1e-10 * lengths[-1]
        self.basis = (directions[:, kept] / np.sqrt(lengths[kept])).T @ design
        self.residuals = targets - targets @ self.basis.T @ self.basis

    def gains(self, candidates: Sequence[Expression], rows: Rows | None = None) -> Floats:
        """The share of the residual sum of squares that a curve in each candidate explains."""
        curves = _ramps(np.array([a.evaluate(rows or self.rows) for a in candidates]))
        shared = (curves.reshape(-1, len(self.rows)) @ self.basis.T).reshape(*curves.shape[:2], -1)
        # Only the part of a curve that the basis cannot make counts; the ridge stands in for none.
        gram = curves @ curves.mT - shared @ shared.mT + 1e-3 * np.eye(curves.shape[1])
        right = curves @ self.residuals.T
        explained = (right * np.linalg.solve(gram, right)).sum(axis=(1, 2))
        return (explained / max((self.residuals**2).sum(), 1e-12)).round(7)

    def needs_every_column(self, formula: Formula) -> bool:
        """Whether shuffling any one of its columns costs a formula more than half of its gain.

        Otherwise it only bends another column in a new way, as (b / a) / b does.
        """
        [gain] = self.gains([formula])
        for column in {part for part in formula.parts() if isinstance(part, Column)}:
            values = self.rows.values.copy(order="F")
            values[:, column.position] = values[self.shuffled, column.position]
            if self.gains([formula], Rows(self.rows.schema, values))[0] > gain / 2:
                return False
        return True

    def pairs(self) -> list[tuple[Expression, Expression]]:
        """The pairs whose product goes most with the residuals, and those of the six leaders."""
        numbers = self.numbers[:200]
        centred = _ramps(self.rows.project(numbers).T).sum(axis=1)
        centred -= centred.mean(axis=1, keepdims=True)
        centred /= centred.std(axis=1, keepdims=True) + 1e-12
        strength = np.triu(sum(((centred * r) @ centred.T) ** 2 for r in self.residuals), 1)
        strongest = np.argsort(-strength.ravel(), kind="stable")[:MOST_PAIRS].tolist()
        places = [divmod(place, len(numbers)) for place in strongest]
        places += combinations(range(min(6, len(numbers))), 2)
        pairs = (_in_order([numbers[a], numbers[b]]) for a, b in dict.fromkeys(places) if a < b)
        return [(a, b) for a, b in pairs if a.size + b.size <= LARGEST]

    def quantiles(self, number: Expression) -> list[float]:
        """Its least value, 5% point, median, 95% point and greatest value."""
        cells = np.sort(self.rows[number])
        last = max(np.count_nonzero(~np.isnan(cells)) - 1, 0)
        return np.nan_to_num(cells[(last * np.array([0, 0.05, 0.5, 0.95, 1])).astype(int)]).tolist()

    def _means(self, attribute: Expression, targets: Floats) -> Floats:
        """The mean target for each label, shrunk as if five more examples had the target 0."""
        codes = np.unique(self.rows[attribute], return_inverse=True)[1]
        return np.array([np.bincount(codes, t) / (np.bincount(codes) + 5) for t in targets])[
            :, codes
        ]


def _ramps(cells: Floats) -> Floats:
    """For each row of cells, five ramps from 0 to 1 between its knots; a gap is the median."""
    last = np.maximum((~np.isnan(cells)).sum(axis=1, keepdims=True) - 1, 0)
    knots = np.take_along_axis(np.sort(cells), (last * KNOTS).round().astype(int), axis=1)
    knots = np.nan_to_num(knots)[:, :, None]
    cells = np.where(np.isnan(cells), knots[:, 2], cells)[:, None]
    low, high = knots[:, :-1], knots[:, 1:]
    return (np.minimum(np.maximum(cells, low), high) - low) / np.where(high > low, high - low, 1)


def arithmetic(situation: Situation, plain: bool = True) -> Iterator[Attributes]:
    """Formulas in the numeric attributes, ``plain`` or with fitted constants."""
    known = dict.fromkeys([*situation.evidence.columns, *situation.constructed])
    numbers = [a for a in known if isinstance(a, Column | Formula) and not a.attribute.labels]
    numbers = [a for a in numbers if a.n_values > 2]
    if len(numbers) < 2:
        return
    screen, leaders = Screen(situation, numbers), []
    for a, b in screen.pairs():
        if family := (_plain_formulas(screen, a, b) if plain else []) + _fitted_formulas(
            screen, a, b
        ):
            gains = screen.gains(family) * [PLAINNESS if f.constants else 1 for f in family]
            leaders.append((gains.max(), family[gains.argmax()]))
    for gain, formula in sorted(leaders, key=lambda leader: -leader[0])[:4]:
        if formula.function is _weighted_sum:
            formula = _best_slope(screen, *formula.operands)
        if gain * len(screen.rows) > CHANCE and screen.needs_every_column(formula):
            yield (*situation.attributes, formula)
            yield (*(a for a in situation.attributes if a not in formula.parts()), formula)


def unit_free_arithmetic(situation: Situation) -> Iterator[Attributes]:
    """Only the formulas that no change of units or offsets can affect."""
    return arithmetic(situation, plain=False)


def _plain_formulas(screen: Screen, a: Expression, b: Expression) -> list[Formula]:
    """These take zero at its word, and add only columns of like spread, which may share a unit."""
    if a.attribute.time or b.attribute.time:
        same = a.attribute.time == b.attribute.time
        return [Formula("({0} - {1}).total_seconds()", np.subtract, (b, a))] if same else []
    formulas = [Formula("{0} * {1}", np.multiply, (a, b))]
    for top, bottom in ((a, b), (b, a)):
        low, *_, high = screen.quantiles(bottom)
        if low > 0 or high < 0:
            formulas.append(Formula("{0} / {1}", np.divide, (top, bottom)))
    if 0.5 <= _spread_ratio(screen, a, b) <= 2:
        formulas += [
            Formula("{0} - {1}", np.subtract, (a, b)),
            Formula("{0} + {1}", np.add, (a, b)),
        ]
    return formulas


def _fitted_formulas(screen: Screen, a: Expression, b: Expression) -> list[Formula]:
    """Sum and difference in units of the spread, and the product of distances from the medians."""
    if a.attribute.time or b.attribute.time:
        return []
    formulas = [_weighted(a, b, sign * _spread_ratio(screen, a, b)) for sign in (-1, 1)]
    if a.size + b.size == 2:
        p, q = screen.quantiles(a)[2], screen.quantiles(b)[2]
        text = f"({{0}} {_signed(-p)}) * ({{1}} {_signed(-q)})"
        formulas.append(Formula(text, _centred_product, (a, b), (p, q)))
    return formulas


def _best_slope(screen: Screen, a: Expression, b: Expression) -> Formula:
    """a + k b, with its direction found on three ever finer grids of twelve angles."""
    unit, angle = _spread_ratio(screen, a, b), 0.0
    for step in np.pi / 12 / 6.0 ** np.arange(3):
        angles = angle + step * np.arange(-5.5, 6)
        angle = angles[screen.gains([_weighted(a, b, unit * np.tan(t)) for t in angles]).argmax()]
    return _weighted(a, b, unit * np.tan(angle))


def _spread_ratio(screen: Screen, a: Expression, b: Expression) -> float:
    """The factor that gives ``b`` the spread of ``a``."""
    first, second = ((q[3] - q[1]) or (q[4] - q[0]) or 1.0 for q in map(screen.quantiles, (a, b)))
    return first / second


def _weighted(a: Expression, b: Expression, slope: float) -> Formula:
    slope = float(f"{slope:.7g}")
    return Formula(f"{{0}} {_signed(slope)} * {{1}}", _weighted_sum, (a, b), (slope,))


def _weighted_sum(a: Floats, b: Floats, slope: float) -> Floats:
    return a + slope * b


def _centred_product(a: Floats, b: Floats, p: float, q: float) -> Floats:
    return (a - p) * (b - q)


def _signed(number: float) -> str:
    return f"{'+' if number > 0 else '-'} {spell(abs(number))}"


def _in_order(numbers: Sequence[Any]) -> list[Any]:
    """Definitions before columns, and columns in the order of the table."""
    return sorted(numbers, key=lambda number: getattr(number, "position", -1))
