"""generate -> train -> score, on a synthetic portfolio."""

from txscore_core.outputs import Output
from txscore_core.settings import Settings
from txscore_core.synthetic import SyntheticPortfolio
from txscore_flows.flow import Outcome, flow
from txscore_flows.parameters import DEFAULTS, Dated, OutFolder, output_path
from txscore_flows.scoring import score
from txscore_flows.training import train

HISTORY = SyntheticPortfolio(clients=2_000, rows=200, kind="description")
APPLICANTS = SyntheticPortfolio(clients=100, rows=200, kind="description", seed=1, first_id=HISTORY.clients + 1)


@flow()
def demo(out: OutFolder, dated: Dated = False, settings: Settings = DEFAULTS) -> Outcome:
    """Train on a synthetic portfolio, and score synthetic applicants."""
    output = Output(output_path(out, dated), names=())
    output.check()
    with output.draft() as draft:
        HISTORY.write(draft / "history")
        APPLICANTS.write(draft / "applicants")
    history, applicants = output.path / "history", output.path / "applicants"
    trained = train.body(
        [history / "transactions"],
        history / "targets.csv",
        output.path / "model",
        note="Synthetic data",
        settings=settings,
    )
    scored = score.body(
        [applicants / "transactions"],
        trained.out,
        output.path / "scores.csv",
        applicants / "targets.csv",
        settings=settings,
    )
    opening = f"A synthetic portfolio of {HISTORY.clients:,} past clients and {APPLICANTS.clients} new applicants."
    return Outcome(output.path, [opening, *trained.lines, *scored.lines[-2:]])
