"""Peak memory of `txscore inspect` on one client's awkward files, all synthetic."""

import os
import random
import subprocess
import sys
import tempfile
from datetime import date, timedelta
from pathlib import Path

import xlsxwriter

from benchmarks import measure

TXSCORE = Path(sys.executable).with_name("txscore")
HEADER = "date,description,amount,balance"


def day(number):
    return date(2024, 1, 1) + timedelta(number)


def account(days, opening=1_000_000):
    """Each day's two rows."""
    draw, balance = random.Random(opening), opening
    for number in range(days):
        lines = []
        for text in ("CORNER PANTRY STORE 12", "BEAN CART"):
            cents = 180_000 if number % 30 == 0 and not lines else -draw.randrange(100, 6_000)
            balance += cents
            lines.append(f"{day(number)},{text},{cents / 100},{balance / 100}")
        yield lines


def write(folder, number, lines, header=HEADER):
    (folder / f"statement ({number}).csv").write_text("\n".join([header, *lines]))


def daily_exports(folder):
    days = list(account(365 + 90))
    for first in range(365):
        write(folder, first, [line for lines in days[first : first + 90] for line in lines])


def copies(folder):
    lines = [line for lines in account(365) for line in lines]
    for number in range(300):
        write(folder, number, lines)


def repeating_balances(folder):
    write(folder, 0, [f"{day(5)},TRANSFER,{-5 if n % 2 else 5},{100 if n % 2 else 105}" for n in range(10_000)])
    write(folder, 1, [line for lines in account(30) for line in lines])


def equal_accounts(folder):
    lines = [f"{day(n)},FEE,-5,{500 - 5 * n},{100_000 + number}" for number in range(2_000) for n in range(3)]
    write(folder, 0, lines, f"{HEADER},account")


def equal_accounts_in_files(folder):
    for number in range(2_000):
        lines = [f"{day(n)},FEE,-5,{500 - 5 * n},{100_000 + number}" for n in range(3)]
        write(folder, number, lines, f"{HEADER},account")


def far_cell(folder):
    with xlsxwriter.Workbook(folder / "statement.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["date", "amount"])
        sheet.write_row(1, 0, ["2024-01-31", -5])
        sheet.write(1_000_000, 45, "x")


CASES = {
    "One statement": lambda folder: write(folder, 0, [line for lines in account(90) for line in lines]),
    "A year of 90-day exports, fetched daily": daily_exports,
    "300 copies of a year's export": copies,
    "10,000 rows on one day with repeating balances, and a second account": repeating_balances,
    "2,000 accounts with equal balances, in one file": equal_accounts,
    "The same, in a file each": equal_accounts_in_files,
    "A workbook with one far cell": far_cell,
}


def inspected(make):
    with tempfile.TemporaryDirectory() as scratch:
        (folder := Path(scratch, "7")).mkdir()
        make(folder)
        size = sum(path.stat().st_size for path in folder.iterdir())
        command = [TXSCORE, "inspect", folder, "--out", Path(scratch, "ledger.parquet")]
        environment = measure.environment({"TXSCORE_HOME": str(Path(scratch, "home"))})
        process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    outcome = {0: "read", 1: "unreconciled", 2: "refused"}.get(process.returncode, "failed")
    peak = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return [size / 1e6, outcome, round(peak), usage.ru_utime + usage.ru_stime]


if __name__ == "__main__":
    header = ["One client's files", "MB", "outcome", "peak MB", "CPU s"]
    measure.print_table(header, [[name, *inspected(make)] for name, make in CASES.items()])
