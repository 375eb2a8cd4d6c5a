"""Settings for every pytest run. A conftest.py here would miss a run of notebooks alone."""

import os

# The kernels that nbval starts inherit this, and then draw both ends of every slider.
os.environ["APPROX_CHECK_SLIDERS"] = "1"

if "PYTEST_XDIST_WORKER" in os.environ:  # The other cores are taken, by the other workers.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
