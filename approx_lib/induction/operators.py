"""The operators by name, and the order in which their proposals are verified."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import combinations, islice
from typing import Any

import numpy as np

from approx_lib.core.estimator import check_choice
from approx_lib.induction.arithmetic import arithmetic, unit_free_arithmetic
from approx_lib.induction.codes import class_bits
from approx_lib.induction.contingency import cross_tabulate
from approx_lib.induction.counts import counts
from approx_lib.induction.evidence import MOST_PAIRS, Attributes, Evidence, Situation
from approx_lib.induction.expressions import Expression, Merged
from approx_lib.induction.merging import merge_rows
from approx_lib.induction.parities import parities
from approx_lib.induction.patterns import frequent_patterns, merged_values, removals
from approx_lib.induction.rules import from_rules

Operator = Callable[[Situation], Iterable[Sequence[Expression]]]


def equalities(situation: Situation) -> Iterator[Attributes]:
    """The equalities that tell most about the class: in the hypothesis's leaves, and alone."""
    evidence = situation.evidence
    unused = [equal for equal in evidence.equalities if equal not in situation.attributes]
    for depth in (3, 0) if unused else ():
        best = evidence.best(unused, situation.partition(depth), 4)
        yield (*evidence.columns, *situation.constructed, *best)
        yield (*situation.attributes, best[0])


def cartesian_products(situation: Situation) -> Iterator[Attributes]:
    """The product of two attributes with its values merged, for the pairs that gain most."""
    evidence = situation.evidence
    for product in evidence.once("products", lambda: _best_products(evidence)):
        yield (*situation.attributes, product)


def _best_products(evidence: Evidence) -> list[Merged]:
    coded = {}
    for column in evidence.columns:
        if column.n_values <= 30 and not np.isnan(evidence.rows[column]).all():
            coded[column] = np.unique(evidence.rows[column], return_inverse=True)

    def table(a: Any, b: Any) -> Any:
        (firsts, i), (seconds, j) = coded[a], coded[b]
        size, n_classes = len(firsts) * len(seconds), len(evidence.class_sets)
        return cross_tabulate(i * len(seconds) + j, evidence.classes, size, n_classes)

    alone = {a: class_bits(table(a, a).T).sum() for a in coded}
    gains = {
        (a, b): round(min(alone[a], alone[b]) - class_bits(table(a, b).T).sum(), 6)
        for a, b in islice(combinations(coded, 2), MOST_PAIRS)
        if 4 < a.n_values * b.n_values <= len(evidence.rows) / 2
    }
    products = []
    for a, b in sorted((pair for pair in gains if gains[pair] > 0), key=lambda p: -gains[p])[:2]:
        cells = np.array(np.meshgrid(coded[a][0], coded[b][0], indexing="ij")).reshape(2, -1).T
        seen = table(a, b).any(axis=1) & ~np.isnan(cells).any(axis=1)
        if seen.sum() > 2 and (groups := merge_rows(table(a, b)[seen])).any():
            members = (cells[seen][groups == g].tolist() for g in np.unique(groups))
            products.append(Merged((a, b), tuple(tuple(map(tuple, group)) for group in members)))
    return products


ANY_TARGET: dict[str, Operator] = {
    "remove": removals,
    "patterns": frequent_patterns,
    "merge": merged_values,
    "arithmetic": arithmetic,
    "unit_free_arithmetic": unit_free_arithmetic,
}
FOR_CLASSES: dict[str, Operator] = ANY_TARGET | {
    "rules": from_rules,
    "equality": equalities,
    "count": counts,
    "parity": parities,
    "cartesian": cartesian_products,
}


def by_name(operators: Iterable[Any], known: dict[str, Operator]) -> list[tuple[str, Operator]]:
    """Look up the names among ``operators``; a function stands for itself."""
    named = []
    for operator in [operators] if isinstance(operators, str) or callable(operators) else operators:
        if callable(operator):
            named.append((getattr(operator, "__name__", "custom"), operator))
        else:
            check_choice("Each operator that is not a function", operator, known)
            named.append((operator, known[operator]))
    return named


def in_turn(
    operators: Sequence[tuple[str, Operator]], situation: Situation
) -> Iterator[tuple[str, Attributes]]:
    """The first proposal of each operator, then the second of each, and so on."""
    waiting = [(name, iter(operator(situation))) for name, operator in operators]
    while waiting:
        name, proposals = waiting.pop(0)
        if (proposal := next(proposals, None)) is None:
            continue
        if not (
            isinstance(proposal, Sequence) and all(isinstance(a, Expression) for a in proposal)
        ):
            raise TypeError(
                f"The operator {name!r} gave {proposal!r}. It must yield whole attribute sets, "
                "such as (*situation.attributes, Formula(...))."
            )
        waiting.append((name, proposals))
        yield name, tuple(dict.fromkeys(proposal))
