"""The KIH algorithm: learn, analyse, transform, verify."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from approx_lib.core.compile import Floats, Ints
from approx_lib.induction.evaluation import Verdict, simplest_of_the_best
from approx_lib.induction.evidence import Evidence, Situation
from approx_lib.induction.expressions import Column, Rows
from approx_lib.induction.operators import Operator, equalities, in_turn
from approx_lib.induction.search import Outcome, greedy_search, map_jobs
from approx_lib.induction.verification import Attributes, Verifier
from approx_lib.trees.base import subset

MOST_EVIDENCE = 5000


def kih(
    verifier: Verifier,
    columns: tuple[Column, ...],
    operators: Sequence[tuple[str, Operator]],
    margin: float,
    seed: int,
    n_jobs: int | None,
    **control: Any,
) -> tuple[Outcome, pd.DataFrame]:
    """The search of the KIH algorithm, and its history. ``control`` goes to ``greedy_search``."""
    primary = subset(verifier.examples, verifier.primary)
    drawn = _equal_weight_sample(primary.weights, seed)
    rows = Rows(primary.schema, primary.values).take(drawn)
    evidence = Evidence(rows, primary.targets[drawn], columns, seed)
    compares = any(operator is equalities for _, operator in operators)
    origins: dict[Attributes, tuple[str, Attributes]] = {columns: ("start", columns)}
    queues: dict[Attributes, Iterator[tuple[str, Attributes]]] = {}

    def propose(state: Attributes, verdict: Verdict) -> Iterator[Attributes]:
        # After a rollback, the queue of proposals goes on from where it stopped.
        if state not in queues:
            queues[state] = in_turn(operators, Situation(evidence, verdict.hypothesis, compares))
        for name, proposal in queues[state]:
            tidy = _tidy((*verifier.keep, *proposal))
            origins.setdefault(tidy, (name, verdict.hypothesis.attributes))
            yield tidy

    def choose(verdicts: list[Verdict]) -> int:
        best = 0
        for k in range(1, len(verdicts)):
            best = k if _improves(verdicts[k], verdicts[best], verifier, margin) else best
        return best

    outcome = greedy_search(
        columns,
        propose,
        lambda states: map_jobs(verifier, states, n_jobs),
        rank=lambda verdict: (verdict.error, verdict.complexity),
        choose=choose,
        **control,
    )
    return outcome, _history(outcome, origins)


def _improves(new: Verdict, old: Verdict, verifier: Verifier, margin: float) -> bool:
    """Any gain will do, but one that takes longer definitions must exceed the margin."""
    pair = [v._replace(complexity=_defined_size(v)) for v in (old, new)]
    if new.error == old.error:
        return new.complexity < old.complexity
    floor = margin if verifier.criterion == "mdl" else 0.0
    better = simplest_of_the_best(pair, margin, floor, verifier.held_out_weights) == 1
    return better and new.error < old.error


def _defined_size(verdict: Verdict) -> int:
    return sum(a.size for a in verdict.hypothesis.attributes if not isinstance(a, Column))


def _tidy(attributes: Attributes) -> Attributes:
    """Each attribute once: the columns in the order of the table, and then the new ones."""
    return tuple(sorted(dict.fromkeys(attributes), key=lambda a: getattr(a, "position", np.inf)))


def _equal_weight_sample(weights: Floats, seed: int) -> Ints:
    """Rows repeated in proportion to their weights: exactly so for few rows of whole weights."""
    ends = np.cumsum(weights)
    size = min(max(round(ends[-1]), 1), MOST_EVIDENCE)
    offsets = np.random.default_rng(seed).uniform(0.01, 0.99, size)
    return np.searchsorted(ends, (np.arange(size) + offsets) * (ends[-1] / size))


def _history(outcome: Outcome, origins: dict[Attributes, tuple[str, Attributes]]) -> pd.DataFrame:
    records = []
    for state, verdict, improved, n_judged in outcome.rounds:
        (operator, before), hypothesis = origins[state], verdict.hypothesis
        records.append(
            {
                "operator": operator,
                "score": verdict.error,
                "improved": improved,
                "training_error": hypothesis.training_error,
                "leaves": hypothesis.tree.n_leaves_,
                "complexity": verdict.complexity,
                "n_attributes": len(hypothesis.attributes),
                "n_verified": n_judged,
                "added": [str(a) for a in hypothesis.attributes if a not in before],
                "removed": [str(a) for a in before if a not in hypothesis.attributes],
            }
        )
    return pd.DataFrame(records).rename_axis("round")
