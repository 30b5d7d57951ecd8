import pytest

from tests.ingest.formats.reading import booked, refused, stated

PARTIES = "<RltdPties><Dbtr><Nm>Jo</Nm></Dbtr><Cdtr><Pty><Nm>Gym</Nm></Pty></Cdtr></RltdPties>"


def amount(value):
    return f"<Amt Ccy='EUR'>{abs(value)}</Amt><CdtDbtInd>{'DBIT' if value < 0 else 'CRDT'}</CdtDbtInd>"


def entry(value, inner="", dates="<BookgDt><DtTm>2024-01-10T23:30:00-05:00</DtTm></BookgDt>"):
    return f"<Ntry>{amount(value)}{dates}{inner}</Ntry>"


def details(*inner):
    return f"<NtryDtls>{''.join(f'<TxDtls>{one}</TxDtls>' for one in inner)}</NtryDtls>"


def balance(kind, value, day):
    return f"<Bal><Tp><CdOrPrtry><Cd>{kind}</Cd></CdOrPrtry></Tp>{amount(value)}<Dt><Dt>2024-01-{day}</Dt></Dt></Bal>"


def camt(*parts, tag="Stmt"):
    return f"<Document xmlns='urn:camt.053'><BkToCstmrStmt><{tag}>{''.join(parts)}</{tag}></BkToCstmrStmt></Document>"


def test_a_batch_is_one_row_of_the_amount_that_was_booked():
    batch = entry(-30, details(amount(-10), amount(-20)) + "<AddtlNtryInf>Wages</AddtlNtryInf>")
    assert booked(camt(batch), "date", "amount", "description") == [("2024-01-10", -30, "Wages")]


def test_a_reversal_goes_the_way_that_it_says_and_names_the_other_party():
    rows = [
        entry(-9, details(PARTIES)),
        entry(9, "<RvslInd>true</RvslInd>" + details(PARTIES)),
        entry(5, details(PARTIES)),
    ]
    assert booked(camt(*rows), "amount", "description") == [(-9, "Gym"), (9, "Gym"), (5, "Jo")]


def test_only_booked_entries_count_and_a_value_date_stands_in():
    rows = [entry(1, "<Sts>PDNG</Sts>", dates=""), entry(2, "<Sts><Cd>INFO</Cd></Sts>"), entry(3, "<Sts>ODD</Sts>")]
    valued = entry(4, "<Sts><Cd>BOOK</Cd></Sts>", dates="<ValDt><Dt>2024-01-12</Dt></ValDt>")
    assert booked(camt(*rows, valued, tag="Rpt"), "date", "amount") == [("2024-01-12", 4)]


@pytest.mark.parametrize(
    ("opening", "closing"), [("OPBD", "CLBD"), ("PRCD", "ITBD"), ("ITBD", "CLBD"), ("ITBD", "ITBD")]
)
def test_the_booked_balances_frame_the_entries(opening, closing):
    text = camt(balance(opening, -5, "04"), balance("CLAV", 99, "31"), balance(closing, 2, "31"), entry(7))
    assert stated(text) == [("opening", "2024-01-05", -5), ("closing", "2024-01-31", 2)]


def test_prefixes_and_envelopes_do_not_matter():
    inner = camt(entry(7)).replace("<", "<c:").replace("<c:/", "</c:").replace("xmlns", "xmlns:c")
    assert booked(f"<?xml version='1.0'?><Envelope><AppHdr/>{inner}</Envelope>") == [7]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("<!DOCTYPE d [<!ENTITY a 'b'>]>" + camt(entry(1, "<AddtlNtryInf>&a;</AddtlNtryInf>")), "DOCTYPE"),
        (camt(entry(1))[:-20], "cut short"),
        (camt(entry(1), tag="Ntfctn"), "no camt.053"),
        (camt(entry(1).replace("CRDT", "")), "entry 1 of statement 1 has no amount"),
        (camt(entry(1, dates="")), "no valid date"),
    ],
    ids=range(5),
)
def test_what_is_no_whole_statement_is_refused(text, cause):
    assert cause in refused(text)
