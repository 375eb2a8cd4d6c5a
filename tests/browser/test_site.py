"""The site, built by its command and read in a browser that cannot reach the network."""

import json
import re
import subprocess
import sys
import threading
from functools import cache, partial
from html.parser import HTMLParser
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from playwright.sync_api import expect

import approx_lib

ROOT = Path(__file__).parents[2]
NOTEBOOKS = sorted(f"notebooks/{path.stem}" for path in ROOT.glob("notebooks/*.ipynb"))
MANUAL = sorted(f"docs/{path.stem}" for path in ROOT.glob("docs/*.md"))
REFERENCE = sorted(f"docs/api/{path.stem}" for path in ROOT.glob("docs/api/*.rst"))

# MathJax draws a syntax error as an merror, and an unknown command as red text.
FAULTS = """async () => {
    await window.MathJax?.startup?.promise;
    const all = selector => [...document.querySelectorAll(selector)];
    const wrong = '[data-mjx-error], [data-mml-node=mtext][fill=red]';
    const prose = document.querySelector('article').cloneNode(true);
    prose.querySelectorAll('.math, pre, code, .cell_output').forEach(node => node.remove());
    return [
        ...all('.math').filter(m => !m.querySelector('svg') || m.querySelector(wrong))
            .map(m => `maths: ${m.textContent}`),
        ...(prose.textContent.match(/.*(\\$\\$|\\\\[a-z]{2,}).*/g) ?? []).map(t => `TeX: ${t}`),
        ...all('article img').filter(i => !i.naturalWidth).map(i => `figure: ${i.src}`),
    ];
}"""


class Page(HTMLParser):
    """The anchors and the links of one HTML file."""

    def __init__(self, path):
        super().__init__()
        self.anchors, self.links = {""}, set()
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, _tag, attributes):
        self.anchors |= {value for name, value in attributes if name == "id"}
        self.links |= {value for name, value in attributes if name in ("href", "src")}


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    command = [sys.executable, ROOT / ".tools/run.py", "--here", "site", folder]
    return folder, subprocess.run(command, capture_output=True, text=True)


@pytest.fixture(scope="module")
def site(build):
    """The address of the site."""
    handler = partial(QuietHandler, directory=build[0])
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_it_builds_without_a_warning(build):
    assert build[1].returncode == 0, build[1].stderr


def test_no_link_is_dead(build):
    read, dead = cache(Page), []
    pages = [path for path in build[0].rglob("*.html") if "_static" not in path.parts]
    assert len(pages) > len(NOTEBOOKS)
    for path in pages:
        for link in map(urlsplit, read(path).links):
            target = (path.parent / unquote(link.path)).resolve() if link.path else path
            anchor = unquote(link.fragment)
            if link.scheme or (target.is_file() and (not anchor or anchor in read(target).anchors)):
                continue
            dead.append((path.name, link.geturl()))
    assert dead == []


def test_the_reference_has_every_public_name(build):
    anchors = set().union(*(Page(build[0] / f"{name}.html").anchors for name in REFERENCE))
    assert set(approx_lib.__all__) <= {anchor.rpartition(".")[2] for anchor in anchors}


@pytest.mark.parametrize("name", ["index", *NOTEBOOKS, *MANUAL, *REFERENCE])
def test_a_page_shows_all_its_maths_and_figures_offline(page, site, name):
    trouble = []
    page.on("pageerror", lambda error: trouble.append(error.message))
    page.on("request", lambda asked: asked.url.startswith(site) or trouble.append(asked.url))
    page.on("response", lambda answer: answer.ok or trouble.append(answer.url))
    page.goto(f"{site}/{name}.html")
    assert page.evaluate(FAULTS) + trouble == []
    if name in NOTEBOOKS:
        cells = json.loads((ROOT / f"{name}.ipynb").read_bytes())["cells"]
        outputs = [output for cell in cells for output in cell.get("outputs", [])]
        figures = sum("image/png" in output.get("data", {}) for output in outputs)
        assert page.locator(".cell_output img:visible").count() == figures


@pytest.mark.parametrize("tex", [r"\frac{1}", r"\nosuchcommand"])
def test_wrong_maths_would_be_noticed(page, site, tex):
    page.goto(f"{site}/{NOTEBOOKS[1]}.html")
    assert page.evaluate(FAULTS) == []
    spoil = "tex => document.querySelector('.math').replaceChildren(MathJax.tex2svg(tex))"
    page.evaluate(spoil, tex)
    assert len(page.evaluate(FAULTS)) == 1


def test_search_finds_cmac(page, site):
    page.goto(f"{site}/index.html")
    page.locator(".search-button__button:visible").first.click()
    page.locator("input[name=q]:visible").fill("CMAC")
    page.keyboard.press("Enter")
    page.locator("ul.search a[href*='06_cmac']").first.click()
    expect(page.locator("article h1")).to_contain_text("CMAC")


def test_a_solution_opens_on_a_click(page, site):
    page.goto(f"{site}/{NOTEBOOKS[1]}.html")
    solution = page.get_by_text("# Solution 1")
    expect(solution).to_be_hidden()
    page.get_by_text("Show the solution").first.click()
    expect(solution).to_be_visible()


def test_previous_and_next_follow_the_book(build):
    for before, after in zip(NOTEBOOKS, NOTEBOOKS[1:]):
        for name, side, other in [(before, "right-next", after), (after, "left-prev", before)]:
            html = (build[0] / f"{name}.html").read_text(encoding="utf-8")
            assert re.search(rf'class="{side}"\s+href="{Path(other).name}.html"', html)
