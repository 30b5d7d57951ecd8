"""Mean test AUC on two real portfolios with default settings, beside featuretools on the same folds.

Each fold trains a model from nothing, the filter's trial included, and scores the test clients' transactions.
"""

import argparse
import json
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import BaseCrossValidator, RepeatedStratifiedKFold, StratifiedKFold

from benchmarks.measure import PEER_PYTHON, PEERS, print_table, run
from txscore_core.evaluation.calibration import calibration_slope
from txscore_core.ingest import read_applications, read_ledger
from txscore_core.ingest.own_outputs import PLAIN_COLUMNS
from txscore_core.models import fit_model
from txscore_core.schema import LABEL
from txscore_core.settings import Settings

REPEATED = RepeatedStratifiedKFold(n_splits=5, n_repeats=3, random_state=0)
SHUFFLED = StratifiedKFold(5, shuffle=True, random_state=0)
LIMIT_AND_DELAYS = ("credit_limit", *(f"delay_{month}" for month in range(1, 7)))


@dataclass(frozen=True)
class Case:
    name: str
    transactions: str
    folds: BaseCrossValidator
    quoted_peer: float  # The best of four feature tools on these folds, measured elsewhere.
    target: float
    use: tuple[str, ...] = ()


CASES = (
    Case("Berka", "berka/transactions.csv", REPEATED, 0.932, 0.94),
    Case("Taiwan, transactions only", "taiwan/transactions.parquet", SHUFFLED, 0.722, 0.737),
    Case(
        "Taiwan with limit and delays",
        "taiwan/transactions.parquet",
        SHUFFLED,
        0.781,
        0.785,
        LIMIT_AND_DELAYS,
    ),
)


def read(case: Case, data: Path) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The clients who have rows, in numeric order."""
    ledger = read_ledger(data / case.transactions)
    applications = read_applications((data / case.transactions).with_name("targets.csv"), labelled=True, use=case.use)
    with_rows = applications.join(ledger, on="client_id", how="semi")
    return ledger, with_rows.sort(pl.col("client_id").cast(pl.Int64))


def ours(ledger: pl.DataFrame, applications: pl.DataFrame, folds: list, seed: int) -> tuple[float, float]:
    """The mean of the folds' AUCs, and the calibration slope over all their test rows."""
    labels, pds = [], []
    for train, test in folds:
        model = fit_model(ledger, applications[train], Settings(seed=seed))
        tested = applications[test].sort("application")
        labels.append(tested[LABEL].to_numpy())
        pds.append(model.score(ledger, tested.drop(LABEL))["pd"].to_numpy())
    slope = calibration_slope(np.concatenate(labels), np.concatenate(pds))
    return float(np.mean(list(map(roc_auc_score, labels, pds)))), slope.value


def featuretools(ledger: pl.DataFrame, applications: pl.DataFrame, folds: list) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        ledger.select(PLAIN_COLUMNS).write_parquet(Path(scratch, "ledger.parquet"))
        applications.write_parquet(Path(scratch, "applications.parquet"))
        Path(scratch, "folds.json").write_text(json.dumps([[rows.tolist() for rows in fold] for fold in folds]))
        return float(run(PEER_PYTHON, PEERS / "featuretools_accuracy.py", scratch).output)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds berka/ and taiwan/")
    parser.add_argument("--seed", type=int, default=0, help="txscore's seed; the folds stay the same")
    parser.add_argument("--no-peer", action="store_true", help="leave featuretools out")
    arguments = parser.parse_args()
    rows = []
    for case in CASES:
        ledger, applications = read(case, arguments.data)
        folds = list(case.folds.split(applications["application"], applications[LABEL]))
        auc, slope = ours(ledger, applications, folds, arguments.seed)
        peer = "not run" if arguments.no_peer else f"{featuretools(ledger, applications, folds):.4f}"
        rows.append([case.name, f"{auc:.4f}", peer, case.quoted_peer, case.target, f"{slope:.2f}"])
    header = ["Mean test AUC", "txscore", "featuretools", "Best peer (quoted)", "Target", "Calibration slope"]
    print_table(header, rows)


if __name__ == "__main__":
    main()
