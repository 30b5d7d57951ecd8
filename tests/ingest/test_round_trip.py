"""A random ledger, written in a random mix of forms, reads back as it was."""

import csv
import io
import random
from datetime import date, timedelta

import polars as pl
import pytest

from tests.ingest.helpers import MAIN_COLUMNS, rows_of, stored, write, write_workbook
from txscore_core.ingest import read_ledger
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


def draw_statement(rng):
    """Date, text, cents, the fee within them, and the balance. The days and the fees vary, as real ones do."""
    day, balance, rows = date(2024, 1, 13), rng.randrange(10**6), []
    for number in range(rng.randrange(12, 30)):
        fee = rng.randrange(1, 500) if number % 5 == 2 else 0
        cents = (rng.randrange(10**5, 10**6) if number % 7 == 3 else -rng.randrange(1, 10**5)) - fee
        balance += cents
        rows.append((day, rng.choice(["MAPLE HOUSE", "Café; bar", 'KITE "A", B']), cents, fee, balance))
        day += timedelta(rng.randrange(4))
    return rows


@pytest.mark.parametrize("seed", range(30))
def test_round_trip_with_fees_and_without_names(tmp_path, seed):
    rng = random.Random(seed)
    rows, (group, point), date_form = draw_statement(rng), rng.choice(MARKS), rng.choice(DATE_FORMS)
    style, fee_sign = rng.choice(["signed", "flag", "two columns"]), rng.choice([0, 1, -1])
    suffix, flags = rng.choice([".csv", ".csv", ".xls", ".xlsx"]), rng.choice(["DC", "SH", ["Af", "Bij"]])

    def money(cents):
        return f"{cents / 100:,.2f}".translate({ord(","): group, ord("."): point}) if suffix == ".csv" else cents / 100

    def columns(day, text, cents, fee, balance):
        gross = cents + fee * abs(fee_sign)
        amount = {
            "signed": [money(gross)],
            "flag": [money(abs(gross)), flags[gross > 0]],
            "two columns": [money(-gross), None] if gross < 0 else [None, money(gross)],
        }[style]
        day = day.strftime(date_form) if suffix == ".csv" else day
        return [[day], [text], amount, [money(fee * fee_sign)] if fee_sign else [], [money(balance)]]

    order = rng.sample(range(5), 5)
    table = [[cell for at in order for cell in columns(*row)[at]] for row in rows[:: rng.choice([1, -1])]]
    table[:0] = rng.choice([[], [[f"Colonna {letter}" for letter in "abcdefg"[: len(table[0])]]]])
    if suffix == ".csv":
        csv.writer(text := io.StringIO(), delimiter=rng.choice(",;\t|")).writerows(table)
        write(tmp_path / "1.csv", text.getvalue())
    else:
        write_workbook(tmp_path / f"1{suffix}", table)
    found = read_ledger(tmp_path)["date", "description", "amount", "balance"]
    assert sorted(found.rows()) == sorted((day, text, cents / 100, left / 100) for day, text, cents, _, left in rows)
