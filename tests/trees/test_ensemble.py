import numpy as np
from sklearn.datasets import make_friedman1
from sklearn.ensemble import HistGradientBoostingRegressor

from approx_lib.trees import ModelTreeEnsembleRegressor, ModelTreeRegressor, ensemble

X, y = make_friedman1(1000, noise=1.0, random_state=0)
LATER, TRUTH = make_friedman1(2000, random_state=1)


def error(model):
    return np.sqrt(np.mean((model.fit(X, y).predict(LATER) - TRUTH) ** 2))


def test_it_beats_one_tree_and_boosted_constants():
    rivals = ModelTreeRegressor(), HistGradientBoostingRegressor(random_state=0)
    assert error(ModelTreeEnsembleRegressor()) < 0.8 * min(map(error, rivals))


def test_it_chooses_few_rounds_for_noise_and_many_for_structure():
    noise = np.random.default_rng(0).normal(size=len(y))
    idle, busy = ModelTreeEnsembleRegressor().fit(X, noise), ModelTreeEnsembleRegressor().fit(X, y)
    assert idle.n_rounds_ <= 1 and idle.predict(LATER).std() < 0.15
    assert 8 < busy.n_rounds_ < 100 and 1 < busy.validation_rmse_.min() < 1.5
    assert busy.feature_importances_[:5].sum() > 0.9


def test_a_plane_stays_a_plane():
    model = ModelTreeEnsembleRegressor().fit(X, X[:, 0] - 2 * X[:, 1])
    np.testing.assert_allclose(model.predict(X), X[:, 0] - 2 * X[:, 1], atol=1e-4)


def test_a_frequency_table_is_learnt_like_its_rows():
    bits = (np.arange(32)[:, None] >> np.arange(5)) & 1
    parity = bits.sum(axis=1) % 2
    model = ModelTreeEnsembleRegressor().fit(bits, parity, counts=np.full(32, 40))
    np.testing.assert_allclose(model.predict(bits), parity, atol=1e-3)


def test_threads_change_nothing_and_the_seed_does():
    settings = {}, {"n_jobs": 2}, {"random_state": 1}
    one, two, other = (ModelTreeEnsembleRegressor(**s).fit(X, y).predict(LATER) for s in settings)
    assert np.array_equal(one, two) and not np.allclose(one, other)


def test_a_large_table_is_learnt_in_two_halves(monkeypatch):
    monkeypatch.setattr(ensemble, "MANY_ROWS", 500)
    monkeypatch.setattr(ensemble, "MANY_CELLS", 500)
    model = ModelTreeEnsembleRegressor()
    assert error(model) < 1.2 and len(model.forests_) == 2
