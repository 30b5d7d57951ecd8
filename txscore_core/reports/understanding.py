"""The validation report's table of the money that was not understood."""

from txscore_core.evaluation.understanding import Understanding
from txscore_core.reports.formats import count, money, percent
from txscore_core.reports.tables import ReportTable


def largest_unknown(found: Understanding) -> ReportTable:
    rows = [
        [str(rank), percent(each.share), count(each.transactions), money(each.money_in), money(each.money_out)]
        for rank, each in enumerate(found.largest_unknown, start=1)
    ]
    return ReportTable(["Rank", "Share of all money", "Transactions", "Money in", "Money out"], rows)
