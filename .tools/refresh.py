"""Rebuild notebooks from their ``.py`` side and run them: ``refresh.py [02 07 ...]``."""

import subprocess
import sys
from pathlib import Path

import jupytext
import nbformat
from nbclient import NotebookClient

NOTEBOOKS = Path(__file__).resolve().parents[1] / "notebooks"
METADATA = {
    "jupytext": {
        "formats": "ipynb,py:percent",
        "notebook_metadata_filter": "-jupytext.text_representation.jupytext_version",
    },
    "kernelspec": {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"},
}


def collapse(cell: nbformat.NotebookNode) -> None:
    """Fold solutions and plotting code, both in JupyterLab and on the site."""
    tags = cell.metadata.get("tags", [])
    if "solution" in tags and "hide-cell" not in tags:
        tags.append("hide-cell")
    if {"hide-cell", "hide-input"} & set(tags):
        cell.metadata["jupyter"] = {"source_hidden": True}


def refresh(script: Path) -> None:
    subprocess.run([sys.executable, "-m", "ruff", "format", "--quiet", script], check=True)
    notebook = jupytext.read(script, fmt="py:percent")
    notebook.metadata = nbformat.from_dict(METADATA)
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"
        collapse(cell)
        # In the order of an .ipynb file, or jupytext takes the two sides to differ.
        cell.metadata = nbformat.from_dict(dict(sorted(cell.metadata.items())))
    script.write_text(jupytext.writes(notebook, fmt="py:percent"), encoding="utf-8")
    NotebookClient(
        notebook,
        record_timing=False,
        store_widget_state=False,
        coalesce_streams=True,
        resources={"metadata": {"path": NOTEBOOKS}},
    ).execute()
    notebook.metadata = nbformat.from_dict(METADATA | {"language_info": {"name": "python"}})
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            # A widget's id differs on every run and means nothing without its kernel.
            output.get("data", {}).pop("application/vnd.jupyter.widget-view+json", None)
    nbformat.write(notebook, script.with_suffix(".ipynb"))
    script.touch()  # jupytext distrusts a .py that is older than its notebook.


if __name__ == "__main__":
    scripts = sorted(
        script for start in sys.argv[1:] or [""] for script in NOTEBOOKS.glob(f"{start}*.py")
    )
    if not scripts:
        sys.exit(f"No notebook's name starts with {' or '.join(sys.argv[1:])}.")
    for script in scripts:
        print(script.stem, flush=True)
        refresh(script)
