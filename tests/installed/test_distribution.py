"""The project as pip installs it, from a wheel and from a git URL. These tests need the network."""

import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(
    not os.environ.get("APPROX_TEST_EVERYTHING"), reason="APPROX_TEST_EVERYTHING is not set"
)


def run(*command):
    ran = subprocess.run(command, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran


@pytest.fixture(scope="module")
def wheel(root, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, root)
    return next(folder.glob("approx_lib-*-py3-none-any.whl"))


@pytest.fixture(scope="module")
def scripts(tmp_path_factory):
    """The folder of commands of an empty virtual environment, which the tests fill in turn."""
    folder = tmp_path_factory.mktemp("environment")
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    return folder / ("Scripts" if os.name == "nt" else "bin")


def pip(scripts, *arguments):
    return run(sys.executable, "-m", "pip", "--python", scripts.parent, *arguments)


def test_the_wheel_holds_the_package_and_the_book_and_nothing_else(root, wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = {name for name in archive.namelist() if ".dist-info/" not in name}
    modules = {path.relative_to(root).as_posix() for path in root.glob("approx_lib/**/*.py")}
    pairs = [path for side in ("py", "ipynb") for path in root.glob(f"notebooks/*.{side}")]
    book = {f"approx_lib/book/notebooks/{path.name}" for path in pairs}
    assert names == modules | book | {"approx_lib/py.typed"}


def test_from_the_wheel_the_library_works_without_the_extra(scripts, wheel, exercise, tmp_path):
    pip(scripts, "install", "--no-compile", wheel)
    assert not {"matplotlib", "jupyterlab", "ipython"} & set(pip(scripts, "list").stdout.split())
    # Every name is run as plain Python, and one is compiled: all would take a minute more.
    plain = exercise(python=scripts / "python", NUMBA_DISABLE_JIT="1")
    assert Path(plain["package"]).is_relative_to(scripts.parent)
    compiled = exercise("DeltaRuleRegressor", python=scripts / "python")["results"]
    assert compiled["DeltaRuleRegressor"] == pytest.approx(plain["results"]["DeltaRuleRegressor"])
    copied = run(scripts / "approx-book", tmp_path / "book", "--no-launch")
    assert '".[book]"' in copied.stderr
    assert (tmp_path / "book" / "00_introduction.ipynb").exists()


def test_from_a_git_url_the_copied_book_runs(root, scripts, tmp_path):
    if not (root / ".git").exists():
        pytest.skip("this is not a git clone")
    pip(scripts, "uninstall", "--yes", "approx-lib")
    address = root.as_uri().replace("file:///", "file://localhost/")  # Older pips want a host.
    pip(scripts, "install", "--no-compile", f"approx-lib[book] @ git+{address}")
    assert run(scripts / "approx-book", tmp_path, "--no-launch").stderr == ""
    assert {path.stem for path in tmp_path.glob("*.ipynb")} == {
        path.stem for path in tmp_path.glob("*.py")
    }
    check = tmp_path / "check.py"  # One chapter is run; of the others, every import.
    lines = [
        line for path in tmp_path.glob("*.py") for line in path.read_text("utf-8").splitlines()
    ]
    modules = {line.split()[1] for line in lines if re.match(r"(from|import) [\w.]+", line)}
    check.write_text("".join(f"import {module}\n" for module in modules))
    run(scripts / "python", check)
    chapter = next(tmp_path.glob("01_*.ipynb"))
    run(scripts / "python", "-m", "nbconvert", "--execute", "--inplace", chapter)
    edited = chapter.read_bytes()
    again = run(scripts / "approx-book", tmp_path, "--no-launch")
    assert f"Kept with your changes: {chapter.stem}." in again.stdout
    assert chapter.read_bytes() == edited
