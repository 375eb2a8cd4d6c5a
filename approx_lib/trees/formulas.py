"""A model tree's features and formulas in the user's units."""

from typing import Any, NamedTuple

import numpy as np

from approx_lib.core.attribute import Attribute
from approx_lib.core.compile import Floats
from approx_lib.trees.features import Features
from approx_lib.trees.models import HIGH, INTERCEPT, LOW, TREND
from approx_lib.trees.rules import shortest, spell
from approx_lib.trees.text import Names, comment, fold

DAY = 86400.0


class Term(NamedTuple):
    """A feature z as the reader sees it: the quantity ``name``, equal to centre + scale * z."""

    name: str
    code: str
    """Its name in Python."""
    centre: float
    scale: float


class Formulas:
    """Writes out models. With ``digits``, each term is good to 10**-digits target deviations."""

    def __init__(
        self,
        attributes: tuple[Attribute, ...],
        features: Features,
        target: str,
        units: tuple[float, float],
        digits: int | None,
    ) -> None:
        self.attributes, self.features, self.units = attributes, features, units
        self.precision = 0.0 if digits is None else 10.0**-digits
        names = Names(attribute.name for attribute in attributes)
        self.target = names.new(target)
        trend = names.new("trend")
        self.terms = [self._term(j, names) for j in range(len(attributes))]
        self.terms.append(Term(trend, trend, *units))

    def _term(self, j: int, names: Names) -> Term:
        attribute, features = self.attributes[j], self.features
        centre, scale = float(features.centre[j]), float(features.scale[j])
        if features.offsets[j] >= 0:
            # An effect is scaled so that the trend adds it as it is.
            suffix, centre, scale = "effect", 0.0, float(features.trend[j] or scale) * self.units[1]
        elif attribute.time:
            suffix, centre, scale = "days", (centre - self._origin(j)) / DAY, scale / DAY
        elif attribute.kind == "nominal":
            suffix = f"is_{attribute.labels[-1]}" if attribute.labels else "is_known"
        elif attribute.kind == "ordinal" and attribute.labels != (False, True):
            suffix = "rank"
        else:
            return Term(attribute.name, Names.column(attribute.name), centre, scale)
        name = names.new(f"{attribute.name}_{suffix}")
        return Term(name, name, centre, scale)

    def _origin(self, j: int) -> float:
        """The midnight before the mean time, from which days are counted."""
        moment = self.attributes[j].time != "duration"
        return float(self.features.centre[j] // DAY * DAY) if moment else 0.0

    def coefficients(self, model: Floats, precision: float = 0.0) -> tuple[float, dict[int, float]]:
        """The intercept and the slopes that are not 0. It makes up for their rounding."""
        centre, scale = self.units
        intercept, slopes = centre + scale * float(model[INTERCEPT]), {}
        for j in np.flatnonzero(model[:INTERCEPT]).tolist():
            term = self.terms[j]
            slope = float(model[j]) * scale / term.scale
            tolerance = min(precision * scale / abs(term.scale), abs(slope) / 100)
            slopes[j] = shortest(slope, max(tolerance, 1e-15 * abs(slope)))
            intercept -= slopes[j] * term.centre
        return shortest(intercept, precision * scale), slopes

    def bounds(self, model: Floats) -> tuple[float, float]:
        """The lowest and the highest prediction."""
        low, high = self.units[0] + self.units[1] * model[[LOW, HIGH]]
        return float(low), float(high)

    def pieces(self, model: Floats, as_code: bool = True) -> list[str]:
        """The assignment of a leaf's prediction, in pieces between which a line may break."""
        pieces = self._sum(model, self.precision, as_code)
        if len(pieces) > 1 and np.isfinite(model[LOW]):
            low, high = (shortest(b, self.precision * self.units[1]) for b in self.bounds(model))
            pieces[0] = "clip(" + pieces[0]
            pieces[-1] += ","
            pieces.append(f"{spell(low)}, {spell(high)})")
        elif len(pieces) > 4:
            pieces[0], pieces[-1] = "(" + pieces[0], pieces[-1] + ")"
        elif as_code:
            pieces = [" ".join(pieces)]
        return [f"{self.target} = {pieces[0]}", *pieces[1:]]

    def _sum(self, model: Floats, precision: float, as_code: bool = True) -> list[str]:
        intercept, slopes = self.coefficients(model, precision)
        pieces = [spell(intercept)]
        for j in sorted(
            slopes, key=lambda j: (j < len(self.attributes), -np.abs(model[j]).round(6))
        ):
            factor = "" if abs(slopes[j]) == 1 else f"{spell(abs(slopes[j]))} * "
            name = self.terms[j].code if as_code else self.terms[j].name
            pieces.append(f"{'-' if slopes[j] < 0 else '+'} {factor}{name}")
        return pieces

    def table(self, j: int) -> dict[Any, float]:
        """The number that stands for each label; None is a missing label. Absent effects are 0."""
        labels, offset = self.attributes[j].labels, self.features.offsets[j]
        if offset < 0:
            return dict(self.attributes[j].codes)
        effects = self.features.effects[offset : offset + len(labels) + 1] * self.terms[j].scale
        order = np.argsort(-effects.round(9), kind="stable").tolist()
        return {labels[k - 1] if k else None: float(effects[k]) for k in order if effects[k]}

    def definitions(self, used: list[int], trend_tested: bool) -> list[str]:
        """The lines that define the ``used`` terms, of which the trend is the last."""
        # A test on the trend can turn a small rounding error into another leaf.
        precision = self.precision / 100 if trend_tested else self.precision
        lines, means = [], []
        for j in (j for j in used if j < len(self.attributes)):
            attribute, term = self.attributes[j], self.terms[j]
            column, tolerance = Names.column(attribute.name), precision * abs(term.scale)
            mean = spell(shortest(term.centre, tolerance))
            if attribute.labels and term.code != column:
                lines += self._table_lines(j, tolerance, mean)
                continue
            if attribute.time:
                origin = attribute.decode(self._origin(j))
                lines.append(f"{term.code} = ({column} - {origin!r}) / Timedelta(days=1)")
            means.append(f"{term.code} = {mean};")
        if means:
            lines += fold(["# In a formula, a missing value counts as:", *means], hanging="#   ")
            lines[-1] = lines[-1].removesuffix(";")
        if len(self.attributes) in used:
            model = np.zeros(len(self.attributes) + 4)
            model[:TREND], model[INTERCEPT] = self.features.trend[:-1], self.features.trend[-1]
            first, *others = self._sum(model, precision)
            lines += comment("One linear model for all the rows:")
            lines += fold([f"{self.terms[-1].code} = ({first}", *others])
            lines[-1] += ")"
        return lines

    def _table_lines(self, j: int, tolerance: float, default: str) -> list[str]:
        column, table = Names.column(self.attributes[j].name), self.table(j)
        if None in table:
            default = f"{spell(shortest(table.pop(None), tolerance))} if missing({column}) else 0"
        exact = self.features.offsets[j] < 0
        cells = [
            f"{k!r}: {spell(v if exact else shortest(v, tolerance))}," for k, v in table.items()
        ]
        cells = cells or [","]
        cells[0] = f"{self.terms[j].code} = {{{cells[0]}"
        cells[-1] = f"{cells[-1][:-1]}}}.get({column}, {default})"
        return fold(cells)
