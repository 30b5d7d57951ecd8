import pytest
from prefect.logging.handlers import APILogHandler

import txscore_flows
from tests.flows.helpers import Api, command
from txscore_core.synthetic import SyntheticPortfolio
from txscore_flows.server.own import OwnServer


@pytest.fixture(scope="session")
def api():
    """A real Prefect server, which flows called here and commands started from here both use."""
    server = OwnServer()
    server.wait_until_ready()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PREFECT_API_URL", server.url)
        patch.setenv("PREFECT_API_AUTH_STRING", server.secret)
        yield Api(server.url, server.secret)
    APILogHandler().flush()
    server.stop()


@pytest.fixture(scope="session")
def txscore(api):
    """Runs the command, checks its exit code (`code=0`), and gives what it printed."""
    return command


@pytest.fixture(scope="session")
def portfolio(tmp_path_factory):
    """A synthetic folder with `transactions/` and `targets.csv`. Copy it before changing it."""
    folder = tmp_path_factory.mktemp("portfolio")
    SyntheticPortfolio(clients=300, rows=60).write(folder)
    return folder


@pytest.fixture(scope="session")
def model(api, portfolio, tmp_path_factory):
    out = tmp_path_factory.mktemp("trained") / "model"
    return txscore_flows.train(portfolio / "transactions", portfolio / "targets.csv", out).out
