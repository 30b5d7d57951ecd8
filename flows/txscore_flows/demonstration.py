"""generate -> label -> train -> score -> explain, on a synthetic portfolio."""

import polars as pl

from txscore_core.outputs import Output
from txscore_core.settings import Settings
from txscore_core.synthetic import SyntheticPortfolio
from txscore_flows.explaining import explain
from txscore_flows.flow import Outcome, flow
from txscore_flows.labelling import label
from txscore_flows.parameters import DEFAULTS, Dated, OutFolder, output_path
from txscore_flows.scoring import score
from txscore_flows.training import train

HISTORY = SyntheticPortfolio(clients=2_000, rows=200, kind="description")
APPLICANTS = SyntheticPortfolio(clients=100, rows=200, kind="description", seed=1, first_id=HISTORY.clients + 1)
LENDER = """\
# A made-up lender's settings.

[profit]
exposure = "loan_amount"
loss_given_default = 0.6
margin = 0.12

# On those terms a loan breaks even at a PD of one in six.
[policy]
approve_below = 0.12
decline_from = 0.167

[[policy.rules]]
input = "instalment"
above = "monthly_disposable"
reason = "The instalment is more than the income left after existing commitments"
"""


@flow()
def demo(out: OutFolder, dated: Dated = False, settings: Settings = DEFAULTS) -> Outcome:
    """Go from a synthetic loan book and statements to a model, decisions, and one applicant's page."""
    output = Output(output_path(out, dated), names=())
    output.check()
    with output.draft() as draft:
        HISTORY.write(draft / "history")
        APPLICANTS.write(draft / "applicants")
        (draft / "txscore.toml").write_text(LENDER)
    folder, history = output.path, output.path / "history"
    lender = Settings.load(folder / "txscore.toml")
    settings = settings.model_copy(update={"profit": lender.profit, "policy": lender.policy})
    labelled = label.body(history / "loan_book.csv", folder / "targets.csv")
    trained = train.body(
        [history / "transactions"],
        labelled.out,
        folder / "model",
        note="Synthetic data",
        settings=settings,
        incumbent="bureau_score",
    )
    statements, applications = [folder / "applicants" / "transactions"], folder / "applicants" / "targets.csv"
    scored = score.body(statements, trained.out, folder / "scores.csv", applications, settings=settings)
    riskiest = pl.read_csv(scored.out, infer_schema_length=None).top_k(1, by="pd")["client_id"].item()
    explained = explain.body(
        statements, trained.out, folder / "applicant.html", str(riskiest), applications, settings=settings
    )
    opening = f"A synthetic portfolio of {HISTORY.clients:,} past clients and {APPLICANTS.clients} new applicants."
    return Outcome(folder, [opening, *labelled.lines, "", *trained.lines, "", *scored.lines[-3:], *explained.lines])
