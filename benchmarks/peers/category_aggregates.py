"""Windowed sums, counts and recency per client and category, in pandas or in featuretools.

Usage: category_aggregates.py pandas|featuretools FOLDER REPEATS. Prints the best time, and writes the result.
"""

import sys
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

WINDOWS = (30, 90, 180)


def before_as_of(ledger, applications):
    """Each text column is hashed once, and all later work is on integers."""
    client, clients = pd.factorize(ledger["client_id"])
    category, categories = pd.factorize(ledger["category"])
    as_of = applications.set_index("client_id")["as_of"].reindex(clients).to_numpy()
    age = (as_of[client] - ledger["date"].to_numpy()) // np.timedelta64(1, "D")
    rows = pd.DataFrame({"cell": client * len(categories) + category, "age": age, "amount": ledger["amount"]})
    return rows[age > 0], clients, categories


def with_pandas(rows):
    windows = {f"net_{days}d": rows["amount"].where(rows["age"] <= days, 0) for days in WINDOWS}
    groups = rows.assign(**windows).groupby("cell", sort=False)
    sums = groups[[*windows, "amount"]].sum().rename(columns={"amount": "net"})
    return sums.assign(count=groups.size(), recency=groups["age"].min())


def with_featuretools(rows):
    """Its quickest form: one cutoff for everyone, and a table of cells in place of a `where` per category."""
    import featuretools as ft

    cutoff = pd.Timestamp("2100-01-01")
    rows = rows.assign(time=cutoff - pd.to_timedelta(rows["age"], unit="D"), id=np.arange(len(rows)))
    entities = ft.EntitySet().add_dataframe(rows, "rows", index="id", time_index="time")
    entities.normalize_dataframe("rows", "cells", "cell", make_time_index=False)
    amount, age, row = (ft.Feature(entities["rows"].ww[name]) for name in ("amount", "age", "id"))
    net, count, recency = (
        ft.Feature(base, parent_dataframe_name="cells", primitive=primitive)
        for base, primitive in (
            (amount, ft.primitives.Sum),
            (row, ft.primitives.Count),
            (age, ft.primitives.Min),
        )
    )
    result = ft.calculate_feature_matrix([net, count, recency], entities, cutoff_time=cutoff)
    result = pd.DataFrame(result.to_numpy(float), result.index, ["net", "count", "recency"])
    for days in WINDOWS:
        window = ft.calculate_feature_matrix([net], entities, cutoff_time=cutoff, training_window=f"{days + 1} days")
        result[f"net_{days}d"] = window.iloc[:, 0]
    return result


def main(tool, folder, repeats):
    warnings.simplefilter("ignore")
    if tool == "featuretools":
        import featuretools  # noqa: F401 (not timed)
    ledger, applications = (pd.read_parquet(folder / f"{name}.parquet") for name in ("ledger", "applications"))
    ledger["date"], applications["as_of"] = (
        pd.to_datetime(ledger["date"]),
        pd.to_datetime(applications["as_of"]),
    )
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        rows, clients, categories = before_as_of(ledger, applications)
        result = {"pandas": with_pandas, "featuretools": with_featuretools}[tool](rows)
        times.append(time.perf_counter() - started)
    client, category = np.divmod(result.index.to_numpy(), len(categories))
    result.assign(client_id=clients[client], name=categories[category]).to_parquet(
        folder / "result.parquet", index=False
    )
    print(min(times))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), int(sys.argv[3]))
