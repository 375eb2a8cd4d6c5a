"""Pickles and compiled kernels belong to the source that made them."""

import os
import pickle
import shutil
import subprocess
import sys

import numpy as np
import pytest

from approx_lib import ContingencyTables, KDTree
from approx_lib.core import version
from tests.estimators import each_estimator, fitted, table


def assert_refused_by_another_version(stored, monkeypatch):
    written = pickle.dumps(stored)
    assert type(pickle.loads(written)) is type(stored)
    monkeypatch.setattr(version, "SOURCE_DIGEST", "another")
    with pytest.raises(ValueError, match="another version of approx_lib.*Fit the model again"):
        pickle.loads(written)


@each_estimator()
def test_another_version_refuses_a_pickled_model(cls, monkeypatch):
    assert_refused_by_another_version(fitted(cls, *table()), monkeypatch)


@pytest.mark.parametrize("build", [KDTree, lambda X: ContingencyTables.count(X, [0, 1, 1])])
def test_another_version_refuses_other_pickles(build, monkeypatch):
    assert_refused_by_another_version(build(np.eye(3)), monkeypatch)


@pytest.mark.parametrize(
    "module, name",
    [("trees.regressor", "ModelTreeRegressor"), ("induction.filters", "RelevanceSelector")],
)
def test_a_pickle_that_names_no_version_is_refused(module, name):
    """These are the first bytes that the default pickling writes: a class, and a blank object."""
    with pytest.raises(Exception, match="another version of approx_lib"):
        pickle.loads(f"capprox_lib.{module}\n{name}\n)\x81}}b.".encode("latin-1"))


FILES = {
    "sizes": "STEP = 1\n",
    "inner": "from . import sizes\n@kernel\ndef inner(x):\n    return x + sizes.STEP\n",
    "outer": "from . import inner\n@kernel\ndef outer(x):\n    return 10 * inner.inner(x)\n",
}
CALL = "from approx_lib.outer import outer; print(outer(1), len(outer.stats.cache_hits))"


def test_a_cached_kernel_follows_changes_in_other_files(root, tmp_path):
    package = tmp_path / "approx_lib"
    shutil.copytree(root / "approx_lib", package, ignore=shutil.ignore_patterns("__pycache__"))

    def write(name, text):
        (package / f"{name}.py").write_text("from approx_lib.core.compile import kernel\n" + text)

    def result_and_cache_hits():
        environment = os.environ | {"NUMBA_DISABLE_JIT": "0"}
        command = [sys.executable, "-B", "-c", CALL]
        printed = subprocess.check_output(command, cwd=tmp_path, env=environment)
        return tuple(map(int, printed.split()))

    for name, text in FILES.items():
        write(name, text)
    assert result_and_cache_hits() == (20, 0)
    assert result_and_cache_hits() == (20, 1)
    write("inner", FILES["inner"].replace("+", "-"))
    assert result_and_cache_hits() == (0, 0)
    write("sizes", "STEP = 3\n")
    assert result_and_cache_hits() == (-20, 0)
