import pytest

from tests.ingest.formats.reading import booked, entries, refused, stated


def ofx(*transactions, after="", kind="STMTRS"):
    listed = "".join(f"<STMTTRN><DTPOSTED>20240110{fields}</STMTTRN>" for fields in transactions)
    return (
        f"\n\nOFXHEADER:100\n\n<OFX><{kind}><CURDEF>USD<BANKACCTFROM><ACCTID>12</BANKACCTFROM><BANKTRANLIST>"
        f"<DTSTART>20240101<DTEND>20240131{listed}</BANKTRANLIST>{after}</{kind}></OFX>\n"
    )


def typed(*pairs):
    return ofx(*(f"<TRNTYPE>{kind}<TRNAMT>{amount}" for kind, amount in pairs))


def test_amounts_as_banks_write_them():
    written = ["-19,78", "+.5", "- 12.00", "-1,234.56", "1.234,56", "-0000012.500", "7"]
    assert booked(ofx(*(f"<TRNAMT>{text}" for text in written))) == [-19.78, 0.5, -12, -1234.56, 1234.56, -12.5, 7]


@pytest.mark.parametrize("amount", ["", "$120", "1,500", "1e3", "nan", "1.2.3"])
def test_an_amount_that_is_none_or_ambiguous_is_refused(amount):
    assert "transaction 2 has" in refused(ofx("<TRNAMT>1", f"<TRNAMT>{amount}<NAME>x"))


def test_text_keeps_its_signs_and_entities():
    names = ["AT&T &amp; B&NOT <3 &#233;", "<![CDATA[a <b> & c]]></NAME><MEMO/>", "</NAME><MEMO>only memo"]
    assert booked(ofx(*(f"<TRNAMT>-1<NAME>{name}" for name in names)), "description") == [
        *("AT&T & B&NOT <3 é", "a <b> & c", "only memo")
    ]


def test_transactions_need_no_closing_tags_and_keep_their_own_account():
    text = ofx("<TRNAMT>-1<BANKACCTTO><ACCTID>99</BANKACCTTO><SIC>742", "<trnamt>2").replace("</STMTTRN>", "")
    assert booked(text, "amount", "account", "mcc") == [(-1, "12", "0742"), (2, "12", None)]


def test_types_mend_missing_and_reversed_signs_but_not_a_reversal():
    assert booked(typed(("DEBIT", 5), ("POS", 6), ("DEP", 7))) == [-5, -6, 7]
    assert booked(typed(("DEBIT", 5), ("DEBIT", 6), ("CREDIT", -7))) == [-5, -6, 7]
    assert booked(typed(("DEBIT", -5), ("DEBIT", 5), ("CREDIT", 7))) == [-5, 5, 7]
    assert "debits are positive" in refused(typed(("DEBIT", 5), ("XFER", 6)))


def test_holds_pending_rows_corrections_and_balance_lines_move_no_money():
    pending = "<BANKTRANLISTP><STMTTRNP><DTTRAN>20240130<TRNAMT>-8</STMTTRNP></BANKTRANLISTP>"
    rows = ["<TRNAMT>-1<FITID>a", "<TRNAMT>-2<CORRECTFITID>a<CORRECTACTION>REPLACE", "<TRNAMT>-4<TRNTYPE>HOLD"]
    assert booked(ofx(*rows, "<TRNAMT>900<MEMO>SALDO ANTERIOR", after=pending)) == [-2]


@pytest.mark.parametrize(
    ("kind", "balance", "taken", "kept"),
    [
        ("STMTRS", 50, "20240201", 50),
        ("STMTRS", 50, "20240601", None),
        ("STMTRS", 50, "20240105", None),
        ("CCSTMTRS", -50, "20240131", -50),
        ("CCSTMTRS", 50, "20240131", None),
    ],
)
def test_the_balance_counts_only_where_it_surely_follows_the_rows(kind, balance, taken, kept):
    text = ofx("<TRNAMT>-1", after=f"<LEDGERBAL><BALAMT>{balance}<DTASOF>{taken}</LEDGERBAL>", kind=kind)
    assert stated(text) == [("opening", "2024-01-01", None), ("closing", "2024-01-31", kept)]


def test_only_an_unconverted_amount_is_in_another_currency():
    rows = [f"<TRNAMT>-1<{tag}><CURRATE>1.1<CURSYM>EUR</{tag}>" for tag in ("CURRENCY", "ORIGCURRENCY")]
    assert booked(ofx(*rows), "currency") == ["EUR", "USD"]


def test_a_statement_may_have_no_transactions():
    assert entries(ofx())["stated"].to_list() == ["opening", "closing"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (ofx("<TRNAMT>-1")[:-40], "cut short"),
        (ofx("<TRNAMT>-1<TRNAMT>-2"), "outside any transaction"),
        (ofx("<TRNAMT>-1").replace("20240110", "20241310"), "for a date"),
        (ofx(after="<BUYSTOCK><INVTRAN>", kind="INVSTMTRS"), "investments"),
        ("<OFX><SONRS><STATUS><CODE>15500<SEVERITY>ERROR</STATUS></SONRS></OFX>", "error from the bank"),
    ],
)
def test_what_is_no_whole_statement_is_refused(text, cause):
    assert cause in refused(text)
