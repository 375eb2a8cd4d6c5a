"""A tree printed as Python, in the user's names, labels and units."""

import keyword
import re
import textwrap
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import replace

from approx_lib.trees.rules import Condition, Rule

WIDTH = 100
_RESERVED = ("clip", "missing", "row", "Timestamp", "Timedelta")


class Names:
    """Identifiers for the columns, and for the quantities that the text derives from them."""

    def __init__(self, columns: Iterable[str]) -> None:
        self.taken = {*columns, *_RESERVED}

    @staticmethod
    def column(name: str) -> str:
        """A column's name as it is, if Python allows, and otherwise ``row['its name']``."""
        plain = name.isidentifier() and unicodedata.is_normalized("NFKC", name)
        return (
            name
            if plain and not keyword.iskeyword(name) and name not in _RESERVED
            else f"row[{name!r}]"
        )

    def new(self, wish: str) -> str:
        """An identifier like ``wish`` that nothing else has."""
        name = re.sub(r"\W+", "_", unicodedata.normalize("NFKC", wish)).strip("_")
        name = name if name.isidentifier() else "_" + re.sub(r"\W", "", name, flags=re.ASCII)
        while name in self.taken or keyword.iskeyword(name):
            name += "_"
        self.taken.add(name)
        return name


def fold(pieces: list[str], indent: str = "", hanging: str = "    ") -> list[str]:
    """Lines of at most ``WIDTH``, broken only between ``pieces``."""
    lines = [indent + pieces[0]]
    for piece in pieces[1:]:
        if len(lines[-1]) + 1 + len(piece) > WIDTH:
            lines.append(indent + hanging + piece)
        else:
            lines[-1] += " " + piece
    return lines


def counted(count: float, noun: str, plural: str = "") -> str:
    """A number and its noun."""
    return f"{count:.7g} {noun if count == 1 else plural or noun + 's'}"


def comment(text: str) -> list[str]:
    """A sentence as comment lines."""
    return textwrap.wrap(text, WIDTH, initial_indent="# ", subsequent_indent="# ")


def _as_python(condition: Condition, exact: bool) -> str:
    """A condition of a first branch. In Python too, a missing value fails every comparison."""
    name = Names.column(condition.attribute.name)
    if exact and isinstance(condition.value, float):
        condition = replace(condition, slack=min(condition.slack, 2e-15 * abs(condition.value)))
    if not (known := condition.of_known(name)):
        return f"missing({name})" if condition.missing else f"not missing({name})"
    return f"missing({name}) or {known}" if condition.missing else known


def branches(
    rules: list[Rule], statement: Callable[[Rule], list[str]], exact: bool = False
) -> list[str]:
    """The nested ``if`` of all the nodes' ``rules``; ``statement`` gives the pieces of a leaf."""
    lines: list[str] = []
    indents, previous_depth = [""], -1
    for rule in rules:
        depth = len(rule.conditions)
        if depth > previous_depth and depth > 0:
            outer = indents[depth - 1]
            test = f"if {_as_python(rule.conditions[-1], exact)}:"
            if lines and lines[-1] == outer[4:] + "else:":
                outer = indents[depth - 1] = outer[4:]
                lines[-1] = f"{outer}el{test}"
            else:
                lines.append(outer + test)
            indents[depth:] = [outer + "    "]
        elif depth > 0:
            lines.append(indents[depth - 1] + "else:")
            indents[depth:] = [indents[depth - 1] + "    "]
        if rule.is_leaf:
            lines += fold(statement(rule), indents[depth])
        previous_depth = depth
    return lines
