"""Writes the same accounts in each format that names its fields. Money is in cents."""

import json
import textwrap
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import accumulate
from xml.sax.saxutils import escape

SHOPS = ["TESCO STORES 3217", "M&S <FOOD> HALL", "CAFÉ MÜLLER", "TOTAL ENERGIES 12", "NEW BALANCE OUTLET", "UBER *TRIP"]
LONG_TEXT = "NORTHERN WATER AND POWER LTD DIRECT PAYMENT FOR SERVICES AT 14 MILL LANE REF 99120"


@dataclass(frozen=True)
class Account:
    number: str
    opening: int
    first: date
    last: date
    rows: list[tuple[date, int, str]]
    card: bool = False

    @property
    def balances(self):
        return [*accumulate((cents for _, cents, _ in self.rows), initial=self.opening)][1:]

    @property
    def closing(self):
        return self.opening + sum(cents for _, cents, _ in self.rows)


def random_account(random, rows=30, card=False, first=None, days=45):
    first = first or date(2023, 1, 13) + timedelta(31 * random.randrange(24))
    dates = sorted(first + timedelta(random.randrange(days)) for _ in range(rows))
    payments = [(-round(random.lognormvariate(8, 1.5)) - 1, random.choice([*SHOPS, LONG_TEXT])) for _ in dates]
    for at in random.sample(range(rows), max(1, rows // 6)):
        payments[at] = random.randrange(1_000, 20_000 if card else 300_000), "PAYMENT RECEIVED" if card else "ACME PAY"
    opening = -random.randrange(100_000, 300_000) if card else random.randrange(-50_000, 900_000)
    found = [(day, *payment) for day, payment in zip(dates, payments, strict=True)]
    return Account(str(random.randrange(10**9, 10**10)), opening, first, first + timedelta(days), found, card)


def money(cents):
    return f"{cents / 100:.2f}"


def csv(accounts):
    lines = [
        f"{account.number},{day},{money(cents)},{money(balance)},{text}\n"
        for account in accounts
        for (day, cents, text), balance in zip(account.rows, account.balances, strict=True)
    ]
    return "account number,date,amount,balance,description\n" + "".join(lines)


def ofx(accounts, xml=False):
    def leaves(**values):
        return "".join(f"<{tag}>{escape(value)}" + (f"</{tag}>" if xml else "\r\n") for tag, value in values.items())

    def transaction(day, cents, text):
        kind, posted = "DEBIT" if cents < 0 else "CREDIT", f"{day:%Y%m%d}230000.000[-5:EST]"
        fields = leaves(TRNTYPE=kind, DTPOSTED=posted, TRNAMT=money(cents), FITID="1", NAME=text[:32], MEMO=text)
        return f"<STMTTRN>{fields}</STMTTRN>"

    def statement(account):
        name, source = ("CCSTMTRS", "CCACCTFROM") if account.card else ("STMTRS", "BANKACCTFROM")
        first, last = f"{account.first:%Y%m%d}", f"{account.last:%Y%m%d}"
        return (
            f"<{name}>{leaves(CURDEF='EUR')}<{source}>{leaves(ACCTID=account.number)}</{source}><BANKTRANLIST>"
            f"{leaves(DTSTART=first, DTEND=last)}{''.join(transaction(*row) for row in account.rows)}</BANKTRANLIST>"
            f"<LEDGERBAL>{leaves(BALAMT=money(account.closing), DTASOF=last)}</LEDGERBAL>"
            f"<AVAILBAL>{leaves(BALAMT='7.00', DTASOF=last)}</AVAILBAL></{name}>"
        )

    head = '<?xml version="1.0"?>\n<?OFX OFXHEADER="200"?>\n' if xml else "OFXHEADER:100\r\nDATA:OFXSGML\r\n\r\n"
    return f"{head}<OFX><BANKMSGSRSV1>{''.join(map(statement, accounts))}</BANKMSGSRSV1></OFX>"


def camt(accounts, version=2):
    def amount(cents):
        return f'<Amt Ccy="EUR">{money(abs(cents))}</Amt><CdtDbtInd>{"DBIT" if cents < 0 else "CRDT"}</CdtDbtInd>'

    def balance(kind, cents, day):
        return f"<Bal><Tp><CdOrPrtry><Cd>{kind}</Cd></CdOrPrtry></Tp>{amount(cents)}<Dt><Dt>{day}</Dt></Dt></Bal>"

    def entry(day, cents, text, status="BOOK"):
        return (
            f"<Ntry>{amount(cents)}<Sts>{status if version < 8 else f'<Cd>{status}</Cd>'}</Sts>"
            f"<BookgDt><Dt>{day}</Dt></BookgDt><ValDt><Dt>{day + timedelta(2)}</Dt></ValDt><NtryDtls><TxDtls>"
            f"{amount(1)}<RmtInf><Ustrd>{escape(text)}</Ustrd></RmtInf></TxDtls></NtryDtls></Ntry>\n"
        )

    statements = [
        f"<Stmt><Acct><Id><Othr><Id>{one.number}</Id></Othr></Id></Acct>"
        f"{balance('PRCD', one.opening, one.first - timedelta(1))}{balance('CLBD', one.closing, one.last)}"
        f"{balance('CLAV', 7, one.last)}{''.join(entry(*row) for row in one.rows)}"
        f"{entry(one.last, -999, 'LATER', 'PDNG')}</Stmt>"
        for one in accounts
    ]
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        f'<Document xmlns="urn:iso:std:iso:20022:tech:xsd:camt.053.001.0{version}">'
        f"<BkToCstmrStmt>{''.join(statements)}</BkToCstmrStmt></Document>"
    )


def mt940(accounts):
    def amount(cents):
        return money(abs(cents)).replace(".", ",").rstrip("0")

    def balance(cents, day):
        return f"{'D' if cents < 0 else 'C'}{day:%y%m%d}EUR{amount(cents)}"

    lines = []
    for account in accounts:
        lines += [
            ":20:STARTUMS",
            f":25:{account.number}",
            ":28C:1/1",
            f":60F:{balance(account.opening, account.first)}",
        ]
        for day, cents, text in account.rows:
            mark = {(True, False): "D", (False, False): "C", (True, True): "RC", (False, True): "RD"}
            valued, direction = day + timedelta(2), mark[cents < 0, cents % 7 == 0]
            lines.append(f":61:{valued:%y%m%d}{day:%m%d}{direction}R{amount(cents)}NTRFNONREF//1")
            parts = [f"?2{n}{text[at : at + 27]}" for n, at in enumerate(range(0, len(text), 27))]
            lines += textwrap.wrap(f":86:166{''.join(parts)}?31DE00", 65, drop_whitespace=False)
        lines += [f":62F:{balance(account.closing, account.last)}", "-"]
    return "\r\n".join(lines)


def plaid(accounts):
    def transaction(account, number, day, cents, text, pending=False):
        ids = {"account_id": account.number, "transaction_id": f"{account.number}-{number}"}
        return ids | {
            "date": str(day),
            "amount": -cents / 100,
            "name": text,
            "iso_currency_code": "EUR",
            "pending": pending,
        }

    listed = [
        {
            "account_id": account.number,
            "type": "credit" if account.card else "depository",
            "balances": {"current": account.closing / (-100 if account.card else 100), "available": 7},
        }
        for account in accounts
    ]
    added = [transaction(account, n, *row) for account in accounts for n, row in enumerate(account.rows)]
    added.append(transaction(accounts[0], -1, accounts[0].last, -999, "LATER", pending=True))
    return json.dumps({"accounts": listed, "added": added, "modified": [], "removed": [], "has_more": False})


def truelayer(accounts):
    def results(account):
        scale = -100 if account.card else 100
        return [
            {
                "timestamp": f"{day}T00:00:00+01:00",
                "description": text,
                "amount": cents / scale,
                "currency": "EUR",
                "transaction_type": "DEBIT" if cents < 0 else "CREDIT",
                "running_balance": {"amount": balance / scale, "currency": "EUR"},
            }
            for (day, cents, text), balance in zip(account.rows, account.balances, strict=True)
        ][::-1]

    return "\n".join(json.dumps({"account_id": one.number, "results": results(one)}) for one in accounts)


def berlin_group(accounts):
    def amount(cents):
        return {"amount": money(cents), "currency": "EUR"}

    def report(account):
        booked = [
            {"bookingDate": str(day), "transactionAmount": amount(cents), "remittanceInformationUnstructured": text}
            for day, cents, text in account.rows
        ]
        closing = {"balanceType": "closingBooked", "balanceAmount": amount(account.closing)}
        return {
            "account": {"iban": account.number},
            "transactions": {"booked": booked[::-1], "pending": [{"transactionAmount": amount(-999)}]},
            "balances": [closing | {"referenceDate": str(account.rows[-1][0])}],
        }

    return json.dumps([*map(report, accounts)], indent=1)


def uk(accounts):
    def amount(cents):
        direction = "Debit" if cents < 0 else "Credit"
        return {"Amount": {"Amount": money(abs(cents)), "Currency": "EUR"}, "CreditDebitIndicator": direction}

    rows = [
        {"AccountId": account.number, "Status": "Booked", "BookingDateTime": f"{day}T23:30:00-02:00", **amount(cents)}
        | {"TransactionInformation": text, "Balance": {**amount(balance), "Type": "InterimBooked"}}
        for account in accounts
        for (day, cents, text), balance in zip(account.rows, account.balances, strict=True)
    ]
    return json.dumps({"Data": {"Transaction": [*rows, rows[0] | {"Status": "Pending"}]}})


WRITERS = {
    "sgml.ofx": ofx,
    "xml.qfx": lambda accounts: ofx(accounts, xml=True),
    "v2.xml": camt,
    "v8.xml": lambda accounts: camt(accounts, version=8),
    "mt940.sta": mt940,
    "plaid.json": plaid,
    "truelayer.json": truelayer,
    "berlin.json": berlin_group,
    "uk.json": uk,
}
