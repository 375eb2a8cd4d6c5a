"""A Sphinx extension that makes site pages of files written for JupyterLab and for GitHub."""

import json
import re
import shutil
from importlib import import_module
from pathlib import Path
from typing import Any

from docutils import nodes
from myst_parser.mdit_to_docutils.base import default_slugify
from sphinx.application import Sphinx

import approx_lib

FAMILIES = ["parametric", "memory", "trees", "induction"]
CONTENTS = {
    "Start": ["notebooks/00_*"],
    "Function approximation": ["notebooks/0[1-9]_*", "notebooks/1[01]_*"],
    "Constructive induction": ["notebooks/1[2-5]_*"],
    "In practice": ["notebooks/16_*"],
    "Appendices": ["notebooks/[A-Z]_*"],
    "The library": ["docs/installing", "docs/tables", "docs/*", "CHANGELOG"],
    "API reference": [f"docs/api/{name}" for name in ["tables", *FAMILIES, "book"]],
}
_reading = {"notebook": False}


def anchor(heading: str) -> str:
    """A heading's anchor: JupyterLab's in a notebook, and GitHub's in a Markdown file."""
    return heading.replace(" ", "-") if _reading["notebook"] else default_slugify(heading)


def prepare(app: Sphinx, page: str, source: list[str]) -> None:
    _reading["notebook"] = page.startswith("notebooks/")
    if _reading["notebook"]:
        source[0] = with_labels(source[0])
    elif page.removeprefix("docs/api/") in FAMILIES:
        source[0] += reference(page.removeprefix("docs/api/"))
    elif page == app.config.root_doc:
        for caption, pages in CONTENTS.items():
            options = ["```{toctree}", ":hidden:", ":glob:", f":caption: {caption}"]
            source[0] += "\n".join(["", "", *options, "", *pages, "```"])


def with_labels(text: str) -> str:
    """Say what each collapsed cell holds, and describe each figure by its first comment."""
    notebook = json.loads(text)
    for cell in notebook["cells"]:
        tags = cell["metadata"].get("tags", [])
        if "solution" in tags or "hide-input" in tags:
            what = "the solution" if "solution" in tags else "the plotting code"
            labels: Any = {"code_prompt_show": f"Show {what}", "code_prompt_hide": f"Hide {what}"}
            first_line = "".join(cell["source"]).partition("\n")[0]
            if first_line.startswith("# Figure"):
                labels["image"] = {"alt": first_line.removeprefix("# ")}
            cell["metadata"]["mystnb"] = labels
    return json.dumps(notebook)


def reference(family: str) -> str:
    """A directive for each class and function that a family exports, the main ones first."""
    module = import_module(f"approx_lib.{family}")
    text = f"\n.. currentmodule:: {module.__name__}\n"
    for name in dict.fromkeys([*approx_lib.__all__, *module.__all__]):
        if name in module.__all__ and callable(member := getattr(module, name)):
            text += f"\n.. auto{'class' if isinstance(member, type) else 'function'}:: {name}\n"
    return text


def escape_types(*arguments: Any) -> None:
    """In ``x : array of shape (n_features_in_,)``, the last underscore would make a link."""
    lines = arguments[-1]
    for number, line in enumerate(lines):
        if entry := re.fullmatch(r"(\w[\w, ]* : )([^`]*)", line):
            lines[number] = entry[1] + re.sub(r"(?<=\w)_\b", r"\\_", entry[2])


def bind_punctuation(_app: Sphinx, page: nodes.document) -> None:
    """Keep a formula and the comma after it on one line."""
    for formula in list(page.findall(nodes.math)):
        after = formula.next_node(descend=False, siblings=True)
        if isinstance(after, nodes.Text) and after.startswith(tuple(",.;:)?")):
            after.parent.replace(after, nodes.Text(after[1:]))
            both = nodes.inline("", "", formula.deepcopy(), nodes.Text(after[0]), classes=["bound"])
            formula.parent.replace(formula, both)


def is_foreign(_app: Sphinx, _kind: str, _name: str, member: Any, *_: Any) -> bool | None:
    """Leave out what scikit-learn adds to every estimator: its own manual describes that."""
    return True if (getattr(member, "__module__", "") or "").startswith("sklearn") else None


def add_front_page(app: Sphinx, error: Exception | None) -> None:
    if error is None:
        shutil.copy(Path(app.outdir, f"{app.config.root_doc}.html"), Path(app.outdir, "index.html"))


def setup(app: Sphinx) -> None:
    app.connect("source-read", prepare)
    app.connect("doctree-read", bind_punctuation)
    app.connect("autodoc-process-docstring", escape_types, priority=100)  # Before napoleon.
    app.connect("autodoc-skip-member", is_foreign)
    app.connect("build-finished", add_front_page)
