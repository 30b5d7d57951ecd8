"""Each command and Python entry point, on synthetic portfolios with bank-style text and balances."""

import argparse
import sys

import polars as pl

from benchmarks import measure
from benchmarks.command_line import command_line, training
from benchmarks.inputs import DATA
from txscore_core.synthetic import SyntheticPortfolio

# A program's first call, with its imports.
FROM_PYTHON = """
import sys, time
from txscore_core.ingest import read_applications, read_ledger
from txscore_core.models import fit_model

def timed(name, work, *arguments):
    started, result = time.perf_counter(), work(*arguments)
    print(name, time.perf_counter() - started)
    return result

ledger = timed("read_ledger", read_ledger, sys.argv[1] + "/transactions")
targets = read_applications(sys.argv[1] + "/targets.csv", labelled=True)
timed("ScoringModel.score", timed("fit_model", fit_model, ledger, targets).score, ledger, targets)
"""


def bank_exports(ledger, folder):
    """A file per client, as a German bank writes it: newest first, with semicolons and decimal commas."""
    columns = {"Buchungstag": "date", "Verwendungszweck": "description", "Betrag": "amount", "Saldo": "balance"}
    for (client,), rows in ledger.reverse().group_by("client_id"):
        table = rows.select(**columns)
        table.write_csv(
            folder / f"{client}.csv", separator=";", decimal_comma=True, float_precision=2, date_format="%d.%m.%Y"
        )


def warehouse_extract(ledger, folder):
    """One table in no order."""
    rows = ledger.select("client_id", "date", "description", "amount", "balance")
    rows.sample(fraction=1, shuffle=True, seed=0).write_parquet(folder / "extract.parquet")


STUDIES = ("autoencoder", "classifiers")  # They take minutes on a large portfolio, so only the first one gets them.
# Name -> clients, rows per client, and how they are written.
PORTFOLIOS = {
    "500 exports": (500, 200, bank_exports),
    "10,000 exports": (10_000, 200, bank_exports),
    "An extract of 10,000": (10_000, 200, warehouse_extract),
}


def written(name, seed):
    """Each seed's clients have ids of their own."""
    clients, rows, write = PORTFOLIOS[name]
    folder = DATA / f"text {name} {seed}"
    if not (folder / "targets.csv").exists():
        portfolio = SyntheticPortfolio(clients, rows, "description", seed)
        portfolio.write(folder / "generated", "parquet", per_client=False)
        (folder / "transactions").mkdir(exist_ok=True)
        own_ids = f"{seed}x" + pl.col("client_id")
        ledger, targets = (each.with_columns(client_id=own_ids) for each in portfolio.frames())
        balance = (3_000 + pl.col("amount").cum_sum().over("client_id")).round(2)
        write(ledger.with_columns(balance=balance), folder / "transactions")
        targets.select("client_id", "as_of", "default").write_csv(folder / "targets.csv")
    return folder


def seconds(txscore, folder, new, studies):
    """With an empty store each time. The models learn from `folder`, and are applied to `new`."""
    files, targets, found = folder / "transactions", ("--targets", folder / "targets.csv"), {}

    def timed(name, *arguments, suffix=""):
        found[f"`{name}`"] = txscore.cold(*arguments, suffix=suffix).seconds
        return txscore.out

    timed("inspect --out", "inspect", files, suffix=".parquet")
    timed("label", "label", folder / "generated" / "loan_book.parquet", suffix=".csv")
    model = "--model", timed("train", *training(folder))
    card = "--model", timed("train --model-type scorecard", *training(folder), "--model-type", "scorecard")
    applied = new / "transactions", "--applications", new / "targets.csv"
    timed("score", "score", *applied, *model, suffix=".csv")
    timed("explain", "explain", *applied, *model, "--client", "8x1", suffix=".html")
    timed("features", "features", *applied, suffix=".parquet")
    timed("monitor", "monitor", *applied, *model)
    timed("compare", "compare", new / "transactions", "--targets", new / "targets.csv", *model, *card)
    for study in studies:
        timed(f"study {study}", "study", study, files, *targets)
    lines = measure.run(sys.executable, "-c", FROM_PYTHON, folder).output.splitlines()
    return found | {f"`{name}` in Python": float(took) for name, took in map(str.split, lines)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(PORTFOLIOS), metavar="PORTFOLIO")
    names = parser.parse_args().names
    with command_line() as txscore:
        found = [seconds(txscore, written(name, 7), written(name, 8), STUDIES * (name == names[0])) for name in names]
    measure.print_table(["Seconds", *names], [[work, *(each.get(work, "") for each in found)] for work in found[0]])


if __name__ == "__main__":
    main()
