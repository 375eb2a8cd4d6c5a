"""Greedy search with patience, through attribute sets: subsets or constructed ones alike."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import chain, count, islice
from typing import Any, NamedTuple

from joblib import Parallel, delayed, effective_n_jobs

from approx_lib.core.work import progress


class Leader(NamedTuple):
    """The leading state of one round. Round 0 holds the start."""

    state: Any
    verdict: Any
    n_judged: int


class Outcome(NamedTuple):
    """Every round of a search, and the position of the best."""

    rounds: list[Leader]
    best: int

    @property
    def state(self) -> Any:
        """The best state, which is seldom the last."""
        return self.rounds[self.best].state


def greedy_search(
    start: Hashable,
    propose: Callable[[Any, Any], Iterable[Hashable]],
    judge: Callable[[list[Any]], Sequence[Any]],
    *,
    rank: Callable[[Any], Any] = lambda verdict: verdict,
    choose: Callable[[list[Any]], int] | None = None,
    patience: int | None = 0,
    beam_width: int = 1,
    max_rounds: int | None = None,
    verbose: Any = False,
) -> Outcome:
    """Move to the best neighbour again and again, until that stops paying.

    Parameters
    ----------
    start : hashable
        The first state. No state is judged twice.
    propose : callable
        ``propose(state, verdict)`` gives the neighbours of a state, the most promising first.
    judge : callable
        ``judge(states)`` gives a verdict on each of a list of states.
    rank : callable
        The sort key of a verdict within a round; the lowest leads, and the first of equals.
    choose : callable, optional
        ``choose(verdicts)`` gives the position of the best among the leaders of all rounds so far.
        By default it is the first with the lowest ``rank``.
    patience : int or None
        How many rounds in a row may fail to improve. None goes on while there are neighbours.
    beam_width : int
        How many of a round's states have their neighbours judged in the next.
    max_rounds : int, optional
        A limit on the rounds after the start.
    verbose : bool
        Show a progress bar.

    Examples
    --------
    >>> costs = [5, 3, 4, 1, 2, 6]
    >>> def forward(at, cost): return [at + 1] if at < 5 else []
    >>> def judge(states): return [costs[at] for at in states]
    >>> [greedy_search(0, forward, judge, patience=allowed).state for allowed in (0, 1)]
    [1, 3]
    """
    choose = choose or (lambda verdicts: min(range(len(verdicts)), key=lambda k: rank(verdicts[k])))
    beam = [(start, judge([start])[0])]
    rounds, seen = [Leader(*beam[0], 1)], {start}
    best = failures = 0
    for _ in progress(islice(count(), max_rounds), verbose, "Searching", max_rounds):
        proposals = chain.from_iterable(propose(state, verdict) for state, verdict in beam)
        states = [state for state in dict.fromkeys(proposals) if state not in seen]
        seen.update(states)
        if not states:
            break
        beam = sorted(zip(states, judge(states)), key=lambda pair: rank(pair[1]))[:beam_width]
        best = choose([*(done.verdict for done in rounds), beam[0][1]])
        failures = 0 if best == len(rounds) else failures + 1
        rounds.append(Leader(*beam[0], len(states)))
        if patience is not None and failures > patience:
            break
    return Outcome(rounds, best)


def map_jobs(function: Callable[[Any], Any], items: Sequence[Any], n_jobs: int | None) -> list[Any]:
    """Apply ``function`` to each item through joblib, so on any of its backends, Dask included.

    Each worker gets one share of the items, and so one copy of the data that ``function`` holds.
    """
    workers = min(effective_n_jobs(n_jobs), len(items))
    if workers < 2:
        return _apply(function, items)
    shares = Parallel(n_jobs)(delayed(_apply)(function, items[k::workers]) for k in range(workers))
    return [shares[k % workers][k // workers] for k in range(len(items))]


def _apply(function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
    return [function(item) for item in items]
