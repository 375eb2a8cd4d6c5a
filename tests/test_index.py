"""Every equation of the lectures is derived, checked and indexed, and every erratum is listed."""

import ast
import pkgutil
import re
from pathlib import Path
from urllib.parse import unquote

import jupytext
import pytest

FOLDER = Path(__file__).parents[1] / "notebooks"
EQUATIONS = [f"13.{n}" for n in range(1, 47)] + [f"9.{n}" for n in range(1, 10)]
ALGORITHMS = ["merging", "KIH"]


def read_chapters():
    """The sections, as links, in which each equation is displayed and each tagged cell stands."""
    displays, tagged = {}, {}
    for path in sorted(FOLDER.glob("[0-9]*.py")):
        for cell in jupytext.read(path).cells:
            for line in cell.source.splitlines() if cell.cell_type == "markdown" else ():
                if heading := re.match(r"#+ (.+)", line):
                    section = f"{path.stem}.ipynb#{heading[1].replace(' ', '-')}"
                for number in re.findall(r"\\qquad \((\d+\.\d+)\)", line):
                    displays.setdefault(number, []).append(section)
            for tag in cell.metadata.get("tags", []):
                tagged.setdefault(tag, []).append((section, cell.source))
    return displays, tagged


def appendix(name):
    return unquote((FOLDER / f"{name}.py").read_text(encoding="utf-8"))


DISPLAYS, TAGGED = read_chapters()


@pytest.mark.parametrize("number", EQUATIONS)
def test_it_is_displayed_once_and_checked_in_the_same_chapter(number):
    (section,) = DISPLAYS[number]
    assert any(place[:2] == section[:2] for place, _ in TAGGED[f"check-{number}"])


@pytest.mark.parametrize("name", EQUATIONS + ALGORITHMS)
def test_its_check_asserts(name):
    for _, source in TAGGED[f"check-{name}"]:
        assert any(isinstance(node, ast.Assert) for node in ast.walk(ast.parse(source)))


@pytest.mark.parametrize("name", EQUATIONS + ALGORITHMS)
def test_the_index_leads_to_its_section_and_to_code_that_names_it(name):
    row = rf"\| \(?{re.escape(name)}\)? \|.*\]\((\S+)\) \| `(\S+)` \|"
    ((section, dotted),) = re.findall(row, appendix("A_index"))
    documentation = pkgutil.resolve_name(f"approx_lib.{dotted}").__doc__
    if name in EQUATIONS:
        assert [section] == DISPLAYS[name]
        assert f"({name})" in documentation
    else:
        assert section[:2] == TAGGED[f"check-{name}"][0][0][:2]
        assert name.lower() in documentation.lower()


def test_the_errata_are_the_cells_that_show_them():
    listed = re.findall(r"\]\((\S+#\S+)\) \|", appendix("B_errata"))
    shown = [cells[0][0] for tag, cells in TAGGED.items() if tag.startswith("erratum-")]
    assert listed == shown
