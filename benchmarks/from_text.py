"""What descriptions are worth on synthetic statements: accuracy, steadiness through the month, and speed.

The generator's payees were written apart from the categoriser's tables, and every lender, bookmaker and collector
among them is invented.
"""

import argparse
import resource
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from datetime import timedelta
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from benchmarks.measure import print_table, run
from txscore_core.features.build import build_features
from txscore_core.models import fit_model
from txscore_core.outputs import Output
from txscore_core.schema import LABEL
from txscore_core.settings import FeatureSettings, Settings
from txscore_core.synthetic import SyntheticPortfolio

SETTINGS = Settings(filter={"mode": "never"})
# The columns that each kind of statement lacks.
VIEWS = {"Amounts only": ["category", "description"], "Text": ["category"], "True categories": ["description"]}
HABITS = {"gambling": 1.0, "debt-collection": 1.3, "payday loan": 1.0, "overdraft fee": 0.6}
PAY_DAYS = {"weekly": 7, "fortnightly": 14, "four-weekly": 28}


def portfolio(clients: int, seed: int, labels: str) -> tuple[pl.DataFrame, pl.DataFrame]:
    ledger, applications = SyntheticPortfolio(clients, 200, "description", seed).frames(with_categories=True)
    random = np.random.default_rng(seed)
    if labels == "Shuffled":
        return ledger, applications.with_columns(pl.col(LABEL).shuffle(seed))
    if labels == "From habits alone":
        harm = sum(weight * (200 * (pl.col("category") == name).mean()).log1p() for name, weight in HABITS.items())
        harms = applications.join(ledger.group_by("client_id").agg(harm=harm), on="client_id", maintain_order="left")
        defaults = random.random(clients) < expit(0.8 * harms["harm"].to_numpy() - 4)
        return ledger, applications.with_columns(pl.Series(LABEL, defaults, pl.Int8))
    return ledger, applications


def accuracy(clients: int) -> None:
    rows = []
    for labels in ("From habits alone", "The generator's", "Shuffled"):
        (ledger, applications), (later, outcomes) = (portfolio(clients, seed, labels) for seed in (11, 12))
        aucs = []
        for hidden in VIEWS.values():
            model = fit_model(ledger.drop(hidden), applications, SETTINGS)
            aucs.append(roc_auc_score(outcomes[LABEL], model.score(later.drop(hidden), outcomes)["pd"]))
        recovered = "" if labels == "Shuffled" else f"{(aucs[1] - aucs[0]) / (aucs[2] - aucs[0]):.0%}"
        rows.append([labels, *(f"{auc:.3f}" for auc in aucs), recovered])
    print_table([f"Test AUC by labels, {clients:,} clients", *VIEWS, "Text recovers"], rows)


def steady_applicant(rhythm: str, seed: int) -> pl.DataFrame:
    """Two years of 2,400 a month, moved by weekends, with rent, bills, and the same shopping each week."""
    random = np.random.default_rng(seed)
    days = np.arange("2023-01-01", "2025-01-01", dtype="datetime64[D]")
    months = np.arange("2023-01", "2025-01", dtype="datetime64[M]").astype("datetime64[D]")
    if rhythm == "irregular":
        due = random.choice(days, 120)
        pay = random.lognormal(np.log(480) - 0.18, 0.6, len(due))
    else:
        due = days[seed % 7 :: PAY_DAYS[rhythm]] if rhythm in PAY_DAYS else months + (0, 14, 24)[seed % 3]
        pay = 2_400 * 12 * PAY_DAYS[rhythm] / 365.25 if rhythm in PAY_DAYS else 2_400.0
    parts = [
        (np.busday_offset(due, 0, "backward"), pay, "HALDEN & ROWE"),
        (np.busday_offset(months + random.integers(28), 0, "forward"), -750.0, "OAKMERE LETTINGS"),
        (np.busday_offset(months + random.integers(28), 0, "forward"), -120.0, "CALDER ENERGY"),
        (days[5::7], -random.normal(190, 10, len(days[5::7])), "TESCO STORES"),
        (days[2::7], -random.normal(80, 5, len(days[2::7])), "SHELL"),
        (days[::2], -random.normal(23, 3, len(days[::2])), "MAPLE CAFE"),
    ]
    rows = pl.concat(pl.DataFrame({"date": on, "amount": amount, "description": text}) for on, amount, text in parts)
    amount = pl.col("amount").round(2)
    return rows.sort("date").with_columns(amount, balance=(2_500 + amount.cum_sum()).round(2))


