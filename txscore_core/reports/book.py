"""Tables and charts of the loan book, for the validation, the back-test and the comparison."""

from collections.abc import Sequence

from matplotlib.axes import Axes

from txscore_core.evaluation.book_record import Book, Incumbent, Profit, Swap, Vintage
from txscore_core.reports.figures import BLUE, GREEN, GREY, ORANGE, Chart, draw, label_as_shares
from txscore_core.reports.formats import count, difference, interval, money, percent, percent_interval
from txscore_core.reports.tables import Badge, ReportTable, Rows, finding


def vintage_table(vintages: Sequence[Vintage]) -> ReportTable:
    rows: Rows = [
        [
            each.name,
            *map(count, (each.applications, each.without_outcome, each.defaults)),
            percent_interval(each.default_rate),
            percent(each.mean_pd),
            Badge("Looks immature", "bad") if each.immature else "",
        ]
        for each in vintages
    ]
    return ReportTable(["Vintage", "Applications", "No outcome yet", "Defaults", "Default rate", "Mean PD", ""], rows)


def whole_book_table(book: Book) -> ReportTable:
    parts = filter(None, (book.modelled, book.left_out, book.whole))
    rows = [[it.name, count(it.applications), count(it.defaults), percent_interval(it.default_rate)] for it in parts]
    return ReportTable(["With an outcome", "Applications", "Defaults", "Default rate"], rows)


def incumbent_table(found: Incumbent) -> ReportTable:
    alone, together = finding(found.model_gain), Badge("Adds", "good") if found.adds else Badge("Adds nothing", "warn")
    rows: Rows = [
        [found.column, interval(found.auc), "", ""],
        ["This model", interval(found.model_auc), difference(found.model_gain), alone],
        ["Both together", interval(found.combined_auc), difference(found.gain), together],
    ]
    return ReportTable(["Score", "AUC", "Gain over the incumbent (paired)", "Finding"], rows)


def swap_table(swaps: Sequence[Swap], old: str, new: str) -> ReportTable:
    rows = [
        [
            percent(each.approval_rate),
            *map(count, (each.swapped, each.defaults_in, each.defaults_out)),
            *map(percent, (each.old_bad_rate, each.new_bad_rate)),
        ]
        for each in swaps
    ]
    header = ["Approved", "Swapped each way", "Defaults swapped in", "Defaults swapped out"]
    caption = f"“Swapped in” are loans that only {new} approves, and “swapped out” those that only {old} approves."
    return ReportTable([*header, f"Bad rate with {old}", f"Bad rate with {new}"], rows, caption)


def profit_table(profit: Profit) -> ReportTable:
    rows: Rows = [
        [
            *map(percent, (each.approval_rate, each.pd)),
            *map(money, (each.expected_loss, each.expected_profit, each.loss, each.profit.value)),
            Badge("Best", "good") if each == profit.best else "",
        ]
        for place, each in enumerate(profit.curve)
        if place % 2 or each.approval_rate > 0.7 or each == profit.best
    ]
    header = ["Approved", "Up to PD", "Expected loss", "Expected profit", "Actual loss", "Actual profit", ""]
    return ReportTable(
        header, rows, "Expected figures follow the PDs, and actual ones the outcomes. Profit is after losses."
    )


def profit_chart(profit: Profit) -> Chart:
    def paint(axes: Axes) -> None:
        curve, best = profit.curve, profit.best_approval_rate
        rates, actual = [each.approval_rate for each in curve], [each.profit for each in curve]
        axes.axvspan(best.low, best.high, color=GREEN, alpha=0.1, linewidth=0)
        axes.axvline(best.value, color=GREEN, linewidth=1)
        axes.axhline(0, color=GREY, linewidth=1)
        axes.fill_between(rates, [it.low for it in actual], [it.high for it in actual], alpha=0.15, linewidth=0)
        axes.plot(rates, [each.value for each in actual], color=BLUE, label="Actual profit")
        axes.plot(rates, [each.expected_profit for each in curve], "--", color=BLUE, label="Expected profit")
        axes.plot(rates, [each.expected_loss for each in curve], "--", color=ORANGE, label="Expected loss")
        axes.set(title="Profit and loss", xlabel="Approved", xlim=(0, 1))
        axes.yaxis.set_major_formatter(lambda amount, _: money(amount))
        label_as_shares(axes.xaxis)
        axes.legend(loc="upper left")

    return draw(paint, "The green line is the best cut-off. The shaded bands are 95% intervals.")
