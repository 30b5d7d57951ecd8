"""What an expert would write in an hour: windowed sums in Polars and one LightGBM, with no checks, reasons or report.

Usage: expert_script.py train|score FOLDER MODEL OUT. `train` prints the mean test AUC of five folds, saves the model
and writes everyone's score.
"""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import lightgbm
import numpy as np
import polars as pl

RENAMED = {"CaseId": "client_id", "TransactionDate": "date", "Sum": "amount", "loan_date": "as_of"}
KINDS = {"Category": "kind", "mcc": "kind"}
WINDOWS = (30, 90, 180, 100_000)
BOOSTING = {
    "objective": "binary",
    "learning_rate": 0.05,
    "num_leaves": 8,
    "max_bin": 63,
    "feature_fraction": 0.3,
    "verbose": -1,
}
AMOUNT, DAYS = pl.col("amount"), pl.col("days")


def read(paths):
    if paths[0].suffix == ".csv":
        return pl.scan_csv(paths, try_parse_dates=True).rename(RENAMED | KINDS, strict=False)
    import fastexcel

    def sheet(path):
        return fastexcel.read_excel(path.read_bytes()).load_sheet(0, schema_sample_rows=None).to_polars()

    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        return pl.concat(pool.map(sheet, paths), how="vertical_relaxed").lazy().rename(RENAMED | KINDS, strict=False)


def features(folder):
    applications = read([*folder.glob("targets.*")]).select("client_id", "as_of", "default").collect()
    past = (
        read(sorted((folder / "transactions").iterdir()))
        .join(applications.lazy().drop("default"), on="client_id")
        .with_columns(days=(pl.col("as_of") - pl.col("date")).dt.total_days())
        .filter(DAYS > 0)
        .collect(engine="streaming")
    )
    series = [AMOUNT.clip(0).alias("received"), AMOUNT.clip(None, 0).alias("spent")]
    series += [pl.col("balance")] * ("balance" in past.columns)
    blocks = [
        past.lazy()
        .filter(days >= DAYS)
        .group_by("client_id")
        .agg(
            getattr(each, how)().name.suffix(f" {how} {days}")
            for each in series
            for how in ("sum", "mean", "std", "min", "max")
        )
        .collect()
        for days in WINDOWS
    ]
    sums = [(AMOUNT * (days >= DAYS)).sum().alias(f"net {days}") for days in WINDOWS]
    blocks.append(past.group_by("client_id", "kind").agg(pl.len(), DAYS.min(), *sums).pivot("kind", index="client_id"))
    for block in blocks:
        applications = applications.join(block, on="client_id", how="left")
    return applications.sort("client_id")


def fit(inputs, labels):
    rows = lightgbm.Dataset(inputs, labels, params=BOOSTING)
    stop = lightgbm.early_stopping(40, verbose=False)
    rounds = len(lightgbm.cv(BOOSTING, rows, 800, nfold=3, callbacks=[stop])["valid binary_logloss-mean"])
    return lightgbm.train(BOOSTING, rows, rounds)


def main(command, folder, saved, out):
    table = features(Path(folder))
    names, trees = (table.columns[3:], None) if command == "train" else json.loads(Path(saved).read_text())
    inputs = table.select(names).to_numpy().astype(np.float32)
    if trees:
        model = lightgbm.Booster(model_str=trees)
    else:
        from sklearn.metrics import roc_auc_score

        labels, folds = table["default"].to_numpy(), [np.arange(len(table)) % 5 == fold for fold in range(5)]
        print(
            np.mean(
                [roc_auc_score(labels[test], fit(inputs[~test], labels[~test]).predict(inputs[test])) for test in folds]
            )
        )
        model = fit(inputs, labels)
        Path(saved).write_text(json.dumps([names, model.model_to_string()]))
    table.select("client_id", pd=model.predict(inputs)).write_csv(out)


if __name__ == "__main__":
    main(*sys.argv[1:])
