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
