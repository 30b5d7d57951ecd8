"""Ingest beside a pandas loop, on synthetic files: cold, unchanged, and with 1% of the files changed.

Both sides are timed inside a fresh process, after their imports and one file. `--scale` adds time and
peak memory for large ledgers, and `--gigabytes` for one large CSV.
"""

import argparse
import json
import shutil
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import measure
from benchmarks.inputs import DATA, portfolio_folder
from txscore_core.ingest import pipeline, read_ledger
from txscore_core.keys import code_key
from txscore_core.runner import in_threads
from txscore_core.settings import InputSettings
from txscore_core.store import DiskStore
from txscore_core.synthetic import SyntheticPortfolio

CASES = [
    (1_123, 1_200, "xls"),
    (1_123, 1_200, "xlsx"),
    (1_123, 1_200, "csv"),
    (20_000, 50, "csv"),
    (50, 300, "xlsx"),
]


def seconds(work):
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def ingest(store, *arguments):
    with in_threads(store) as run:
        return pipeline.ingest(run, *arguments).result()


def time_small_files(folder):
    with tempfile.TemporaryDirectory() as scratch:
        files = sorted(shutil.copytree(folder, Path(scratch, "files")).iterdir())
        store, settings = DiskStore(Path(scratch, "store")), InputSettings()
        ingest(DiskStore(Path(scratch, "warm-up")), files[0], settings)
        memory, rows = seconds(lambda: read_ledger(files[0].parent).height)
        cold, _ = seconds(lambda: ingest(store, files[0].parent, settings))
        unchanged, _ = seconds(lambda: ingest(store, files[0].parent, settings))
        for number, path in enumerate(files[::100]):  # A new id makes a new file.
            path.rename(path.with_stem(f"transactions_new{number}"))
        changed, _ = seconds(lambda: ingest(store, files[0].parent, settings))
    return {"rows": rows, "memory": memory, "cold": cold, "unchanged": unchanged, "changed": changed}


def time_large(folder):
    code_key(pipeline.__name__)
    with tempfile.TemporaryDirectory() as scratch:
        cold, ledger = seconds(lambda: ingest(DiskStore(Path(scratch)), folder, InputSettings()))
        reading, rows = seconds(lambda: sum(shard.read().height for shard in ledger.shards))
    return {"rows": rows, "cold": cold, "reading": reading}


def in_fresh_process(work, folder):
    run = measure.run(sys.executable, "-m", "benchmarks.ingest", "--child", work.__name__, folder)
    return json.loads(run.output) | {"peak": run.peak_gb}


def beside_pandas(cases):
    table = []
    for clients, rows, file_format in cases:
        folder = portfolio_folder(clients, rows, file_format) / "transactions"
        ours = in_fresh_process(time_small_files, folder)
        peer = measure.run(measure.PEER_PYTHON, measure.PEERS / "pandas_ingest.py", folder)
        peer_rows, pandas = map(float, peer.output.split())
        assert peer_rows == ours["rows"], (peer_rows, ours)
        memory, cold = ours["memory"], ours["cold"]
        times = [
            pandas,
            memory,
            pandas / memory,
            cold,
            pandas / cold,
            ours["unchanged"],
            ours["changed"] / cold,
        ]
        table.append([f"{clients:,} .{file_format} of {rows:,} rows", *times])
    header = ["pandas s", "read_ledger s", "ratio", "stored s", "ratio", "unchanged s", "1% changed / cold"]
    measure.print_table(["Files", *header], table)


def one_csv(gigabytes):
    """Whole copies of a million-row portfolio, each under ids of its own, up to the size."""
    path = DATA / f"one-{gigabytes}-gb.csv"
    if not path.exists():
        DATA.mkdir(parents=True, exist_ok=True)
        ledger, _ = SyntheticPortfolio(10_000, 100, "mcc", seed=1).frames()
        draft, copy = path.with_suffix(".draft"), 0
        with draft.open("wb") as file:
            while file.tell() < gigabytes * 1e9:
                ledger.with_columns(ledger["client_id"] + f"-{copy}").write_csv(file, include_header=not copy)
                copy += 1
        draft.rename(path)
    return path


def at_scale(inputs):
    table = []
    for name, path in inputs.items():
        run = in_fresh_process(time_large, path)
        per_row = [1e9 * run[step] / run["rows"] for step in ("cold", "reading")]
        table.append([name, f"{run['rows']:,}", run["cold"], *per_row, run["peak"]])
    measure.print_table(["Input", "rows", "ingest s", "ingest ns/row", "shards ns/row", "peak GB"], table)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, nargs="*", default=range(len(CASES)), help="places in CASES")
    parser.add_argument("--scale", type=int, nargs="*", default=[1, 10], help="millions of rows")
    parser.add_argument("--gigabytes", type=float, nargs="*", default=[], help="sizes of one CSV")
    parser.add_argument("--child", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child:
        work = {work.__name__: work for work in (time_small_files, time_large)}[options.child[0]]
        print(json.dumps(work(options.child[1])))
        return
    if options.cases:
        beside_pandas([CASES[place] for place in options.cases])
    inputs = {
        f"{millions} CSV of a million rows": portfolio_folder(
            10_000 * millions, 100, "csv", kind="mcc", per_client=False
        )
        / "transactions"
        for millions in options.scale
    }
    at_scale(inputs | {f"one CSV of {size:g} GB": one_csv(size) for size in options.gigabytes})


if __name__ == "__main__":
    main()
