"""Verdicts on subsets of the attributes with no learner: how far do they determine the class?"""

from bisect import bisect_left
from collections.abc import Sequence
from math import log2
from typing import Any, NamedTuple

import numpy as np

from approx_lib.core.compile import Floats, Ints, frozen, kernel
from approx_lib.core.examples import Examples
from approx_lib.induction.coding import code_classes, code_table, combine, uneven
from approx_lib.induction.contingency import count_against
from approx_lib.induction.description import mistake_bits
from approx_lib.induction.evaluation import Verdict, lef
from approx_lib.induction.filters import relevance_frame
from approx_lib.induction.judges import HOPELESS, MOST_NUMBERS_HELD, Judge, Subset


class _Promise(NamedTuple):
    """What tells apart two tables with as many mistakes; lower is better."""

    impurity: float
    log_p: float
    """Summed over the attributes, so that the least significant is the first to be removed."""


class TableJudge(Judge):
    """Judges a subset by the table that gives each combination of its values the majority class.

    The error is the share of the examples that the table gets wrong. It is low enough when within
    ``tolerance`` of that of all the ``usable`` attributes, which exclude identifiers and constants.
    With ``mdl`` the error is a length in bits: of the subset, the table and its mistakes.
    """

    is_cheap = True

    def __init__(self, examples: Examples, mdl: bool, tolerance: float):
        self.columns, self.examples, self.mdl = code_table(examples), examples, mdl
        self.tolerance = tolerance
        classes = code_classes(examples)
        cells = count_against([classes], self.columns, uneven(examples.weights))
        tests = relevance_frame(examples.schema.names, self.columns, classes.totals, cells, None)
        self.log_p = tests["log_p"].tolist()
        sizes = [len(column.totals) for column in self.columns]
        usable = [j for j, c in enumerate(self.columns) if sizes[j] > 1 and not c.identifier]
        self.usable = tuple(usable or [int(np.argmin(sizes))])
        self._by_class = frozen(np.argsort(examples.targets, kind="stable"), np.int64)
        self._parts: dict[Subset, Ints] = {}
        self.enough = -np.inf if mdl else self._judge(self.usable).error + tolerance + self.floor

    def __call__(self, subsets: Sequence[Subset]) -> list[Verdict]:
        return [self._judge(subset) if subset else HOPELESS for subset in subsets]

    def rank(self, verdict: Verdict) -> Any:
        # Impurity falls before the error does, so it is the better guide.
        first = round(verdict.error, 9) if self.mdl else verdict.error > self.enough
        return first, verdict.hypothesis

    def choose(self, verdicts: list[Verdict]) -> int:
        return lef([(max(verdict.error, self.enough), verdict.complexity) for verdict in verdicts])

    def goes_on(self, adding: bool, verdict: Verdict) -> bool:
        return self.mdl or adding != (verdict.error <= self.enough)

    def _judge(self, subset: Subset) -> Verdict:
        examples, codes = self.examples, frozen(self._product(subset), np.int64)
        cells = np.zeros((4, codes.max() + 1))
        _tally_cells(codes, examples.targets, examples.weights, self._by_class, cells)
        totals, largest, squares, _ = cells
        count, n_classes = totals.sum(), len(examples.classes)
        mistakes = (totals - largest).sum()
        error = mistakes / count
        if self.mdl:
            error = len(totals) * log2(n_classes) + mistake_bits(mistakes, count, n_classes)
            error += len(subset) * log2(len(self.columns))
        impurity = float((totals - squares / totals).sum() / count)
        promise = _Promise(round(impurity, 12), round(sum(self.log_p[j] for j in subset), 9))
        return Verdict(error, len(subset), hypothesis=promise)

    def _product(self, subset: Subset, low: int = 0, high: int | None = None) -> Ints:
        """A code for each example's combination of values.

        It is built from the codes of two halves, which are kept: the subsets of a round share most.
        """
        if len(subset) == 1:
            return self.columns[subset[0]].codes
        if subset not in self._parts:
            high = len(self.columns) if high is None else high
            middle = (low + high) // 2
            cut = bisect_left(subset, middle)
            if cut in (0, len(subset)):
                return self._product(subset, *((low, middle) if cut else (middle, high)))
            head = self._product(subset[:cut], low, middle)
            tail = self._product(subset[cut:], middle, high)
            if len(self._parts) * len(head) > MOST_NUMBERS_HELD:
                self._parts.clear()
            self._parts[subset] = combine(head, tail, int(tail.max()) + 1)[0]
        return self._parts[subset]


@kernel
def _tally_cells(codes: Ints, classes: Ints, weights: Floats, order: Ints, cells: Floats) -> None:
    """For each code: its total, its largest class, and the sum of squares of its classes."""
    totals, largest, squares, running = cells[0], cells[1], cells[2], cells[3]
    start = 0
    for end in range(1, len(order) + 1):
        running[codes[order[end - 1]]] += weights[order[end - 1]]
        if end == len(order) or classes[order[end]] != classes[order[start]]:
            for k in range(start, end):
                code = codes[order[k]]
                totals[code] += running[code]
                largest[code] = max(largest[code], running[code])
                squares[code] += running[code] ** 2
                running[code] = 0.0
            start = end
