"""Pairwise tests: which attributes depend on the class, and which on each other."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from approx_lib.core.compile import Floats
from approx_lib.core.estimator import atomic, check_choice, check_memory, check_number
from approx_lib.core.examples import Examples, read_examples
from approx_lib.induction.coding import DEFAULT_BINS, Column, code_classes, code_table, uneven
from approx_lib.induction.columns import Selector
from approx_lib.induction.contingency import (
    Cells,
    Margins,
    chi_squares,
    count_against,
    count_all_pairs,
    cramers_v,
    degrees_of_freedom,
)
from approx_lib.induction.significance import CORRECTIONS, adjust, cautious_log_p, is_sparse, log_p


def relevance(
    X: Any,
    y: Any,
    *,
    sample_weight: Any = None,
    correction: str | None = "holm",
    bins: int | None = DEFAULT_BINS,
) -> pd.DataFrame:
    """Test each attribute against the class by χ² (9.1), with the expected counts (9.2).

    Parameters
    ----------
    X : frame or array
        The attributes. Missing counts as a value of its own.
    y : array
        The class of each example.
    sample_weight : array, optional
        How many times each row counts.
    correction : {"holm", "fdr", None}
        The correction for testing many attributes. Holm's limits the chance of any false
        discovery, "fdr" their expected share.
    bins : int or None
        A column of more than ten distinct numbers, most of which occur at most twice, is cut into
        this many bins of equal frequency. None counts every number as a value.

    Returns
    -------
    DataFrame
        A row per attribute, the most significant first: ``chi2``, ``dof``, ``log_p`` (natural),
        ``cramers_v``, ``adjusted_log_p`` (which allows for sparse cells and for the number of
        tests), and the flags ``sparse``, ``identifier`` and ``binned``. An identifier has V = 0
        and an adjusted p of 1.

    Examples
    --------
    >>> X = pd.DataFrame({"coin": ["heads", "tails"] * 5, "sky": ["clear"] * 5 + ["grey"] * 5})
    >>> relevance(X, [0] * 5 + [1] * 5)[["chi2", "dof", "cramers_v"]].round(2)
          chi2  dof  cramers_v
    sky   10.0    1        1.0
    coin   0.4    1        0.2
    """
    examples = read_examples(X, y, sample_weight, target="labels", owner="relevance", order="F")
    return ranked(_test_attributes(examples, correction, bins))


def association(
    X: Any,
    *,
    bias_correction: bool = False,
    sample_weight: Any = None,
    bins: int | None = DEFAULT_BINS,
) -> pd.DataFrame:
    """Cramér's V (9.5) of every pair of attributes, from (9.3) and (9.4).

    Parameters
    ----------
    X : frame or array
        The attributes. Missing counts as a value of its own.
    bias_correction : bool
        Remove the part of V that chance alone gives, which is large for many-valued attributes.
    sample_weight, bins
        As in ``relevance``.

    Returns
    -------
    DataFrame
        Square and symmetric, with 1 on the diagonal. A constant has V = 0 with the others, and so
        has an identifier; ``attrs["identifiers"]`` names those.

    Examples
    --------
    >>> association(pd.DataFrame({"a": [0, 1, 2, 3] * 2, "half": [0, 0, 1, 1] * 2}))
            a  half
    a     1.0   1.0
    half  1.0   1.0
    """
    check_number("bins", bins, 2, integer=True, also=[None])
    examples = read_examples(X, None, sample_weight, target=None, owner="association", order="F")
    columns = code_table(examples, bins)
    cells = count_all_pairs(columns, uneven(examples.weights))
    return association_frame(examples.schema.names, columns, cells, bias_correction)


class RelevanceSelector(Selector):
    """Keep the attributes that depend significantly on the class, each taken by itself.

    Parameters
    ----------
    alpha : float
        The significance level, after the correction.
    correction, bins
        As in ``relevance``.
    max_features : int, optional
        Keep at most this many, the most significant.

    Attributes
    ----------
    relevance_ : DataFrame
        The result of ``relevance``.
    support_ : array of bool
        Which attributes are kept. An identifier or a constant never is.

    Examples
    --------
    >>> X = pd.DataFrame({"coin": ["heads", "tails"] * 10, "sky": ["clear"] * 10 + ["grey"] * 10})
    >>> RelevanceSelector().fit(X, [0] * 10 + [1] * 10).get_feature_names_out().tolist()
    ['sky']
    """

    def __init__(
        self,
        alpha: float = 0.05,
        *,
        correction: str | None = "holm",
        bins: int | None = DEFAULT_BINS,
        max_features: int | None = None,
    ):
        self.alpha = alpha
        self.correction = correction
        self.bins = bins
        self.max_features = max_features

    @atomic
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "RelevanceSelector":
        """Test every attribute against the class ``y``."""
        check_number("alpha", self.alpha, 0, 1, above=True)
        check_number("max_features", self.max_features, 1, integer=True, also=[None])
        tests = _test_attributes(
            self._read_examples(X, y, sample_weight), self.correction, self.bins
        )
        passed = tests["adjusted_log_p"].to_numpy() <= np.log(self.alpha)
        passed &= ~tests["identifier"].to_numpy() & (tests["dof"].to_numpy() > 0)
        order = np.argsort(tests["log_p"].to_numpy(), kind="stable")
        self.support_ = np.zeros(len(order), dtype=bool)
        self.support_[order[passed[order]][: self.max_features]] = True
        self.relevance_ = ranked(tests)
        return self


def _test_attributes(examples: Examples, correction: str | None, bins: int | None) -> pd.DataFrame:
    check_number("bins", bins, 2, integer=True, also=[None])
    columns, classes = code_table(examples, bins), code_classes(examples)
    cells = count_against([classes], columns, uneven(examples.weights))
    return relevance_frame(examples.schema.names, columns, classes.totals, cells, correction)


def ranked(tests: pd.DataFrame) -> pd.DataFrame:
    """The rows of ``relevance_frame``, the most significant first."""
    return tests.take(np.argsort(tests["log_p"].to_numpy(), kind="stable"))


def relevance_frame(
    names: Sequence[str],
    columns: Sequence[Column],
    class_totals: Floats,
    cells: Iterable[Cells],
    correction: str | None,
) -> pd.DataFrame:
    """The statistics of ``relevance``, in the order of the attributes, from counts."""
    check_choice("correction", correction, CORRECTIONS)
    values, classes = Margins.of([column.totals for column in columns]), Margins.of([class_totals])
    chi2, dof = chi_squares(cells, values, classes), degrees_of_freedom(values, classes)[:, 0]
    identifier = np.array([column.identifier for column in columns])
    tested, adjusted = ~identifier & (dof > 0), np.zeros(len(columns))
    adjusted[tested] = adjust(cautious_log_p(chi2[:, 0], values, classes)[tested], correction)
    statistics = {
        "chi2": chi2[:, 0],
        "dof": dof,
        "log_p": log_p(chi2[:, 0], dof),
        "cramers_v": cramers_v(chi2, values, classes)[:, 0] * ~identifier,
        "adjusted_log_p": adjusted,
        "sparse": is_sparse(values, classes),
        "identifier": identifier,
        "binned": np.array([column.binned for column in columns]),
    }
    return pd.DataFrame(statistics, index=pd.Index(names))


def association_frame(
    names: Sequence[str], columns: Sequence[Column], cells: Iterable[Cells], corrected: bool
) -> pd.DataFrame:
    """The result of ``association``, from counts."""
    what = f"The association of {len(columns):,} attributes"
    check_memory(48.0 * len(columns) ** 2, what, "Select some first, with RelevanceSelector.")
    values = Margins.of([column.totals for column in columns])
    v = np.tril(cramers_v(chi_squares(cells, values, values), values, values, corrected), -1)
    identifiers = [j for j, column in enumerate(columns) if column.identifier]
    v[identifiers] = v[:, identifiers] = 0.0
    index = pd.Index(names)
    frame = pd.DataFrame(v + v.T + np.eye(len(v)), index=index, columns=index)
    frame.attrs["identifiers"] = [names[j] for j in identifiers]
    return frame
