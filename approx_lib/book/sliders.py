"""A figure with sliders that is still a figure for a reader without a kernel."""

import os
from collections.abc import Callable, Sequence
from typing import Any

import ipywidgets
import matplotlib.pyplot as plt
from IPython.display import display
from matplotlib.figure import Figure


def explore(draw: Callable[..., Figure], **sliders: tuple[Sequence[Any], Any]) -> None:
    """Show ``draw(**settings)``, and draw it again whenever a slider moves.

    Each keyword names a parameter of ``draw`` and gives its values and the one to start at, as in
    ``explore(draw, step=([0.01, 0.1, 1.0], 0.1))``. When the variable ``APPROX_CHECK_SLIDERS`` is
    set, as it is under pytest, both ends of every slider are drawn too.
    """

    # Later cells reuse names such as X and y, so each drawing sees them as they are now.
    names = draw.__globals__
    snapshot = {name: value for name, value in names.items() if not name.startswith("_")}

    def figure_at(settings: dict[str, Any]) -> Figure:
        current = {name: names[name] for name in snapshot if name in names}
        names.update(snapshot)
        try:
            figure = draw(**settings)
        finally:
            names.update(current)
        plt.close(figure)
        return figure

    start = {name: first for name, (_, first) in sliders.items()}
    if os.environ.get("APPROX_CHECK_SLIDERS"):
        for name, (values, _) in sliders.items():
            for end in (values[0], values[-1]):
                figure_at(start | {name: end}).draw_without_rendering()
    shown = display(figure_at(start), display_id=True)
    controls = {
        name: ipywidgets.SelectionSlider(
            options=[(f"{v:.4g}" if isinstance(v, float) else str(v), v) for v in values],
            value=first,
            description=name.replace("_", " "),
            continuous_update=False,
            style={"description_width": "initial"},
            layout={"width": "28em"},
        )
        for name, (values, first) in sliders.items()
    }

    def redraw(_change: Any) -> None:
        shown.update(figure_at({name: control.value for name, control in controls.items()}))

    for control in controls.values():
        control.observe(redraw, names="value")
    note = f"Run this cell in JupyterLab to move: {', '.join(sliders)}"
    panel = ipywidgets.VBox(list(controls.values()))
    display(panel._repr_mimebundle_() | {"text/plain": note}, raw=True)
