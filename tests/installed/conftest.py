import json
import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture
def exercise(tmp_path):
    """Run exercise.py outside the checkout, with these variables set, and read its report."""

    def run(*names, python=sys.executable, **variables):
        command = [python, Path(__file__).with_name("exercise.py"), *names]
        environment = os.environ | {"NUMBA_DISABLE_JIT": "0"} | variables
        return json.loads(subprocess.check_output(command, cwd=tmp_path, env=environment))

    return run
