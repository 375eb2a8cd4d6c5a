"""A tree's description as Python that runs alone: ``exec(text, {**row, "row": row})``."""

import keyword
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from approx_lib.core.attribute import Attribute, tidy
from approx_lib.trees.rules import (
    Condition,
    Description,
    LinearFormula,
    Rule,
    Term,
    shortest,
    spell,
)

WIDTH = 100
IMPORTS = {
    "Decimal": "from decimal import Decimal",
    "import_module": "from importlib import import_module",
    "inf": "from math import inf",
    "nan": "from math import nan",
    "normalize": "from unicodedata import normalize",
    "pd": "import pandas as pd",
    "clip": "from numpy import clip",
}
FROM_PANDAS = {"Timedelta": "Timedelta", "Timestamp": "Timestamp", "missing": "isna as missing"}
BUILTINS = ("float", "getattr", "hasattr", "isinstance", "str")
"""The only ones that the text uses. A column may be called ``min`` or ``sum``."""
_RESERVED = {*IMPORTS, *FROM_PANDAS, *BUILTINS, "row", "__builtins__", "__debug__"}
_STRING = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""


class Names:
    """Identifiers for the columns, and for the quantities that the text derives from them."""

    def __init__(self, columns: Iterable[str]) -> None:
        self.taken = {*columns, *_RESERVED}

    @staticmethod
    def column(name: str) -> str:
        """A column's name as it is, if Python allows, and otherwise ``row['its name']``."""
        is_plain = name.isidentifier() and unicodedata.is_normalized("NFKC", name)
        is_free = not keyword.iskeyword(name) and name not in _RESERVED
        return name if is_plain and is_free else f"row[{name!r}]"

    def new(self, wish: str) -> str:
        """An identifier like ``wish`` that nothing else has."""
        name = re.sub(r"\W+", "_", unicodedata.normalize("NFKC", wish)).strip("_")
        name = name if name.isidentifier() else "_" + re.sub(r"\W", "", name, flags=re.ASCII)
        while name in self.taken or keyword.iskeyword(name):
            name += "_"
        self.taken.add(name)
        return name


def as_text(
    model: Description, digits: int | None, preamble: Sequence[str] = (), taken: Iterable[str] = ()
) -> str:
    """The whole program. A ``preamble`` may define the tree's columns from others, ``taken``."""
    columns = [*(attribute.name for attribute in model.attributes), *taken]
    derived = [term.name for term in model.terms.values()]
    writer = _Writer(model, digits, Names([*columns, *derived, model.target]))
    tree = list(writer.branches())  # First, since it finds out which gaps must be remembered.
    inputs = [line for line in writer.inputs() if line not in preamble]
    parts = [list(preamble), inputs, list(writer.definitions()), tree]
    body = "\n\n".join("\n".join(map(fold, part)) for part in parts if part)
    if re.search(r"(?m)^row\[", body):  # A copy, so that the caller's row stays as it was.
        body = "row = {str(name): cell for name, cell in row.items()}\n" + body
    words = {*re.findall(r"\w+", re.sub(f"{_STRING}|#.*", "", body))}
    imports = [f"from builtins import {name}" for name in BUILTINS if name in words & {*columns}]
    imports += [line for name, line in IMPORTS.items() if name in words]
    if needed := [item for name, item in FROM_PANDAS.items() if name in words]:
        imports.append(f"from pandas import {', '.join(needed)}")
    size = counted(sum(rule.is_leaf for rule in model.rules), "leaf", "leaves")
    title = f"# Model tree: {size}, {counted(count_coefficients(model), 'coefficient')}."
    head = "\n".join([f"# Decision tree: {size}." if model.classes else title, *imports])
    return f"{head}\n\n{body}"


def input_lines(attribute: Attribute) -> list[str]:
    """Lines that do to a cell what the table reader does. A gap then fails every comparison."""
    x, labels = Names.column(attribute.name), attribute.labels
    if attribute.time == "duration":
        clock = f"{x}.strftime('%H:%M:%S.%f') if hasattr({x}, 'hour') else {x}"
        return [f"{x} = Timedelta(None if missing({x}) else {clock})"]
    if attribute.time:  # A period counts from its start.
        return [f"{x} = Timestamp(getattr({x}, 'start_time', {x}))"]
    if attribute.kind == "continuous":
        return [f"{x} = nan if missing({x}) else float({x})"]
    texts, tidied = [label for label in labels if isinstance(label, str)], x
    if texts:
        # No more tidying is written than can matter for these labels.
        has_spaces = any(len(text.split()) > 1 for text in texts)
        tidied = f"' '.join({x}.split())" if has_spaces else f"{x}.strip()"
        if not all(text.isascii() for text in texts):
            tidied = f"normalize('NFC', {tidied})"
        if untidy := [text for text in texts if text != tidy(text)]:
            tidied = f"{x} if {x} in {_as_set(untidy)} else {tidied}"
        if len(texts) < len(labels):
            tidied = f"({tidied}) if isinstance({x}, str) else {x}"
    lines = [f"{x} = None if missing({x}) else {tidied}"]
    if attribute.kind == "ordinal":  # A new level has no rank, and so counts as a gap.
        return [*lines[: bool(texts)], f"{x} = {x} if {x} in {_as_set(labels)} else None"]
    return lines


