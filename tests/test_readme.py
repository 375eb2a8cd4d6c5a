"""The README's example runs, and prints what the README shows."""

import re
from pathlib import Path

import numpy as np

README = (Path(__file__).parents[1] / "README.md").read_text(encoding="utf-8")


def test_the_example(capsys):
    (code,), (shown,) = (
        re.findall(rf"```{kind}\n(.*?)```", README, re.S) for kind in ("python", "text")
    )
    names = {}
    exec(code, names)
    assert capsys.readouterr().out.strip() == shown.strip()
    np.testing.assert_allclose(names["tree"].predict(names["trips"]), names["fare"], atol=1e-4)
