"""The loop alone, on attribute sets whose scores are given."""

from types import SimpleNamespace

import pytest

from approx_lib.induction.construction.kih import kih


def search(scores, steps, **settings):
    def verify(sets):
        return [
            SimpleNamespace(offered=a, attributes=a, score=scores[a], complexity=0) for a in sets
        ]

    rounds = kih(
        "a",
        lambda h: (("step", to) for to in steps.get(h.offered, "")),
        verify,
        lambda new, old: new.score < old.score,
        **{"patience": 1, "rollback": False, "n_candidates": 1, "max_rounds": 9} | settings,
    )
    return "".join(
        r.hypothesis.offered.upper() if r.improved else r.hypothesis.offered for r in rounds
    )


@pytest.mark.parametrize(("patience", "visited"), [(0, "ABc"), (1, "ABcDef"), (5, "ABcDefg")])
def test_patience_counts_failures_in_a_row(patience, visited):
    scores = dict(zip("abcdefg", [5, 3, 4, 1, 2, 6, 7]))
    assert search(scores, dict(zip("abcdef", "bcdefg")), patience=patience) == visited


def test_rollback_takes_up_the_next_proposal_of_the_best():
    scores, steps = {"a": 5, "b": 6, "c": 1, "d": 7}, {"a": "bc", "b": "d"}
    assert search(scores, steps) == "Abd"
    assert search(scores, steps, rollback=True) == "AbC"


def test_a_round_follows_its_best_candidate_and_verifies_no_set_twice():
    scores, steps = {"a": 5, "b": 4, "c": 3, "d": 0, "e": 2}, {"a": "bcd", "c": "abe"}
    assert search(scores, steps, n_candidates=2) == "ACE"
    assert search(scores, steps, n_candidates=2, max_rounds=1) == "AC"
