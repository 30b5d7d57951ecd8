"""A random ledger, written in a random mix of forms, reads back as it was."""

import csv
import io
import random
from datetime import date, timedelta

import polars as pl
import pytest

from tests.ingest.helpers import MAIN_COLUMNS, rows_of, stored, write, write_workbook
from txscore_core.schema import LEDGER

NAMES = {
    "client_id": ["client_id", "Customer ID", "CaseId"],
    "date": ["date", "Transaction Date", "BOOKING DATE"],
    "amount": ["amount", " Sum"],
    "mcc": ["mcc", "MCC code"],
}
DATE_FORMS = ["%Y-%m-%d", "%Y-%m-%dT23:10:00-05:00", "%Y%m%d", "%d.%m.%y", "%d/%m/%Y", "%m/%d/%Y", "%d %b %Y"]
MARKS = [("", "."), (",", "."), (".", ","), (" ", ","), ("'", ".")]
NEGATIVES = ["-{}", "({})", "{}-", "\u2212{}", "-€{}"]


def draw_rows(rng, client):
    # The 25th shows the day order, and the cents show the decimal mark.
    days = [
        date(2024, 1, 25),
        *(date(2023, 1, 1) + timedelta(rng.randrange(700)) for _ in range(rng.randrange(9))),
    ]
    return [
        {
            "client_id": client,
            "date": day,
            "amount": rng.choice([-1, -1, 1]) * rng.randrange(1, 10 ** rng.randrange(2, 9)) / 100,
            "category": rng.choice(["rent", "bars; cafés", 'the "a", b|c', None]),
            "mcc": rng.choice(["0742", "5411", None]),
            "balance": rng.choice([rng.randrange(-(10**6), 10**6) / 100, None]),
        }
        for day in days
    ]


def as_exported(rng, rows, typed):
    (group, point), negative, date_form = rng.choice(MARKS), rng.choice(NEGATIVES), rng.choice(DATE_FORMS)
    style = rng.choice(["signed", "flag", "two columns"])

    def money(value):
        if typed or value is None:
            return value
        digits = f"{abs(value):,.2f}".translate({ord(","): group, ord("."): point})
        return negative.format(digits) if value < 0 else digits

    for row in rows:
        amount = row["amount"]
        yield {
            "client_id": row["client_id"],
            "date": row["date"] if typed else row["date"].strftime(date_form),
            "category": row["category"] and rng.choice([str.title, str.upper, " {} ".format])(row["category"]),
            "mcc": row["mcc"] and (int(row["mcc"]) if typed else row["mcc"].lstrip("0")),
            "balance": money(row["balance"]),
        } | {
            "signed": {"amount": money(amount)},
            "flag": {"amount": money(abs(amount)), "D/C": "D" if amount < 0 else "C"},
            "two columns": {"Debit": money(-amount if amount < 0 else None), "Credit": money(max(amount, 0))},
        }[style]


def write_export(rng, folder, client, rows):
    suffix = rng.choice([".csv", ".csv", ".csv", ".xls", ".xlsx", ".parquet"])
    records = list(as_exported(rng, rows, typed=suffix != ".csv" and rng.random() < 0.7))
    columns = [
        name for name in rng.sample(list(records[0]), len(records[0])) if name != "client_id" or rng.random() < 0.5
    ]
    header = [rng.choice(NAMES.get(name, [name])) for name in columns]
    body, path = (
        [[record[name] for name in columns] for record in records],
        folder / f"transactions_{client}{suffix}",
    )
    if suffix == ".parquet":
        folder.mkdir(exist_ok=True)
        return pl.DataFrame(body, header, orient="row", strict=False).write_parquet(path)
    for extra in rng.sample([[], header], rng.randrange(3)):
        body.insert(rng.randrange(len(body) + 1), extra)
    table = [*rng.choice([[], [["Statement", client], []]]), header, *body]
    if suffix != ".csv":
        return write_workbook(path, table, system_1904=rng.random() < 0.3)
    quoting, line_end = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]), rng.choice(["\n", "\r\n", "\r"])
    writer = csv.writer(text := io.StringIO(), delimiter=rng.choice(",;\t|"), quoting=quoting, lineterminator=line_end)
    writer.writerows(table)
    return write(path, text.getvalue(), rng.choice(["utf-8", "utf-8-sig", "utf-16"]))


@pytest.mark.parametrize("seed", range(20))
def test_round_trip(tmp_path, seed):
    rng, ledger = random.Random(seed), []
    for client in ["007", "7", "A-1", "é9"]:
        rows = draw_rows(rng, client)
        ledger += rows
        for copy in range(rng.choice([1, 1, 2])):
            write_export(rng, tmp_path / f"export [{copy}]", client, rng.sample(rows, len(rows)))
    found = stored(tmp_path)
    found.check(False)
    assert rows_of(found).rows() == pl.DataFrame(ledger, LEDGER).select(MAIN_COLUMNS).sort(pl.all()).rows()
    assert found.summary.rows_read == len(ledger) + sum(found.summary.set_aside.values())
