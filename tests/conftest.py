import os
import shutil
import tempfile
from importlib import import_module

import pytest

# Set before anything imports Prefect or JAX, so that no test touches the user's own state.
for name in [name for name in os.environ if name.startswith(("PREFECT_", "JAX_COMPILATION"))]:
    del os.environ[name]
HOME = os.environ["TXSCORE_HOME"] = tempfile.mkdtemp(prefix="txscore-tests-")
import_module("txscore_flows.environment")


def pytest_unconfigure():
    shutil.rmtree(HOME, ignore_errors=True)


@pytest.fixture(scope="session")
def browser():
    """Headless Chromium: the one on PATH, else Playwright's own."""
    from playwright.sync_api import sync_playwright

    quiet = [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--disable-quic",
    ]
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        yield chromium
        chromium.close()


# The text of each cell, heading or caption that reaches past the page's edge.
OFF_THE_PAGE = """[...document.querySelectorAll("td, th, h1, h2, h3, p, figcaption")]
    .filter(element => element.getBoundingClientRect().right > innerWidth).map(element => element.innerText)"""


@pytest.fixture
def off_the_page(show):
    """What does not fit on a phone's screen or on a sheet of A4."""

    def look(html):
        page, lost = show(html), []
        page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
        for media, width in (("screen", 390), ("print", 695)):
            page.emulate_media(media=media)
            page.set_viewport_size({"width": width, "height": 900})
            lost += page.evaluate(OFF_THE_PAGE)
            assert page.evaluate("document.documentElement.scrollWidth") <= width
        return lost

    return look


@pytest.fixture
def show(browser, tmp_path):
    """Opens HTML as a saved file. The page must load whole, quietly and from that file alone."""
    page = browser.new_page(viewport={"width": 1100, "height": 900})
    requests, complaints = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))

    def open_page(html):
        path = tmp_path / "report.html"
        path.write_text(html, encoding="utf-8")
        page.goto(path.as_uri())
        assert {url for url in requests if not url.startswith("data:")} == {path.as_uri()}
        assert not complaints
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        return page

    yield open_page
    page.close()