def _as_set(labels: Iterable[object]) -> str:
    return f"{{{', '.join(map(spell, labels))}}}"


def write_formula(
    formula: LinearFormula, terms: dict[int, Term], names: dict[int, str], tolerance: float
) -> str:
    """A formula with each term good to ``tolerance``. The intercept makes up for the rounding."""
    intercept, products = formula.intercept, ""
    for j, exact in formula.slopes.items():
        slack = min(tolerance / terms[j].deviation, abs(exact) / 100)
        slope = shortest(exact, max(slack, 1e-15 * abs(exact)))
        intercept += (exact - slope) * terms[j].mean
        factor = "" if abs(slope) == 1 else f"{spell(abs(slope))} * "
        products += f" {'-' if slope < 0 else '+'} {factor}{names[j]}"
    text = spell(shortest(intercept, tolerance)) + products
    if products and np.isfinite([formula.low, formula.high]).any():
        low, high = (spell(shortest(bound, tolerance)) for bound in (formula.low, formula.high))
        return f"clip({text}, {low}, {high})"
    return f"({text})" if len(formula.slopes) > 3 else text


def count_coefficients(model: Description) -> int:
    """The intercepts and slopes of the leaves and the trend, and the effects of labels."""
    effects = {j for j, term in model.terms.items() if term.table and None in term.table}
    count = sum(1 + len(formula.slopes) for formula in model.formulas.values())
    if model.trend:  # It adds effects as they are, with no slope.
        count += 1 + len(model.trend.slopes.keys() - effects)
    tables = (model.terms[j].table or {} for j in effects)
    return count + sum(effect != 0 for table in tables for effect in table.values())


def counted(count: float, noun: str, plural: str = "") -> str:
    """A number and its noun."""
    return f"{round(count, 2):.10g} {noun if count == 1 else plural or noun + 's'}"


def fold(line: str) -> str:
    """Break a long line inside brackets, after a comma or before a term."""
    if len(line) <= WIDTH or "\n" in line:
        return line
    starts, depth = [0], 0
    for token in re.finditer(_STRING + r"|#.*|[][(){}]|(?<=,) | (?=[-+] )", line):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if token[0] == " " and depth > 0:
            starts.append(token.start())
    indent, lines = " " * (len(line) - len(line.lstrip()) + 8), [""]
    for start, stop in zip(starts, [*starts[1:], len(line)]):
        if lines[-1] and len(lines[-1]) + stop - start > WIDTH:
            lines.append(indent + line[start + 1 : stop])
        else:
            lines[-1] += line[start:stop]
    return "\n".join(lines)