def steadiness(clients: int, applicants: int = 12) -> None:
    """Each applicant applies on 31 days in a row, with statements that reach back the same length each time."""
    ledger, applications = portfolio(clients, 11, "The generator's")
    as_of = pl.date_range(pl.date(2024, 7, 20), pl.date(2024, 8, 19), eager=True)
    applying = pl.DataFrame({"client_id": as_of.cast(pl.String), "as_of": as_of})
    rows = []
    for view in ("Text", "Amounts only"):
        model = fit_model(ledger.drop(VIEWS[view]), applications, SETTINGS)
        for rhythm, history in [(each, days) for each in (*PAY_DAYS, "monthly", "irregular") for days in (90, 400)]:
            swings = []
            for seed in range(applicants):
                seen = applying.join(steady_applicant(rhythm, seed), how="cross").drop(VIEWS[view], strict=False)
                table = build_features(
                    seen.filter(pl.col("date") >= pl.col("as_of") - timedelta(history)), applying, FeatureSettings()
                )
                figures = table.feature("monthly_income"), model.score_table(table, explain=False)["pd"].to_numpy()
                swings.append([np.abs(each / np.median(each) - 1).max() for each in figures])
            figures = (f"{each:.1%}" for column in np.transpose(swings) for each in (np.median(column), column.max()))
            rows.append([f"{view}, {rhythm} pay, {history} days", *figures])
    header = [f"{name}, {which} applicant" for name in ("Income", "PD") for which in ("median", "worst")]
    print_table(["The most that a day differs from the month's median", *header], rows)


def prepare(folder: Path, view: str, millions: float) -> None:
    ledger, applications = portfolio(2_000, 11, "The generator's")
    model = fit_model(ledger.drop(VIEWS[view]), applications, SETTINGS).contents()
    Output(folder / "model", model).write_folder(model)
    SyntheticPortfolio(int(millions * 5_000), 200, "description", 13).write(folder, "parquet", per_client=False)
    for part in (folder / "transactions").iterdir():
        pl.read_parquet(part).drop(VIEWS[view], strict=False).write_parquet(part)


def speed(millions: float) -> None:
    """The whole `score` command with an empty store, on the same Parquet rows with and without their text."""
    rows = []
    for view in ("Amounts only", "Text"):
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            # A child's peak memory starts from its parent's, so this process must stay small.
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                pool.submit(prepare, folder, view, millions).result()
            before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
            command = ["score", folder / "transactions", "--model", folder / "model", "--out", folder / "out.parquet"]
            done = run(sys.executable, "-m", "txscore_flows", *command, env={"TXSCORE_HOME": str(folder / "home")})
            cpu_seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
            rows.append([view, done.seconds, cpu_seconds, done.peak_gb])
    print_table([f"Scoring {millions:g} million rows", "Seconds", "CPU seconds", "Peak GB"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["speed", "accuracy", "steadiness"])
    parser.add_argument("--clients", type=int, default=4_000)
    parser.add_argument("--millions", type=float, default=10)
    options = parser.parse_args()
    for part in options.parts:
        {"accuracy": accuracy, "steadiness": steadiness, "speed": speed}[part](
            options.millions if part == "speed" else options.clients
        )


if __name__ == "__main__":
    main()
