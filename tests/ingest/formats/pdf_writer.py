"""Prints an account as a PDF statement, in the many ways that banks do."""

import io
import re
import textwrap
from dataclasses import dataclass, fields

from reportlab.pdfgen.canvas import Canvas

# Date, text, out, in, amount, balance, opening, closing, carried, brought, total, account, until.
WORDS = {
    "en": "Date|Description|Paid out|Paid in|Amount|Balance|Opening balance|Closing balance|Balance carried forward|"
    "Balance brought forward|Total|Account number|to",
    "de": "Buchung|Vorgang|Soll|Haben|Betrag|Saldo|Alter Kontostand|Neuer Kontostand|"
    "Übertrag|Übertrag|Summe|Kontonummer|bis",
    "fr": "Date|Libellé|Débit|Crédit|Montant|Solde|Ancien solde|Nouveau solde|À reporter|Report|Total des opérations|"
    "Compte n°|au",
}
CHOICES = {
    "language": [*WORDS],
    "dates": ["%d/%m/%Y", "%m/%d/%y", "%d %b", "%b %d", "%d.%m.", "%d.%m", "%Y-%m-%d", "%d-%b-%Y", "%m/%d", "%d %b %y"],
    "number": ["1,234.56", "1.234,56", "1 234,56", "£1,234.56", "1.234,56 €", "1'234.56"],
    "amounts": ["out, in", "in, out", "-1", "1-", "+1", "1 CR", "(1)", "unsigned", "sections"],
    "balances": ["each row", "each day", "none"],
    "ends": ["summary", "box", "table"],
    "anchor": ["top", "bottom", "middle"],
    "align": ["right", "right", "left", "centre"],
    "font": ["Helvetica", "Times-Roman", "Courier"],
    "watermark": [None, "slanted", "level"],
    **{name: [False, True] for name in ["date_once", "newest_first", "carries", "value_date", "shifts", "rotated"]},
}


@dataclass(frozen=True)
class Style:
    language: str = "en"
    dates: str = "%d/%m/%Y"
    number: str = "1,234.56"
    amounts: str = "out, in"
    balances: str = "each row"
    ends: str = "summary"
    anchor: str = "top"
    align: str = "right"
    font: str = "Helvetica"
    watermark: str | None = None
    date_once: bool = False
    newest_first: bool = False
    carries: bool = False
    value_date: bool = False
    shifts: bool = False
    rotated: bool = False


def random_style(random):
    style = {field.name: random.choice(CHOICES[field.name]) for field in fields(Style)}
    if style["amounts"] == "sections":
        style |= {"balances": "none", "ends": "summary", "newest_first": False, "carries": False, "date_once": False}
    if style["amounts"] == "unsigned":
        style["balances"] = "each row"
    if style["newest_first"]:
        style["carries"] = False
    return Style(**style)


