"""Products, ratios, sums and differences, ranked by what they add to an additive model.

A tree has already spent leaves on an interaction, so its residuals hide it. The residuals of a sum
of one curve per attribute show it plainly.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations, product
from typing import Any

import numpy as np

from approx_lib.core.compile import Floats
from approx_lib.induction.evidence import Attributes, Situation
from approx_lib.induction.expressions import Column, Expression, Formula, Rows
from approx_lib.trees.rules import spell

Pair = tuple[Expression, Expression]
MOST_ROWS, MOST_CURVES, MOST_PAIRS, LARGEST = 1500, 30, 16, 4
KNOTS = (0, 0.2, 0.5, 0.8, 0.97, 1)


class AdditiveModel:
    """A broken line in each current number and a mean for each label, fitted to the targets."""

    def __init__(self, situation: Situation) -> None:
        evidence = situation.evidence
        stride = slice(None, None, -(-len(evidence.rows) // MOST_ROWS))
        self.rows: Rows = evidence.once("fewer rows", lambda: evidence.rows.take(stride))
        targets = evidence.targets[stride]
        if targets.dtype.kind == "f":
            targets = _in_unit_range(targets[None])
        else:
            targets = 1.0 * (evidence.classes[stride] == np.unique(evidence.classes)[:, None])
        targets = targets - targets.mean(axis=1, keepdims=True)
        known = dict.fromkeys([*evidence.columns, *situation.constructed])
        numbers = [a for a in known if a.attribute.kind == "continuous" and a.n_values > 2]
        self.basis, self.residuals = np.full((1, len(self.rows)), len(self.rows) ** -0.5), targets
        self.numbers = [numbers[k] for k in np.argsort(-self.gains(numbers), kind="stable")]
        self.important = self.numbers[: min(MOST_CURVES, len(self.rows) // 20)]
        means = [self._means(a, targets) for a in situation.attributes if a not in numbers]
        design = np.vstack([self.basis, *self._curves(self.important), *means])
        lengths, directions = np.linalg.eigh(design @ design.T)
        kept = lengths > 1e-10 * lengths[-1]
        self.basis = (directions[:, kept] / np.sqrt(lengths[kept])).T @ design
        self.residuals = targets - targets @ self.basis.T @ self.basis

    def gains(self, candidates: Sequence[Expression]) -> Floats:
        """The share of the residual sum of squares that a curve in each candidate explains."""
        curves = self._curves(candidates)
        flat = curves.reshape(-1, len(self.rows))
        shared = (flat @ self.basis.T).reshape(*curves.shape[:2], len(self.basis))
        gram = curves @ curves.mT - shared @ shared.mT + 1e-3 * np.eye(curves.shape[1])
        right = curves @ self.residuals.T
        explained = (right * np.linalg.solve(gram, right)).sum(axis=(1, 2))
        return (explained / max((self.residuals**2).sum(), 1e-12)).round(7)

    def best(self, candidates: Sequence[Any]) -> Any:
        return candidates[int(self.gains(candidates).argmax())]

    def pairs(self) -> list[Pair]:
        """The pairs whose product goes most with the residuals, and the most important ones."""
        numbers = self.numbers[:200]
        centred = self._curves(numbers).sum(axis=1)
        centred -= centred.mean(axis=1, keepdims=True)
        centred /= centred.std(axis=1, keepdims=True) + 1e-12
        strength = np.triu(sum(((centred * r) @ centred.T) ** 2 for r in self.residuals), 1)
        strongest = np.argsort(-strength.ravel(), kind="stable")[:MOST_PAIRS].tolist()
        places = [divmod(place, len(numbers)) for place in strongest]
        places += combinations(range(min(6, len(numbers))), 2)
        pairs = ((numbers[a], numbers[b]) for a, b in dict.fromkeys(places) if a < b)
        order = {a: k for k, a in enumerate(sorted(numbers, key=_written_order))}
        return [
            (a, b) if order[a] < order[b] else (b, a)
            for a, b in pairs
            if a.size + b.size <= LARGEST
        ]

    def quantiles(self, number: Expression, shares: Any) -> Any:
        cells = self.rows[number]
        cells = cells[~np.isnan(cells)]
        return np.quantile(cells if len(cells) else [0.0], shares, method="lower").tolist()

    def _curves(self, numbers: Sequence[Expression]) -> Floats:
        """For each attribute, five ramps between its quantiles; a missing cell is the median."""
        cells = np.array([a.evaluate(self.rows) for a in numbers]).reshape(-1, len(self.rows))
        last = np.maximum((~np.isnan(cells)).sum(axis=1, keepdims=True) - 1, 0)
        knots = np.take_along_axis(np.sort(cells), (last * KNOTS).round().astype(int), axis=1)
        knots = np.nan_to_num(knots)[:, :, None]
        cells = np.where(np.isnan(cells), knots[:, 2], cells)[:, None]
        low, high = knots[:, :-1], knots[:, 1:]
        return (np.minimum(np.maximum(cells, low), high) - low) / np.where(
            high > low, high - low, 1
        )

    def _means(self, attribute: Expression, targets: Floats) -> Floats:
        codes = np.unique(self.rows[attribute], return_inverse=True)[1]
        return np.array(
            [(np.bincount(codes, t) / (np.bincount(codes) + 5))[codes] for t in targets]
        )


def arithmetic(situation: Situation) -> Iterator[Attributes]:
    """Formulas in pairs of numbers, plain or with fitted constants."""
    return _propose(situation, plain=True)


def unit_free_arithmetic(situation: Situation) -> Iterator[Attributes]:
    """Only the formulas that no change of units or offsets can affect."""
    return _propose(situation, plain=False)


def _propose(situation: Situation, plain: bool) -> Iterator[Attributes]:
    if (
        sum(c.attribute.kind == "continuous" and c.n_values > 2 for c in situation.evidence.columns)
        < 2
    ):
        return
    model = AdditiveModel(situation)
    families = []
    for a, b in model.pairs():
        simple = _plain_formulas(model, a, b) if plain else []
        if not (a.attribute.time or b.attribute.time):
            middles = model.quantiles(a, 0.5), model.quantiles(b, 0.5)
            slopes = _slope(model, a, b) * np.array([-1, 1])
            rough = [_weighted(a, b, slope) for slope in slopes]
            rough += [_centred(a, b, *middles)] if a.size + b.size == 2 else []
            families.append((model.gains(simple + rough).max(), a, b, simple))
        elif simple:
            families.append((model.gains(simple).max(), a, b, simple))
    leaders, others = [], []
    for gain, a, b, simple in sorted(families, key=lambda family: -family[0])[:4]:
        if gain * len(model.rows) < 13:  # five ramps explain nearly this much by chance
            break
        timed = a.attribute.time or b.attribute.time
        formulas = simple + ([] if timed else [_fit_slope(model, a, b)])
        formulas += [] if timed or a.size + b.size > 2 else [_fit_origins(model, a, b)]
        # A constant must pay its way, or it would crowd out the formula that people would write.
        gains = model.gains(formulas) * [0.85 if f.constants else 1 for f in formulas]
        ranked = [formulas[k] for k in np.argsort(-gains, kind="stable")]
        leaders.append(ranked[0])
        others += [f for f in ranked[1:2] if not f.constants or ranked[0].constants]
    if plain and leaders and (longer := _two_steps(model)):
        gains = model.gains([leaders[0], longer])
        leaders.insert(int(0.85 * gains[1] < gains[0]), longer)
    for formula in leaders[:2] + others[:1] + leaders[2:] + others[1:]:
        yield (*situation.attributes, formula)
        if formula is leaders[0]:
            yield (*(a for a in situation.attributes if a not in formula.parts()), formula)


def _two_steps(model: AdditiveModel) -> Formula | None:
    """The best formula in three leading columns. In a / (b + c), neither step helps alone."""
    columns = [a for a in model.numbers if isinstance(a, Column) and not a.attribute.time][:3]
    formulas = [
        formula
        for a, b in combinations(sorted(columns, key=_written_order), 2)
        for inner in _plain_formulas(model, a, b)
        for c in columns
        for formula in _plain_formulas(model, inner, c)
        if c not in (a, b) or inner.function is formula.function
    ]
    return model.best(formulas) if formulas else None


def _plain_formulas(model: AdditiveModel, a: Expression, b: Expression) -> list[Formula]:
    """These take zero at its word, and add only columns of like spread, which may share a unit."""
    if a.attribute.time or b.attribute.time:
        same = a.attribute.time == b.attribute.time
        return [Formula("({1} - {0}).total_seconds()", _elapsed, (a, b))] if same else []
    formulas = [Formula("{0} * {1}", np.multiply, (a, b))]
    for top, bottom in ((a, b), (b, a)):
        low, high = model.quantiles(bottom, [0, 1])
        if low > 0 or high < 0:
            formulas.append(Formula("{0} / {1}", np.divide, (top, bottom)))
    if 0.5 <= _slope(model, a, b) <= 2:
        formulas += [
            Formula("{0} - {1}", np.subtract, (a, b)),
            Formula("{0} + {1}", np.add, (a, b)),
        ]
    return formulas


def _slope(model: AdditiveModel, a: Expression, b: Expression) -> float:
    """The factor that gives ``b`` the spread of ``a``."""
    first, second = (
        np.ptp(model.quantiles(x, [0.05, 0.95])) or np.ptp(model.quantiles(x, [0, 1])) or 1.0
        for x in (a, b)
    )
    return float(first / second)


def _fit_slope(model: AdditiveModel, a: Expression, b: Expression) -> Formula:
    unit, angle = _slope(model, a, b), 0.0
    for step in np.pi / 12 / 6.0 ** np.arange(3):
        angles = angle + step * np.arange(-5.5, 6)
        gains = model.gains([_weighted(a, b, unit * np.tan(t)) for t in angles])
        angle = angles[gains.argmax()]
    return _weighted(a, b, unit * np.tan(angle))


def _fit_origins(model: AdditiveModel, a: Expression, b: Expression) -> Formula:
    """The origins are values of the data, so that they move with any change of offset."""
    shares = np.array([0.5, 0.5])
    for step, reach in ((0.5, 1), (0.125, 2), (0.025, 2)):
        grid = list(product(step * np.arange(-reach, reach + 1), repeat=2))
        tried = np.clip(shares + grid, 0, 1)
        origins = zip(model.quantiles(a, tried[:, 0]), model.quantiles(b, tried[:, 1]))
        formulas = [_centred(a, b, first, second) for first, second in origins]
        best = int(model.gains(formulas).argmax())
        shares = tried[best]
    return formulas[best]


def _weighted(a: Expression, b: Expression, slope: float) -> Formula:
    slope = float(f"{slope:.7g}")
    return Formula(f"{{0}} {_signed(slope)} * {{1}}", _weighted_sum, (a, b), (slope,))


def _centred(a: Expression, b: Expression, first: float, second: float) -> Formula:
    text = f"({{0}} {_signed(-first)}) * ({{1}} {_signed(-second)})"
    return Formula(text, _centred_product, (a, b), (first, second))


def _elapsed(start: Floats, end: Floats) -> Floats:
    return end - start


def _weighted_sum(a: Floats, b: Floats, slope: float) -> Floats:
    return a + slope * b


def _centred_product(a: Floats, b: Floats, first: float, second: float) -> Floats:
    return (a - first) * (b - second)


def _signed(number: float) -> str:
    return f"{'+' if number > 0 else '-'} {spell(abs(number))}"


def _written_order(number: Expression) -> int:
    """Definitions before columns, and columns in the order of the table."""
    return getattr(number, "position", -1)


def _in_unit_range(cells: Floats) -> Floats:
    return (cells - cells.min()) / (np.ptp(cells) or 1.0)
