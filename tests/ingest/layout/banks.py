"""Writes one invented account, or card, in each of the layouts of banks.txt."""

import re
from datetime import date, timedelta
from itertools import accumulate
from pathlib import Path

from tests.ingest.helpers import write, write_workbook

# Day, text, cents with any fee, and the fee. The texts say nothing of income or spending.
ACCOUNT = [
    (3, "ORBIT TOOLS", 215_000, 0),
    (4, "MAPLE HOUSE", -187_500, 0),
    (4, "CORNER PANTRY", -4_218, 0),
    (14, "VOLT", -119_640, 250),
    (19, "KITE SHOES", 2_550, 0),
    (27, "BEAN CART", -475, 0),
    (27, "TRAM FARE", -280, 0),
    (34, "ORBIT TOOLS", 215_075, 1_210),
    (38, "FERN FLORIST", -6_011, 0),
    (46, "PUMP 9", -5_702, 199),
    (52, "CORNER PANTRY", -3_833, 0),
]
REPAYMENT = "PAYMENT - THANK YOU"
CARD = [(day, text, cents, 0) for day, text, cents, _ in ACCOUNT if cents < 0]
CARD.insert(5, (29, REPAYMENT, 60_000, 0))
OPENING = 31_000
BLOCKS = re.findall(r"(?ms)^== (.*?)\n(.*?)(?=^==|\Z)", Path(__file__).with_name("banks.txt").read_text("utf-8"))
BANKS = {heading.split()[0]: ([part.strip() for part in heading.split("|")[1:]], body) for heading, body in BLOCKS}


class Money:
    """The format may ask for a minus, a plus, a currency sign, and 0 in place of a blank."""

    def __init__(self, cents, sample):
        self.cents, self.sample = cents, sample

    def __format__(self, wishes):
        if self.cents is None and "0" not in wishes:
            return ""
        cents, (group, point) = self.cents or 0, re.fullmatch(r"1(.?)234(.?)(?:56)?", self.sample).groups()
        digits = f"{abs(cents) / 100:,.2f}" if point else f"{abs(cents):,}"
        sign = "-" if cents < 0 or (cents and "-" in wishes) else "+" * ("+" in wishes)
        return sign + wishes.strip("-+0") + digits.translate({ord(","): group, ord("."): point})


class Flag:
    def __init__(self, is_credit):
        self.is_credit = is_credit

    def __format__(self, words):
        return words.split("/")[self.is_credit]


def day_of(number):
    return date(2025, 2, 28) + timedelta(number)


def write_statement(folder, bank, keep=lambda text: True):
    """The file, and each row's date, amount and balance. Rows that fail `keep` are deleted after the sums are done."""
    (date_form, sample, options), body = BANKS[bank]
    rows, opening = (CARD, -OPENING) if "card" in options else (ACCOUNT, OPENING)
    balances = list(accumulate((cents for _, _, cents, _ in rows), initial=opening))
    days = [day for day, *_ in rows]

    def fields(at):
        day, text, cents, fee = rows[at]
        gross, balance = cents + fee, balances[at + 1]
        money = {"amount": cents, "reversed": -cents, "size": abs(cents), "foreign": cents * 7 // 5}
        money |= {"debit": -cents if cents < 0 else None, "credit": cents if cents > 0 else None}
        money |= {"gross": gross, "fee": fee or None}
        money |= {"gross_debit": -gross if gross < 0 else None, "gross_credit": gross if gross > 0 else None}
        money |= {"balance": balance, "debt": -balance, "balance_size": abs(balance), "before": balances[at]}
        money |= {"day_end": None if day in days[at + 1 :] else balance, "opening": opening, "closing": balances[-1]}
        money |= {name: sum(max(sign * row[2], 0) for row in rows) for name, sign in [("credits", 1), ("debits", -1)]}
        dates = {"date": day, "later": day + 1, "first_date": 1, "last_date": 61}
        written = {name: day_of(number).strftime(date_form) for name, number in dates.items()}
        return {name: Money(cents, sample) for name, cents in money.items()} | {
            **written,
            "date_once": "" if day in days[:at] else written["date"],
            "text": text,
            "text_pt": text.replace(REPAYMENT, "Pagamento recebido"),
            "n": at + 1,
            "flag": Flag(cents > 0),
            "balance_flag": Flag(balance >= 0),
        }

    kept = [at for at, row in enumerate(rows) if keep(row[1])]
    top, template, bottom = re.fullmatch(r"(?ms)(.*?)((?:^> [^\n]*\n)+)(.*)", body).groups()
    lines = [re.sub(r"(?m)^> ", "", template).format(**fields(at)) for at in kept[:: -1 if "newest" in options else 1]]
    text = "".join([top.format(**fields(0)), *lines, bottom.format(**fields(0))])
    unit = 1 if "whole" in options else 100
    expected = [(day_of(days[at]), rows[at][2] / unit, balances[at + 1] / unit) for at in kept]
    if "xlsx" not in options:
        return write(folder / "1.csv", text), expected
    cells = [[_typed(cell) for cell in line.split("|")] for line in text.splitlines()]
    return write_workbook(folder / "1.xlsx", cells), expected


def _typed(cell):
    return float(cell) if re.fullmatch(r"-?\d+(\.\d+)?", cell) else cell or None
