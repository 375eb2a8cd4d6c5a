import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def reference_data():
    """The folder with NIST's and the MONK's files, which the project does not carry."""
    if not os.environ.get("APPROX_REFERENCE_DATA"):
        pytest.skip("APPROX_REFERENCE_DATA is not set")
    return Path(os.environ["APPROX_REFERENCE_DATA"])


@pytest.fixture(scope="session")
def root(pytestconfig):
    """The top folder of the checkout."""
    return pytestconfig.rootpath
