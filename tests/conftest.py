import os
import shutil
import tempfile

import pytest

# Set before anything imports Prefect or JAX, so that no test touches the user's own state.
os.environ["TXSCORE_HOME"] = tempfile.mkdtemp(prefix="txscore-tests-")
os.environ["DO_NOT_TRACK"] = "1"


def pytest_unconfigure():
    shutil.rmtree(os.environ["TXSCORE_HOME"], ignore_errors=True)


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
