"""Reads one file's content as far as its format's entries."""

import pytest

from txscore_core.errors import InputError
from txscore_core.ingest.formats.reader import read_tables
from txscore_core.ingest.formats.table import RefusedFile
from txscore_core.ingest.layout.header import transactions_finder
from txscore_core.settings import InputSettings


def entries(content, **settings):
    data = content.encode() if isinstance(content, str) else content
    (table,) = read_tables(["1"], transactions_finder(InputSettings(**settings)), lambda *_: data)
    if isinstance(table, RefusedFile):
        raise table.error
    return table.cells.rename(dict(zip(table.cells.columns, table.layout.names, strict=True)))


def booked(content, *columns, **settings):
    """The booked transactions' values in one column, or their rows in several. Dates are text."""
    found = entries(content, **settings).filter(status="booked").drop_nulls("amount").cast({"date": str})
    return found.select(columns).rows() if len(columns) > 1 else found[(*columns, "amount")[0]].to_list()


def stated(content):
    return entries(content).drop_nulls("stated").cast({"date": str}).select("stated", "date", "balance").rows()


def refused(content):
    with pytest.raises(InputError) as caught:
        entries(content)
    return str(caught.value)
