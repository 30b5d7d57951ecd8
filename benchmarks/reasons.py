"""Whether reasons are true and stable, and how the blend and the scorecard rank, beside OptBinning.

Declines are the riskiest fifth. The filter is off, so that each time is that of one fit, from the features on.
OptBinning needs an environment of its own: `pip install optbinning` there, and set TXSCORE_PEER_PYTHON.
"""

import argparse
import json
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.metrics import roc_auc_score

from benchmarks.accuracy import CASES, read
from benchmarks.measure import PEER_PYTHON, PEERS, print_table, run
from benchmarks.planted import CAUSES, known_causes, short_loans
from txscore_core.features.build import build_features
from txscore_core.features.inputs import InputPlan
from txscore_core.features.table import FeatureTable
from txscore_core.model.scoring import ScoringModel
from txscore_core.model.wording import CODES
from txscore_core.schema import LABEL
from txscore_core.settings import Settings
from txscore_core.training.procedure import fit_final
from txscore_core.training.recipe import Recipe
from txscore_core.training.training_set import TrainingSet

TYPES = ("blend", "scorecard")
FEATURES = Settings().features
DECLINED = pl.col("pd") >= pl.col("pd").quantile(0.8)


def fit(table: FeatureTable, model_type: str, seed: int = 0, rows: np.ndarray | None = None) -> ScoringModel:
    settings = Settings(seed=seed, filter={"mode": "never"}, model={"type": model_type})
    training = TrainingSet.build(table, settings.model.folds, seed)
    if rows is not None:
        training = replace(training, modelled=training.modelled.filter(pl.col("row").is_in(rows.tolist())))
    return fit_final(training, None, Recipe.of(settings), settings.model)


def planted() -> None:
    rows = []
    for name, make, clients in (
        ("Known causes", known_causes, 1_000),
        ("Known causes", known_causes, 5_000),
        ("Short loans", short_loans, 5_000),
    ):
        new = make(5_000, seed=100)
        tested, labels = build_features(*new[:2], FEATURES), new.applications[LABEL]
        tables = [build_features(*make(clients, seed)[:2], FEATURES) for seed in range(3)]
        for model_type in TYPES:
            scores = [fit(table, model_type).score_table(tested) for table in tables]
            given = pl.concat(each.filter(DECLINED)[code] for each in scores for code in CODES).drop_nulls()
            true = f"{given.is_in(CAUSES).mean():.1%}" if make is known_causes else ""
            aucs = np.mean([roc_auc_score(labels, each["pd"]) for each in scores]), roc_auc_score(labels, new.true_pd)
            rows.append([name, clients, model_type, true, *(f"{auc:.3f}" for auc in aucs)])
    print_table(["Synthetic", "Clients", "Model", "Reasons that name a true cause", "AUC", "AUC of the true PDs"], rows)


def survival(table: FeatureTable, model_type: str) -> list[str]:
    quoted = pl.col("reason_1").str.replace(r" \(points lost.*", "")
    first, *others = (fit(table, model_type, seed).score_table(table).with_columns(quoted) for seed in range(4))
    declined = first.select(DECLINED.fill_null(False)).to_series()
    return [
        f"{np.mean([first[name].eq_missing(other[name]).filter(declined).mean() for other in others]):.0%}"
        for name in ("reason_code_1", "reason_1")
    ]


def ours(table: FeatureTable, folds: list, model_type: str) -> tuple[float, float]:
    found, labels = [], table.rows[LABEL].to_numpy()
    for train, test in folds:
        start = time.process_time()
        model = fit(table, model_type, rows=train)
        seconds = time.process_time() - start
        found.append((roc_auc_score(labels[test], model.assess(table, test, explain=False)[0][test]), seconds))
    return tuple(np.mean(found, axis=0))


def optbinning(table: FeatureTable, folds: list) -> dict[str, list[float]]:
    labels = table.rows[LABEL].to_numpy()
    with tempfile.TemporaryDirectory() as scratch:
        for number, (train, test) in enumerate(folds):
            plan = InputPlan.learn(table, train, FEATURES, Settings().model.max_categories)
            inputs = {
                name: plan.matrix(table, rows).T.astype(float) for name, rows in (("train", train), ("test", test))
            }
            np.savez(Path(scratch, str(number)), **inputs, labels=labels[train], test_labels=labels[test])
        return json.loads(run(PEER_PYTHON, PEERS / "optbinning_scorecard.py", scratch).output.splitlines()[-1])


def real(data: Path, *, peer: bool) -> None:
    rows = []
    for case in CASES[:2]:
        ledger, applications = read(case, data)
        table = build_features(ledger, applications, FEATURES)
        place = np.searchsorted(table.rows["application"], applications["application"])
        folds = [[np.sort(place[part]) for part in fold] for fold in case.folds.split(place, applications[LABEL])]
        for model_type in TYPES:
            stable = survival(table, model_type)
            auc, seconds = ours(table, folds, model_type)
            rows.append([case.name, model_type, f"{auc:.4f}", f"{seconds:.2f}", *stable])
        for name, (auc, seconds) in optbinning(table, folds).items() if peer else ():
            rows.append([case.name, f"OptBinning, {name.replace('_', ' ')}", f"{auc:.4f}", f"{seconds:.2f}", "", ""])
    stable = ["First reason's code survives another seed", "So does its figure"]
    print_table(["Portfolio", "Model", "Mean test AUC", "CPU seconds a fit", *stable], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", help="the folder that holds berka/ and taiwan/")
    parser.add_argument("--no-peer", action="store_true", help="leave OptBinning out")
    arguments = parser.parse_args()
    planted()
    if arguments.data:
        real(arguments.data, peer=not arguments.no_peer)


if __name__ == "__main__":
    main()
