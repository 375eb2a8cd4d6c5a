from types import SimpleNamespace

import ipywidgets
from matplotlib.figure import Figure

from approx_lib.book import sliders


def test_a_slider_redraws_with_the_names_as_they_were(monkeypatch):
    figures, panels, box = [], [], ipywidgets.VBox
    monkeypatch.setattr(sliders, "display", lambda *_, **__: SimpleNamespace(update=figures.append))
    monkeypatch.setattr(ipywidgets, "VBox", lambda controls: panels.append(controls) or box())
    notebook = {"Figure": Figure, "y": 10}
    exec("def draw(k): return Figure().suptitle(k * y).get_figure()", notebook)
    sliders.explore(notebook["draw"], k=([1, 2], 1))
    notebook["y"] = 0
    panels[0][0].value = 2
    assert [figure.get_suptitle() for figure in figures] == ["20"]
    assert notebook["y"] == 0
