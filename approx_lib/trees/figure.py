"""A tree drawn from left to right: tests on the branches, conclusions in the leaves."""

import re
import textwrap
from typing import Any

from approx_lib.trees.rules import Rule
from approx_lib.trees.text import counted

FONT_SIZE = 9
CHARACTER, LINE = 0.072, 0.165
"""The room that text takes, in inches."""
TEST_WIDTH, LEAF_WIDTH, MAX_LINES = 22, 46, 4


def draw(rules: list[Rule], max_depth: int, ax: Any = None) -> Any:
    """Draw the depth-first ``rules`` of all nodes, down to ``max_depth``, and return the axes."""
    import matplotlib.pyplot as plt

    shown = [rule for rule in rules if len(rule.conditions) <= max_depth]
    tests = [_wrap(str(r.conditions[-1]), TEST_WIDTH) if r.conditions else [] for r in shown]
    step = 0.3 + CHARACTER * max((len(line) for test in tests for line in test), default=0)
    notes, heights, bottom = {}, {}, 0.0
    for k, rule in enumerate(shown):
        if rule.is_leaf or len(rule.conditions) == max_depth:
            summary = counted(rule.weight, "row") + ("" if rule.is_leaf else ", split further")
            notes[k] = [*(_wrap(rule.conclusion, LEAF_WIDTH) if rule.is_leaf else []), summary]
            room = LINE * max(len(notes[k]), 2 * len(tests[k])) + 0.25
            heights[k], bottom = bottom + room / 2, bottom + room
    children: dict[int, list[int]] = {}
    for k in reversed(range(len(shown))):
        depth = len(shown[k].conditions)
        if k not in heights:
            children[k] = children.pop(-depth - 2)
            heights[k] = sum(heights[child] for child in children[k]) / 2
        children.setdefault(-depth - 1, []).append(k)
    width = 0.3 + max(
        step * len(shown[k].conditions) + CHARACTER * max(map(len, note))
        for k, note in notes.items()
    )
    if ax is None:
        ax = plt.figure(figsize=(width + 0.2, bottom + 0.1), layout="none").add_axes((0, 0, 1, 1))
    style = {"fontsize": FONT_SIZE, "parse_math": False}
    box = {"boxstyle": "round,pad=0.35", "facecolor": "#E5F1F8", "edgecolor": "#0072B2"}
    for k, rule in enumerate(shown):
        x, y = step * len(rule.conditions), heights[k]
        if k in notes:
            ax.text(x + 0.05, y, "\n".join(notes[k]), va="center", bbox=box, **style)
        for child in children.get(k, []):
            ax.plot([x, x, x + step], [y, heights[child], heights[child]], color="#8C8C8C", lw=1.2)
            ax.text(x + 0.07, heights[child] - 0.03, "\n".join(tests[child]), va="bottom", **style)
    ax.set(xlim=(-0.2, width), ylim=(bottom + 0.05, -0.05))
    ax.set_axis_off()
    return ax


def _wrap(text: str, width: int) -> list[str]:
    # A line breaks before a term, never inside one.
    glued = re.sub(r"(?<= [-+*]) | (?=\* )", "\N{NO-BREAK SPACE}", text)
    return textwrap.wrap(
        glued, width, max_lines=MAX_LINES, placeholder=" …", break_on_hyphens=False
    )