class Printer:
    """`skip` are the numbers of rows, and `skip_page` that of a page, to leave out as a forger would."""

    def __init__(self, style, skip=(), skip_page=None):
        self.style, self.skip, self.skip_page = style, skip, skip_page
        self.words = WORDS[style.language].split("|")
        self.buffer, self.page, self.y = io.BytesIO(), 0, 0
        self.canvas = Canvas(self.buffer, pagesize=(700, 700), invariant=True)
        self.start_page()

    def start_page(self):
        if self.page not in (0, self.skip_page):
            self.canvas.showPage()
        self.page, self.y = self.page + 1, 670
        if self.page == self.skip_page:
            return
        if self.style.rotated:
            self.canvas.setPageRotation(90)
            self.canvas.transform(0, 1, -1, 0, 700, 0)
        if self.style.watermark:
            self.canvas.saveState()
            self.canvas.rotate(40 if self.style.watermark == "slanted" else 0)
            self.canvas.setFont("Helvetica", 70)
            self.canvas.drawString(100, 90 if self.style.watermark == "slanted" else 400, "COPY 10.00")
            self.canvas.restoreState()
        self.line((30, "Example Bank plc, 1 High Street. Call 0345 600 1234 at any time."), (560, f"Page {self.page}"))
        self.y -= 12

    def put(self, x, text, align="left", y=None):
        if self.page != self.skip_page:
            self.canvas.setFont(self.style.font, 8)
            draw = {"left": "drawString", "right": "drawRightString", "centre": "drawCentredString"}[align]
            getattr(self.canvas, draw)(x + 25 * (self.style.shifts and self.page % 2), y or self.y, text)

    def line(self, *cells, columns=()):
        for x, text in cells:
            self.put(x, text)
        for at, text in columns:
            self.put(430 + 80 * at + {"left": -50, "right": 0, "centre": -25}[self.style.align], text, self.style.align)
        self.y -= 13

    def number(self, cents):
        before, _, rest = self.style.number.partition("1")
        return before + f"{abs(cents) / 100:,.2f}".translate({44: rest[0], 46: rest[4]}) + rest[7:]

    def signed(self, cents):
        plain = self.number(cents)
        forms = {"1-": ("{}-", "{}+"), "+1": ("{}", "+{}"), "1 CR": ("{} DR", "{} CR"), "(1)": ("({})", "{}")}
        return forms.get(self.style.amounts, ("-{}", "{}"))[cents >= 0].format(plain)

    def balance(self, cents):
        if self.account.card:
            return self.number(cents) + (" CR" if cents > 0 else "")
        return f"-{self.number(cents)}" if self.style.amounts == "+1" and cents < 0 else self.signed(cents)

    def amount(self, cents):
        if self.style.amounts in ("out, in", "in, out"):
            return int((cents > 0) == (self.style.amounts == "out, in")), self.number(cents)
        if self.style.amounts in ("unsigned", "sections"):
            return 1, self.number(cents)
        return 1, self.signed(-cents if self.account.card and self.style.amounts in ("-1", "(1)") else cents)

    def header(self):
        day, text, out, into, amount, balance, *_ = self.words
        names = {"out, in": [(0, out), (1, into)], "in, out": [(0, into), (1, out)]}.get(
            self.style.amounts, [(1, amount)]
        )
        self.line((30, day), (150, text), columns=names + [(2, balance)] * (self.style.balances != "none"))

    def stated(self, label, cents):
        self.line((150, self.words[label]), columns=[(2, self.balance(cents))])

    def statement(self, account):
        self.account, style = account, self.style
        long_date = style.dates if "y" in style.dates.lower() else "%d %B %Y"
        self.line((30, f"{self.words[11]}: {account.number}"), (400, "Printed on 20 February 2026"))
        self.line((30, f"{account.first:{long_date}} {self.words[12]} {account.last:{long_date}}"))
        if style.ends == "summary":
            self.line(
                (30, self.words[6]), (200, self.balance(account.opening)), (330, "Limit"), (450, self.number(50_000))
            )
            self.line((30, self.words[7]), (200, self.balance(account.closing)))
        elif style.ends == "box":
            self.line((30, self.words[6]), (200, self.words[7]))
            self.line((30, self.balance(account.opening)), (200, self.balance(account.closing)))
        if account.card:
            self.line((30, "Minimum payment"), (200, self.number(2_500)))
        self.y -= 20
        rows = [(n, *row, balance) for n, (row, balance) in enumerate(zip(account.rows, account.balances, strict=True))]
        if style.amounts == "sections":
            for heading, sign in [("Deposits and additions", 1), ("Withdrawals", -1)]:
                self.line((30, heading))
                self.table([row for row in rows if row[2] * sign > 0])
            self.line((30, "Daily ending balance"))
            for pair in zip(rows[:4:2], rows[1:4:2], strict=False):
                cells = [text for row in pair for text in (f"{row[1]:{style.dates}}", self.balance(row[4]))]
                self.line(*zip((30, 120, 230, 320), cells, strict=True))
        else:
            self.table(rows[::-1] if style.newest_first else rows)
        self.y -= 25
        if self.y < 200:
            self.start_page()

    def table(self, rows):
        style, account = self.style, self.account
        ends = [(6, account.opening), (7, account.closing)][:: -1 if style.newest_first else 1]
        self.header()
        if style.ends == "table":
            self.stated(*ends[0])
        previous = None
        for number, day, cents, text, balance in rows:
            if self.y < 110:
                if style.carries:
                    self.stated(8, balance - cents)
                self.start_page()
                self.header()
                if style.carries:
                    self.stated(9, balance - cents)
            if number in self.skip:
                continue
            ends_day = number + 1 == len(account.rows) or account.rows[number + 1][0] != day
            shows = style.balances == "each row" or (style.balances == "each day" and ends_day)
            self.row(day if day != previous or not style.date_once else None, cents, text, balance if shows else None)
            previous = day
        if "," in style.amounts or style.amounts == "sections":
            sums = [sum(row[2] for row in rows if row[2] * sign > 0) for sign in (1, -1)]
            self.line((150, self.words[10]), columns=[self.amount(total) for total in sums if total])
        if style.ends == "table":
            self.stated(*ends[1])

    def row(self, day, cents, text, balance):
        lines, top, anchor = textwrap.wrap(text, 36), self.y, self.style.anchor
        for at, part in enumerate(lines):
            self.put(150, part, y=top - 10 * at)
        self.y = top - 10 * (len(lines) - 1) * {"top": 0, "middle": 0.5, "bottom": 1}[anchor]
        for x in [30, 90][: 1 + self.style.value_date] if day else []:
            self.put(x, f"{day:{self.style.dates}}", y=top if anchor == "bottom" else None)
        self.line(columns=[self.amount(cents), *([] if balance is None else [(2, self.balance(balance))])])
        self.y = top - 10 * len(lines) - 3


def pdf(accounts, style=None, **omissions):
    printer = Printer(style or Style(), **omissions)
    for account in accounts:
        printer.statement(account)
    printer.line((30, "Our terms changed on 16 September 2021. An unpaid item costs 12.50 from that day."))
    printer.canvas.save()
    return printer.buffer.getvalue()


def typed_pages(text):
    """The words of pages of text, as if they were printed in a typewriter's letters. "---" starts a page."""
    return [
        [
            (word[0], 6.0 * word.start(), 6.0 * word.end(), 12.0 * number, 10.0)
            for number, line in enumerate(page.splitlines())
            for word in re.finditer(r"\S+", line)
        ]
        for page in text.split("\n---\n")
    ]
