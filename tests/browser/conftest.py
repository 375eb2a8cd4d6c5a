import os
import shutil

import pytest

BROWSERS = ("chromium", "chromium-browser", "google-chrome")
ONLY_THIS_MACHINE = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"


@pytest.fixture(scope="module")
def browser():
    """Headless Chromium, from APPROX_CHROMIUM or the PATH."""
    names = [os.environ["APPROX_CHROMIUM"]] if "APPROX_CHROMIUM" in os.environ else BROWSERS
    path = next(filter(None, map(shutil.which, names)), None)
    if not path:
        give_up = pytest.fail if os.environ.get("APPROX_TEST_EVERYTHING") else pytest.skip
        give_up("Chromium is not installed")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=120_000)
    with sync_playwright() as playwright:
        options = [ONLY_THIS_MACHINE, "--disable-gpu", "--disable-quic"]
        yield playwright.chromium.launch(executable_path=path, args=options)


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 1400, "height": 1000}) as context:
        context.set_default_timeout(120_000)
        yield context.new_page()
