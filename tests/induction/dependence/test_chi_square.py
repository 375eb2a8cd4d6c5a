from itertools import permutations

import numpy as np
import pytest
from scipy import special, stats

from approx_lib.induction.dependence.chi_square import (
    adjust,
    chi_square,
    cross_tabulate,
    log_p,
    shuffled_moments,
)


@pytest.mark.parametrize("half_dof", [1, 4, 500, 50_000])
def test_log_p_against_the_finite_sum_for_even_degrees(half_dof):
    k = np.arange(half_dof)
    for chi2 in 2 * half_dof + np.array([0.5, 30, 1300, 3000, 2e4, 1e9]):
        exact = special.logsumexp(k * np.log(chi2 / 2) - special.gammaln(k + 1)) - chi2 / 2
        assert log_p(chi2, 2 * half_dof) == pytest.approx(exact, rel=1e-8)


def test_no_degrees_of_freedom_mean_no_evidence():
    assert log_p(0.0, 0) == log_p(0.0, 3) == 0


def test_moments_against_every_shuffling():
    values, classes = np.array([0, 0, 0, 0, 1, 1, 2]), [0, 0, 0, 1, 1, 1, 2]
    tables = [cross_tabulate(values, np.array(c), np.ones(7)) for c in set(permutations(classes))]
    every = [chi_square(table) for table in tables]
    moments = shuffled_moments(tables[0].sum(axis=1), tables[0].sum(axis=0))
    assert moments == pytest.approx((np.mean(every), np.var(every)))


def test_corrections():
    p = np.random.default_rng(0).random(40) ** 4
    assert np.exp(adjust(np.log(p), "fdr")) == pytest.approx(stats.false_discovery_control(p))
    assert np.exp(adjust(np.log([0.04, 0.01, 0.7, 0.012]), "holm")) == pytest.approx(
        [0.08, 0.04, 0.7, 0.04]
    )
    assert np.exp(adjust(np.log(p), None)) == pytest.approx(p)
