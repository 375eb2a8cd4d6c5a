"""Ways through the subsets of the attributes, each a case of the one greedy search."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import comb, log10
from typing import Any

from approx_lib.induction.evaluation import Verdict
from approx_lib.induction.judges import Judge, Subset
from approx_lib.induction.search import Outcome, greedy_search
from approx_lib.induction.table_judge import TableJudge

MOST_SUBSETS = {True: 2**20, False: 2**16}
"""The limit of exhaustive search where a subset is cheap to judge, and where it is relearnt."""
SPARE_WORK = 10**8
"""The subsets times examples spent on looking for a smaller subset that determines the class."""


@dataclass
class SubsetSearch:
    """A search for the best subset of ``usable`` that has at most ``largest`` attributes."""

    judge: Judge
    usable: Subset
    largest: int
    patience: int | None
    beam_width: int
    verbose: bool

    def backward(self) -> Outcome:
        """Start from all the attributes, and remove one in each round."""
        return self._run(self.usable, self._smaller)

    def forward(self) -> Outcome:
        """Start from none and add one in each round; then remove what later ones made needless."""
        grown = self._run((), self._larger)
        # The first search's lowest error stays the yardstick, so that two margins do not add up.
        lowest = min((done.verdict for done in grown.rounds), key=lambda verdict: verdict.error)

        def choose(verdicts: list[Verdict]) -> int:
            return self.judge.choose([*verdicts, lowest]) % len(verdicts)

        pruned = self._run(grown.state, self._smaller, choose=choose, patience=0, beam_width=1)
        return _joined(grown, pruned)

    def exhaustive(self) -> Outcome:
        """Judge every subset, size by size: a forward search whose beam holds them all."""
        count = self._count(self.largest)
        if count > (limit := MOST_SUBSETS[self.judge.is_cheap]):
            size = f"{count:,}" if count < 10**15 else f"about 1e{int(log10(count))}"
            raise ValueError(
                f"Exhaustive search of {len(self.usable)} attributes would judge {size} subsets, "
                f"over the limit of {limit:,}. Set max_features, or use direction='beam'."
            )
        return self._run((), self._larger, patience=None, beam_width=count)

    def _count(self, largest: int) -> int:
        return sum(comb(len(self.usable), size) for size in range(1, largest + 1))

    def _run(self, start: Subset, propose: Any, **changes: Any) -> Outcome:
        self._full_size = self.largest
        settings: dict[str, Any] = {
            "rank": self.judge.rank,
            "choose": self._choose,
            "patience": self.patience,
            "beam_width": self.beam_width,
            "verbose": self.verbose,
        }
        return greedy_search(start, propose, self.judge, **settings | changes)

    def _choose(self, verdicts: list[Verdict]) -> int:
        allowed = [k for k, verdict in enumerate(verdicts) if verdict.complexity <= self.largest]
        if not allowed:
            return len(verdicts) - 1
        return allowed[self.judge.choose([verdicts[k] for k in allowed])]

    def _larger(self, subset: Subset, verdict: Verdict) -> Iterator[Subset]:
        if not self.judge.goes_on(True, verdict):
            # Once the leader of a beam is good enough, its companions need not grow either.
            self._full_size = len(subset)
        if len(subset) < self._full_size:
            yield from (tuple(sorted((*subset, j))) for j in self.usable if j not in subset)

    def _smaller(self, subset: Subset, verdict: Verdict) -> Iterator[Subset]:
        if len(subset) > self.largest or (len(subset) > 1 and self.judge.goes_on(False, verdict)):
            yield from (subset[:k] + subset[k + 1 :] for k in reversed(range(len(subset))))


class DeterminingSearch(SubsetSearch):
    """A search for the smallest subset that determines the class well enough.

    Removing an attribute never lowers the error of a table, so there is no call for patience.
    """

    judge: TableJudge

    def backward(self) -> Outcome:
        if self.judge.tolerance or self.beam_width > 1:
            return self._improved(super().backward())
        # An attribute that is needed once stays needed, so each is tried once, the weakest first.
        untried = iter(sorted(self.usable, key=lambda j: (self.judge.log_p[j], j), reverse=True))

        def without_next(subset: Subset, _verdict: Verdict) -> Iterator[Subset]:
            return (tuple(k for k in subset if k != j) for j in untried)

        swept = self._run(
            self.usable, without_next, choose=self.judge.choose, per_round=1, rollback=True
        )
        if len(swept.state) > self.largest:
            swept = _joined(swept, self._run(swept.state, self._smaller))
        return self._improved(swept)

    def forward(self) -> Outcome:
        return self._improved(super().forward())

    def _improved(self, found: Outcome) -> Outcome:
        """Try all the smaller subsets that time allows.

        Among many attributes every row is unique, and greedy search takes its first steps blind.
        """
        others = [tuple(k for k in self.usable if k != j) for j in found.state]
        if all(verdict.error > self.judge.enough for verdict in self.judge(others)):
            return found
        # A subset costs as much in calls as a pass over 2,000 examples does.
        affordable, size = SPARE_WORK / (len(self.judge.examples.weights) + 2000), 0
        while size + 1 < len(found.state) and self._count(size + 1) <= affordable:
            size += 1
        smaller = replace(self, largest=size).exhaustive()
        is_better = smaller.rounds[smaller.best].verdict.error <= self.judge.enough
        return _joined(found, smaller) if is_better else found


def _joined(first: Outcome, second: Outcome) -> Outcome:
    """Two searches as one; the second started from no attributes or from the best of the first."""
    best = len(first.rounds) + second.best - 1 if second.best else first.best
    return Outcome(first.rounds + second.rounds[1:], best)
