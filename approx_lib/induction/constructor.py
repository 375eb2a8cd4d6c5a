"""What the constructive classifier and regressor share: fitting, and projecting new examples."""

from dataclasses import replace
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import clone

from approx_lib.core.attribute import UNSEEN
from approx_lib.core.compile import Floats
from approx_lib.core.estimator import atomic, check_choice, check_number, draw_seed
from approx_lib.core.examples import Examples
from approx_lib.core.table import Schema, learn_table
from approx_lib.induction.columns import ColumnEditor
from approx_lib.induction.evaluation import Folds, make_folds
from approx_lib.induction.expressions import Column, Expression, Rows
from approx_lib.induction.kih import kih
from approx_lib.induction.known import compute_known
from approx_lib.induction.operators import Operator, by_name
from approx_lib.induction.patterns import removals
from approx_lib.induction.verification import Attributes, Verifier, folds_of, project
from approx_lib.trees.base import UNLIMITED, as_counts, subset
from approx_lib.trees.learner import standardise


class Constructor(ColumnEditor):
    """The loop and the projection that the classifier and the regressor share."""

    _operators: ClassVar[dict[str, Operator]]
    _criteria: ClassVar[tuple[str, ...]]
    _tree_class: ClassVar[Any]

    estimator: Any
    operators: Any
    extra_operators: Any
    attributes: Any
    criterion: str
    cv: Any
    margin: float
    patience: int
    rollback: bool
    n_candidates: int
    max_rounds: int
    max_samples: int | None
    random_state: Any
    n_jobs: int | None
    verbose: bool

    @atomic
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Search for attributes, and learn from all the examples with the best set found."""
        operators, seed = self._checked_operators(), draw_seed(self.random_state, UNLIMITED)
        examples = as_counts(self._with_known(X, self._read_examples(X, y, sample_weight)))
        columns = tuple(
            Column(j, attribute, len(attribute.labels) or _count_values(examples.values[:, j]))
            for j, attribute in enumerate(examples.schema.attributes)
        )
        keep = () if any(operator is removals for _, operator in operators) else columns
        some, folds = self._searched(examples, seed)
        verifier = Verifier(self._learner(), some, self.criterion, folds, keep)
        outcome, self.history_ = kih(
            verifier,
            columns,
            operators,
            self.margin,
            seed,
            self.n_jobs,
            patience=self.patience,
            rollback=self.rollback,
            per_round=self.n_candidates,
            max_rounds=self.max_rounds,
            verbose=self.verbose,
        )
        best = outcome.rounds[outcome.best].verdict.hypothesis.attributes
        best, final = self._reconsider(best, columns, verifier, seed)
        self.best_round_, self.attributes_ = outcome.best, best
        self.definitions_ = [text for a in best if (text := self._definition(a))]
        self.estimator_ = replace(final, examples=examples).learn(best)
        self.estimator_.target_name_ = "y" if getattr(y, "name", None) is None else str(y.name)
        if examples.classes is not None:
            self.classes_ = examples.classes
        return self

    def _definition(self, attribute: Expression) -> str | None:
        """None for a column of the table."""
        if not isinstance(attribute, Column):
            return str(attribute)
        if attribute.position < self.n_features_in_:
            return None
        given = list(self._known[0].values())[attribute.position - self.n_features_in_]
        return f"{attribute} = {given}" if isinstance(given, str) else str(attribute)

    def _learner(self) -> Any:
        return self._tree_class() if self.estimator is None else clone(self.estimator)

    def _reconsider(
        self, best: Attributes, columns: Attributes, verifier: Verifier, seed: int
    ) -> tuple[Attributes, Verifier]:
        """The attributes of the final tree, and what learns it."""
        return best, verifier

    def _searched(self, examples: Examples, seed: int) -> tuple[Examples, Folds]:
        """The examples that the search sees, numeric targets standardised, and their folds."""
        drawn = np.arange(len(examples.values))
        if self.max_samples is not None and len(drawn) > self.max_samples:
            drawn = np.sort(np.random.default_rng(seed).choice(drawn, self.max_samples, False))
        some = subset(examples, drawn)
        some = standardise(some)[0] if some.classes is None else some
        if self.criterion != "error":
            return some, []
        if isinstance(self.cv, Real):
            return some, folds_of(some, self.cv, seed)
        # A splitter numbers the rows as the user gave them, those without weight included.
        kept = np.ones(len(examples.values), bool) if examples.kept is None else examples.kept
        targets, given = np.full(len(kept), examples.targets[0]), np.flatnonzero(kept)
        targets[given] = examples.targets
        pairs = make_folds(self.cv, targets, False)
        folds = [tuple(np.flatnonzero(np.isin(given[drawn], part)) for part in p) for p in pairs]
        return some, [(primary, held) for primary, held in folds if len(primary) and len(held)]

    def _checked_operators(self) -> list[tuple[str, Operator]]:
        check_choice("criterion", self.criterion, self._criteria)
        check_choice("rollback", self.rollback, (True, False))
        check_number("margin", self.margin, 0)
        check_number("patience", self.patience, 0, integer=True)
        check_number("n_candidates", self.n_candidates, 1, integer=True)
        check_number("max_rounds", self.max_rounds, 0, integer=True)
        check_number("max_samples", self.max_samples, 2, integer=True, also=[None])
        if not (self.estimator is None or isinstance(self.estimator, self._tree_class)):
            raise ValueError(
                f"estimator must be a {self._tree_class.__name__}, whose tests can be analysed; "
                f"got {self.estimator!r}. Put any other learner after this one in a Pipeline."
            )
        return by_name(self.operators, self._operators) + by_name(self.extra_operators, {})

    def _with_known(self, X: Any, examples: Examples) -> Examples:
        self._known: Any = None
        if self.attributes is None or self.attributes == {}:
            return examples
        frame = compute_known(self.attributes, X, examples.schema)
        schema, values = learn_table(frame if examples.kept is None else frame[examples.kept])
        self._known = dict(self.attributes), schema
        both = Schema(examples.schema.attributes + schema.attributes)
        return examples._replace(schema=both, values=np.hstack([examples.values, values]))

    def _rows(self, X: Any) -> Rows:
        values, schema = self._read(X), self.schema_
        if any(a.compares_labels for a in self.attributes_) and (values == UNSEEN).any():
            schema = schema.extended(X)  # Two new labels may well be equal.
            values = schema.read(X, order="F")
        if self._known is not None:
            definitions, known = self._known
            values = np.hstack([values, known.read(compute_known(definitions, X, self.schema_))])
            schema = Schema(schema.attributes + known.attributes)
        return Rows(schema, values)

    def _projected(self, X: Any) -> Floats:
        return project(self._rows(X), self.attributes_)

    def transform(self, X: Any) -> Any:
        """Project ``X`` on the best attribute set: the columns kept, and then the new ones."""
        rows, table = self._rows(X), self._aligned(X)
        as_frame = isinstance(X, pd.DataFrame) or hasattr(X, "to_pandas")
        if not as_frame and isinstance(table, np.ndarray):
            return rows.project(self.attributes_)
        cells = {}
        for name, attribute in zip(self.get_feature_names_out(), self.attributes_):
            place = getattr(attribute, "position", self.n_features_in_)
            is_original = place < self.n_features_in_
            cells[name] = table.iloc[:, place].array if is_original else _decoded(attribute, rows)
        frame = pd.DataFrame(cells, index=table.index)
        return frame if as_frame else frame.to_numpy()

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        """The names of the columns that ``transform`` gives. A new one's is its definition."""
        names = dict(enumerate(self._input_names(input_features)))
        found = [names.get(getattr(a, "position", -1), str(a)) for a in self.attributes_]
        return np.array(found, dtype=object)

    def to_text(self) -> str:
        """The model as Python: the definitions of the new attributes, and then the tree."""
        self._check_fitted()
        pairs = zip(self.estimator_.schema_.names, self.attributes_)
        lines = [f"{name} = {a}" for name, a in pairs if not isinstance(a, Column)]
        return "\n".join([*lines, self.estimator_.to_text()])

    def __str__(self) -> str:
        return self.to_text() if self.__sklearn_is_fitted__() else repr(self)


def _count_values(cells: Floats) -> int:
    distinct = pd.unique(cells)
    return int(np.count_nonzero(distinct == distinct))


def _decoded(expression: Expression, rows: Rows) -> Any:
    cells, attribute = rows[expression], expression.attribute
    if attribute.kind != "nominal":
        return cells
    return pd.Categorical.from_codes(np.nan_to_num(cells, nan=-1).astype(int), attribute.labels)
