"""The last chapter's section for the reader's own file, run on files as people save them."""

import ast
import io
from pathlib import Path

import jupytext
import matplotlib
import numpy as np
import pandas as pd
import pytest

from tests.estimators import table

matplotlib.use("agg")
pytestmark = pytest.mark.filterwarnings("ignore:FigureCanvasAgg")
CHAPTER = jupytext.read(Path(__file__).parents[2] / "notebooks" / "16_case_study.py")


def run_section(text, target):
    """Run the imports and functions of the chapter, and then its cells for the reader's table."""
    names = {}
    for cell in (cell for cell in CHAPTER.cells if cell.cell_type == "code"):
        if "own-table" in cell.metadata.get("tags", []):
            exec(cell.source, names)
            continue
        kinds = (ast.Import, ast.ImportFrom, ast.FunctionDef)
        definitions = [node for node in ast.parse(cell.source).body if isinstance(node, kinds)]
        exec(compile(ast.Module(definitions, []), "chapter", "exec"), names)
        names.update(PATH=io.StringIO(text), TARGET=target)
    return names["own_scores"]


@pytest.fixture(scope="module")
def sales():
    X, y = table()
    return X.drop(columns="day").assign(price=y.round(3))


def test_empty_rows_change_nothing(sales):
    clean = run_section(sales.to_csv(index=False), "price")
    assert clean.max().max() < sales["price"].std()
    padded = run_section(sales.reindex([-1, *sales.index, -2]).to_csv(index=False), "price")
    pd.testing.assert_frame_equal(padded, clean)


def test_a_class_as_the_target(sales):
    classes = sales.assign(price=np.where(sales["price"] > 5, "dear", "cheap"))
    assert run_section(classes.to_csv(index=False), "price").max().max() < 0.35


def test_a_table_of_noise(sales):
    noise = sales.assign(price=np.random.default_rng(0).normal(size=len(sales)))
    assert run_section(noise.to_csv(index=False), "price").min().min() > 0.85 * noise["price"].std()


@pytest.mark.parametrize(
    "saving, title, target, cure",
    [
        ({"sep": ";"}, "", "price", "sep=';'"),
        ({"decimal": ","}, "", "price", "decimal=','"),
        ({"na_rep": "?"}, "", "price", r"na_values=\['\?'\]"),
        ({"index": True}, "", "price", "index_col=0"),
        ({}, "Sales in May,,,,,\n", "price", "skiprows="),
        ({}, "", "Price", "Set TARGET to one of"),
    ],
)
def test_an_accident_is_named(sales, saving, title, target, cure):
    with pytest.raises(ValueError, match=cure):
        run_section(title + sales.to_csv(**{"index": False} | saving), target)
