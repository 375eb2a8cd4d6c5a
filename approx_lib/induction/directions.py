"""Three ways through the subsets of the attributes, each a case of the one greedy search."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import comb, log10
from typing import Any

from approx_lib.induction.evaluation import Verdict
from approx_lib.induction.judges import Judge, Subset
from approx_lib.induction.search import Outcome, greedy_search

MOST_SUBSETS = {True: 2**20, False: 2**16}
"""The limit of exhaustive search where a subset is cheap to judge, and where it is relearnt."""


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
        earlier = [done.verdict for done in grown.rounds]
        # The first search's lowest error stays the yardstick, so that two margins do not add up.
        lowest = min(earlier, key=lambda verdict: verdict.error)

        def choose(verdicts: list[Verdict]) -> int:
            return self.judge.choose([*verdicts, lowest]) % len(verdicts)

        pruned = self._run(grown.state, self._smaller, choose=choose, patience=0, beam_width=1)
        best = len(earlier) + pruned.best - 1 if pruned.best else grown.best
        return Outcome(grown.rounds + pruned.rounds[1:], best)

    def exhaustive(self) -> Outcome:
        """Judge every subset, size by size: a forward search whose beam holds them all."""
        count = sum(comb(len(self.usable), size) for size in range(1, self.largest + 1))
        if count > (limit := MOST_SUBSETS[self.judge.is_cheap]):
            size = f"{count:,}" if count < 10**15 else f"about 1e{int(log10(count))}"
            raise ValueError(
                f"Exhaustive search of {len(self.usable)} attributes would judge {size} subsets, "
                f"over the limit of {limit:,}. Set max_features, or use direction='beam'."
            )
        return self._run((), self._larger, patience=None, beam_width=count)

    def _run(self, start: Subset, propose: Any, **changes: Any) -> Outcome:
        self._full_size = self.largest
        settings: dict[str, Any] = {
            "rank": self.judge.rank,
            "choose": self._choose,
            "patience": self.patience if self.judge.needs_patience else None,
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
