"""A model tree as text, as a data frame, and as the account of one prediction."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from approx_lib.core.compile import Floats
from approx_lib.trees.formulas import Formulas
from approx_lib.trees.models import INTERCEPT
from approx_lib.trees.nodes import Tree
from approx_lib.trees.rules import Rule, rule_frame
from approx_lib.trees.simplify import without_trend
from approx_lib.trees.text import branches, comment, counted


class Explanation(NamedTuple):
    """Why one row got its prediction.

    Attributes
    ----------
    prediction : float
    rule : Rule
        The leaf that the row reached. Its ``conditions`` are the path.
    terms : DataFrame
        The value, coefficient and contribution of each term, with the trend written out. The
        contributions add up to the prediction; a row "bound" holds what clipping changed.
    """

    prediction: float
    rule: Rule
    terms: pd.DataFrame

    def __repr__(self) -> str:
        heading = f"Leaf {self.rule.node}: {self.rule.premise}"
        return f"{heading}\n{self.terms}\nprediction: {self.prediction:.6g}"


def _tests_trend(tree: Tree, formulas: Formulas) -> bool:
    return len(formulas.attributes) in np.delete(tree.nodes["column"], tree.leaves)


def _used_terms(tree: Tree, formulas: Formulas) -> list[int]:
    used: Any = tree.models[tree.leaves, :INTERCEPT].any(axis=0)
    if used[-1] or _tests_trend(tree, formulas):
        used |= np.append(formulas.features.trend[:-1] != 0, True)
    return np.flatnonzero(used).tolist()


def count_coefficients(tree: Tree, formulas: Formulas) -> int:
    """The intercepts and slopes of the leaves and the trend, and the effects of labels."""
    count = len(tree.leaves) + np.count_nonzero(tree.models[tree.leaves, :INTERCEPT])
    for j in _used_terms(tree, formulas):
        if j == len(formulas.attributes):
            # The trend adds effects as they are, with no slope.
            count += 1 + np.count_nonzero(
                formulas.features.trend[:-1][formulas.features.offsets < 0]
            )
        elif formulas.features.offsets[j] >= 0:
            count += len(formulas.table(j))
    return int(count)


def as_text(tree: Tree, rules: list[Rule], formulas: Formulas) -> str:
    """The model as Python, from the ``rules`` of all its nodes."""

    def statement(rule: Rule) -> list[str]:
        *pieces, last = formulas.pieces(tree.models[rule.node])
        return [*pieces, f"{last}  # {counted(rule.weight, 'row')}"]

    size = counted(count_coefficients(tree, formulas), "coefficient")
    lines = comment(f"Model tree: {counted(len(tree.leaves), 'leaf', 'leaves')}, {size}.")
    lines += formulas.definitions(_used_terms(tree, formulas), _tests_trend(tree, formulas))
    return "\n".join(lines + branches(rules, statement, exact=formulas.precision == 0))


def as_frame(tree: Tree, rules: list[Rule], formulas: Formulas) -> pd.DataFrame:
    """A row for each of the leaves' ``rules``."""
    used = np.flatnonzero(tree.models[tree.leaves, :INTERCEPT].any(axis=0)).tolist()

    def columns(rule: Rule) -> dict[Any, Any]:
        intercept, slopes = formulas.coefficients(tree.models[rule.node])
        low, high = formulas.bounds(tree.models[rule.node])
        facts = {"rmse": np.sqrt(rule.error / rule.weight), "low": low, "high": high}
        return facts | {"intercept": intercept} | {j: slopes.get(j, 0.0) for j in used}

    frame, names = rule_frame(rules, columns), {j: formulas.terms[j].name for j in used}
    taken = {j: f"slope of {name}" for j, name in names.items() if name in frame.columns}
    return frame.rename(columns=names | taken)


def explain(
    tree: Tree, rule: Rule, formulas: Formulas, values: Floats, prediction: float
) -> Explanation:
    """The account of the one row of ``values``."""
    model = without_trend(tree.models[rule.node], formulas.features.trend)
    intercept, slopes = formulas.coefficients(model)
    rows, features = [("intercept", 1.0, intercept, intercept)], formulas.features.of(values)[0]
    for j, slope in slopes.items():
        term = formulas.terms[j]
        value = term.centre + term.scale * features[j]
        rows.append((term.name, value, slope, value * slope))
    if slopes and prediction in formulas.bounds(model):
        rows.append(("bound", np.nan, np.nan, prediction - sum(row[-1] for row in rows)))
    terms = pd.DataFrame(rows, columns=["term", "value", "coefficient", "contribution"])
    return Explanation(prediction, rule, terms.set_index("term"))
