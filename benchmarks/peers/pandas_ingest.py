"""The fastest plain pandas loop over a folder, with no checks. Prints its rows and seconds."""

import sys
import time
from pathlib import Path

import pandas as pd


def read(path):
    return pd.read_csv(path) if path.suffix == ".csv" else pd.read_excel(path, engine="calamine")


paths = sorted(Path(sys.argv[1]).iterdir())
read(paths[0])
started = time.perf_counter()
ledger = pd.concat(map(read, paths), ignore_index=True)
ledger["TransactionDate"] = pd.to_datetime(ledger["TransactionDate"], format="ISO8601")
print(len(ledger), time.perf_counter() - started)