class _Writer:
    """The three parts of the text: how cells are read, what is derived from them, and the tree."""

    def __init__(self, model: Description, digits: int | None, names: Names) -> None:
        self.model, self.names, width = model, names, len(model.attributes)
        self.precision = 0.0 if digits is None else 10.0**-digits
        self.tested = {rule.conditions[-1].column for rule in model.rules[1:]}
        # A test on the trend can turn a small rounding error into another leaf.
        self.term_precision = self.precision / (100 if width in self.tested else 1)
        self.probabilities = names.new("probabilities")
        self.codes: dict[int, str] = {}
        self.fills: dict[int, float] = {}  # The mean of each column that is its own term.
        self.flags: dict[int, str] = {}  # For these, a variable that says if there was a gap.
        for j, term in model.terms.items():
            if j == width or term.name != model.attributes[j].name:
                self.codes[j] = term.name
            elif term.table or np.isfinite(term.limits).any():
                self.codes[j] = names.new(f"{term.name}_{'is_true' if term.table else 'clipped'}")
            else:
                self.codes[j], self.fills[j] = Names.column(term.name), self._round(term.mean, term)

    def inputs(self) -> Iterator[str]:
        for j, attribute in enumerate(self.model.attributes):
            x = Names.column(attribute.name)
            if j in self.flags:
                yield f"{self.flags[j]} = missing({x})"
            if j in self.fills:
                yield f"{x} = {spell(self.fills[j])} if missing({x}) else float({x})"
            elif j in self.tested or j in self.codes:
                yield from input_lines(attribute)

    def definitions(self) -> Iterator[str]:
        model, width = self.model, len(self.model.attributes)
        for j, term in model.terms.items():
            if j < width and j not in self.fills:
                yield f"{self.codes[j]} = {self._term(model.attributes[j], term)}"
        if model.trend:
            tolerance = self.term_precision * model.deviation
            formula = write_formula(model.trend, model.terms, self.codes, tolerance)
            yield "# One linear model for all the rows:"
            yield f"{self.codes[width]} = {formula}"

    def branches(self) -> Iterator[str]:
        rules, indents = self.model.rules, [""]  # The indent of each depth's statements.
        for k, rule in enumerate(rules):
            depth = len(rule.conditions)
            if depth and len(rules[k - 1].conditions) >= depth:  # The second of two branches.
                outer = indents[depth - 1]
                indents[depth:] = [outer + "    " if rule.is_leaf else outer]
                yield (
                    f"{outer}else:" if rule.is_leaf else f"{outer}elif {self._test(rules[k + 1])}:"
                )
            elif not rule.is_leaf:
                yield f"{indents[depth]}if {self._test(rules[k + 1])}:"
            if rule.is_leaf:
                yield from (indents[depth] + line for line in self._leaf(rule))
            else:
                indents[depth + 1 :] = [indents[depth] + "    "]

    def _round(self, value: float, term: Term) -> float:
        return shortest(value, self.term_precision * term.deviation)

    def _term(self, attribute: Attribute, term: Term) -> str:
        x, mean = Names.column(attribute.name), spell(self._round(term.mean, term))
        if term.table is not None:
            cells = (f"{spell(k)}: {spell(self._round(v, term))}" for k, v in term.table.items())
            is_effect = None in term.table
            listed = (cell for cell, v in zip(cells, term.table.values()) if v or not is_effect)
            return f"{{{', '.join(listed)}}}.get({x}, {mean})"
        value = x
        if attribute.time:
            value = f"({x} - {spell(attribute.decode(term.origin))}) / Timedelta(days=1)"
        if np.isfinite(term.limits).any():
            low, high = (spell(self._round(limit, term)) for limit in term.limits)
            value = f"clip({value}, {low}, {high})"
        return f"{mean} if missing({x}) else {value}"

    def _test(self, rule: Rule) -> str:
        """The last condition of a rule, with a word on gaps if they need or deserve one."""
        *above, test = rule.conditions
        test, j = test if self.precision else replace(test, slack=0.0), test.column
        x = Names.column(test.attribute.name)
        known = test.of_known(x)
        if j == len(self.model.attributes) or not all(c.missing for c in above if c.column == j):
            return known
        if not known:
            return self._gap(test) if test.missing else f"not {self._gap(test)}"
        gap_passes = test.operator == "not in"
        if j in self.fills:
            gap_passes = (self.fills[j] <= test.threshold) == (test.operator == "<=")
        if test.missing and (test.has_missing or not gap_passes):
            return f"{self._gap(test)} or {known}"
        return f"not {self._gap(test)} and {known}" if gap_passes and not test.missing else known

    def _gap(self, test: Condition) -> str:
        if test.column in self.fills and test.column not in self.flags:
            self.flags[test.column] = self.names.new(f"{test.attribute.name}_is_missing")
        return self.flags.get(test.column, f"missing({Names.column(test.attribute.name)})")

    def _leaf(self, rule: Rule) -> list[str]:
        model, size = self.model, counted(rule.weight, "row")
        if not model.classes:
            tolerance = self.precision * model.deviation
            formula = write_formula(model.formulas[rule.node], model.terms, self.codes, tolerance)
            return [f"{model.target} = {formula}  # {size}"]
        rounded = (
            shortest(p, min(self.precision / 2, p / 20)) for p in rule.probabilities.tolist()
        )
        cells = ", ".join(f"{spell(c)}: {spell(p)}" for c, p in zip(model.classes, rounded))
        return [
            f"{rule.conclusion}  # {size}, {round(rule.error, 2):.10g} wrong",
            f"{self.probabilities} = {{{cells}}}",
        ]
