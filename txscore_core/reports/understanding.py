"""The validation report's table of the money that was not understood."""

from txscore_core.evaluation.understanding import Understanding
from txscore_core.reports.formats import count, percent
from txscore_core.reports.tables import ReportTable


def largest_unknown(found: Understanding) -> ReportTable:
    rows = [
        [str(rank), "Money in" if each.mostly_in else "Money out", percent(each.share), count(each.transactions)]
        for rank, each in enumerate(found.largest_unknown, start=1)
    ]
    return ReportTable(["Rank", "Mostly", "Share of all money", "Transactions"], rows, text_columns=2)
