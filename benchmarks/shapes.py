"""Every command that reads transactions, cold and warm, on synthetic portfolios of awkward shapes."""

import argparse
import shutil

import polars as pl

from benchmarks import measure
from benchmarks.command_line import command_line, served, training
from benchmarks.inputs import DATA
from txscore_core.synthetic import SyntheticPortfolio

ROW = pl.int_range(pl.len())


def many_categories(ledger):
    return ledger.with_columns(category=pl.format("{} {}", "category", ROW.hash() % 77))


def ten_years(ledger):
    return pl.concat(ledger.with_columns(pl.col("date") - pl.duration(days=365 * years)) for years in range(10))


def one_giant(ledger):
    giant = SyntheticPortfolio(10, 100_000, seed=3).frames()[0].with_columns(client_id=pl.lit("1"))
    return pl.concat([ledger, giant.with_columns(pl.col("date") - pl.duration(days=730))])


def write_clean(rows, path):
    rows.drop("mcc", "balance").write_csv(path)


def write_messy(rows, path):
    """A titled, semicolon-separated Windows export, newest first, with decimal commas and a total."""
    table = rows.reverse().select(**{"Booking date": "date", "Amount": "amount", "Category": "category"})
    body = table.write_csv(separator=";", decimal_comma=True, date_format="%d.%m.%Y", line_terminator="\r\n")
    total = f"Total;{rows['amount'].sum():.2f};".replace(".", ",")
    path.write_bytes(f"Kontoauszug für {path.stem}\r\n\r\n{body}{total}\r\n".encode("cp1252"))


# Name -> clients, rows per client, a change to the ledger, and how each client's file is written.
SHAPES = {
    "150 clients": (150, 300, None, write_clean),
    "2,000 categories": (1_000, 600, many_categories, write_clean),
    "ten years of history": (500, 200, ten_years, write_clean),
    "one client of a million rows": (1_000, 100, one_giant, write_clean),
    "messy files": (1_000, 600, None, write_messy),
}


def shaped_folder(name):
    clients, rows, change, write = SHAPES[name]
    folder = DATA / f"shape {name}"
    if not (folder / "targets.csv").exists():
        shutil.rmtree(folder, ignore_errors=True)
        (folder / "transactions").mkdir(parents=True)
        ledger, applications = SyntheticPortfolio(clients, rows, seed=2).frames()
        for (client,), own in (change(ledger) if change else ledger).group_by("client_id"):
            write(own, folder / "transactions" / f"{client}.csv")
        applications.drop("application").write_csv(folder / "targets.csv")
    return folder


def time_commands(txscore, name):
    folder = shaped_folder(name)
    files, train = folder / "transactions", training(folder)
    runs = [txscore.cold(*train), txscore.warm(*train)]
    model = "--model", txscore.out
    runs += [run("score", files, *model, suffix=".csv") for run in (txscore.cold, txscore.warm)]
    runs.append(txscore.cold("inspect", files, suffix=".parquet"))
    runs.append(txscore.cold("score", files / "2.csv", *model, suffix=".csv"))
    runs.append(txscore.cold("monitor", files, *model, "--applications", folder / "targets.csv"))
    return [name, *(run.seconds for run in runs), max(run.peak_gb for run in runs)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(SHAPES), metavar="SHAPE")
    names = parser.parse_args().names
    with command_line() as txscore, served():
        rows = [time_commands(txscore, name) for name in names]
    header = ["train", "again", "score", "again", "inspect", "score one", "monitor", "peak GB"]
    measure.print_table(["Seconds, with `serve` running", *header], rows)


if __name__ == "__main__":
    main()
