import pytest

from tests.ingest.formats.reading import booked, refused, stated


def mt940(*lines, account="123", opening="C240101EUR10,"):
    return "\n".join([":20:A", f":25:{account}", f":60F:{opening}", *lines, ":62F:D240131EUR000,5", "-"]) + "\n"


@pytest.mark.parametrize(
    ("line", "day", "amount"),
    [
        ("240110D9,N192NONREF", "2024-01-10", -9),
        ("2401100111RCR204,88NRTINONREF", "2024-01-11", -204.88),
        ("240110    RD0,1FMSC01//NONREF\nmore", "2024-01-10", 0.1),
        ("2312310102CN500NTRF29-07-2014", "2024-01-02", 500),
        ("2401021229DF2402,00S   X", "2023-12-29", -2402),
        ("240230DD25.93NCHG", "2024-02-29", -25.93),
        ("240110C000000001213,280N044", "2024-01-10", 1213.28),
        ("240110C5,", "2024-01-10", 5),
    ],
)
def test_statement_lines_as_banks_write_them(line, day, amount):
    assert booked(mt940(f":61:{line}"), "date", "amount") == [(day, amount)]


@pytest.mark.parametrize(
    ("note", "text"),
    [
        (
            "105?00LASTSCHRIFT?20EREF+77?21SVWZ+Miete Januar Wohnung 1?222?31DE00?32Haus Gm\nbH",
            "Haus GmbH Miete Januar Wohnung 12 LASTSCHRIFT",
        ),
        ("000>100987\n>20HUUR>21KANTOOR", "HUUR KANTOOR"),
        ("/EREF/1/BENM//NAME/JOHN D\nOE/REMI/Rent May/ISDT/2013-07-11", "JOHN DOE Rent May"),
        ("/CNTP/NL00INGB1/INGBNL2A/Shop BV///REMI/USTD//Order 5/", "Shop BV Order 5"),
        ("Paid at 16\n:26:37 today\n:86:second note", "Paid at 16 :26:37 today second note"),
    ],
)
def test_descriptions_name_the_other_party_and_the_purpose(note, text):
    assert booked(mt940(":61:240110D1,NTRF", f":86:{note}"), "description") == [text]


def test_statements_in_swift_envelopes_keep_their_own_accounts_and_balances():
    parts = [mt940(f":61:240110C{n},NTRF", ":86:paid", account=n).rstrip() for n in (1, 2)]
    text = "".join(f"{{1:F01BANK}}{{2:I940X}}{{4:\n{part}}}{{5:{{CHK:0}}}}" for part in parts)
    assert booked(text, "account", "amount", "description") == [("1", 1, "paid"), ("2", 2, "paid")]
    assert stated(text) == [("opening", "2024-01-02", 10), ("closing", "2024-01-31", -0.5)] * 2


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (mt940() + mt940(":61:240110D1,NTRF").partition(":62F:")[0], "statement 2 has no opening or no closing"),
        (mt940(":61:240110D1X,50NTRF"), "transaction 1 of statement 1"),
        (mt940(":61:241310D1,NTRF"), "transaction 1 of statement 1"),
        (mt940() + ":61:240110D1,NTRF", "after its closing balance"),
        (mt940(opening="C240101EUR"), "a balance that cannot be read"),
        (":20:A\n:25:1\n:34F:EUR0,\n:61:240110D1,NTRF", "MT942"),
    ],
)
def test_what_is_no_whole_statement_is_refused(text, cause):
    assert cause in refused(text)
