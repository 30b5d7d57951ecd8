"""Time and peak memory of whole commands on large synthetic portfolios, of 100 rows per client."""

import argparse

import polars as pl

from benchmarks import measure
from benchmarks.command_line import command_line, training
from benchmarks.inputs import portfolio_folder

ROWS_PER_CLIENT = 100


def folder_of(clients):
    return portfolio_folder(clients, ROWS_PER_CLIENT, "csv", kind="mcc", per_client=False)


def line(command, clients, run):
    rows = clients * ROWS_PER_CLIENT
    return [command, f"{clients:,}", f"{rows:,}", run.seconds, 1e6 * run.seconds / rows, run.peak_gb]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--score", type=int, nargs="*", default=[1, 10], help="millions of rows; try 100")
    parser.add_argument("--train", type=int, nargs="*", default=[10_000], help="clients; try 700000")
    options = parser.parse_args()
    table = []
    with command_line() as txscore:
        models = []
        for clients in options.train:
            table.append(line("train", clients, txscore.cold(*training(folder_of(clients)))))
            models.append(txscore.out)
        for clients in (millions * 10**6 // ROWS_PER_CLIENT for millions in options.score):
            folder = folder_of(clients)
            inputs = folder / "transactions", "--applications", folder / "targets.csv", "--model", models[0]
            table.append(line("score", clients, txscore.cold("score", *inputs, suffix=".csv")))
            assert pl.scan_csv(txscore.out).select(pl.col("pd").count()).collect().item() == clients
    measure.print_table(["Command", "clients", "rows", "seconds", "µs per row", "peak GB"], table)


if __name__ == "__main__":
    main()
