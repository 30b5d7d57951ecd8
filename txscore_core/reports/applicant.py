"""One applicant's page for the underwriter. Its charts are plain SVG, since Matplotlib takes a second to load."""

import math
from collections.abc import Callable, Sequence
from datetime import date
from typing import Any

from txscore_core.model.applicant import RISK_EVENTS, Figures
from txscore_core.model.reasons import REASONS
from txscore_core.reports.page import render
from txscore_core.reports.tables import ReportTable

HEADLINES = {"approve": ("Approve", "good"), "refer": ("Refer", "warn"), "decline": ("Decline", "bad")}
STATUSES = {
    "thin": "The history is short, old or incomplete, so the PD is less sure than the model's validation shows.",
    "no_data": "No transaction is dated before the application, so there is no score.",
    "unreadable": "One of the applicant's files cannot be read, so there is no score.",
    "unreconciled": "The balances do not add up, so there is no score. Rows may be missing or altered.",
}
DATES_SHOWN, PAYEES_SHOWN = 4, 3
LONG_SILENCE = 31  # Days.


def render_applicant(figures: Figures) -> str:
    headline, tone = HEADLINES.get(figures.get("decision", ""), ("", "plain" if figures["status"] == "ok" else "warn"))
    reasons = [
        {part: figures[f"reason{part}_{rank + 1}"] for part in ("", "_code", "_wording")} for rank in range(REASONS)
    ]
    return render(
        "applicant.html",
        a=figures,
        headline=headline,
        tone=tone,
        caution=STATUSES.get(figures["status"]),
        reasons=[reason for reason in reasons if reason[""]],
        income=_sources(figures["income_sources"], "Paid by"),
        commitments=_sources(figures["commitments"], "Paid to"),
        events=_events(figures["risk_events"]),
        balance=_balance_chart(figures["balances"]),
        months=_months_chart(figures["months"], figures["instalment"]),
        money=money,
        silence=_silence(figures),
    )


def money(amount: float | None) -> str:
    return "\N{EN DASH}" if amount is None else f"{amount:z,.0f}".replace("-", "\N{MINUS SIGN}")


def _silence(figures: Figures) -> int | None:
    """The days from the last transaction to the application, if they are many."""
    if not (last := figures["statements"]["last_date"]):
        return None
    days = (date.fromisoformat(figures["as_of"]) - date.fromisoformat(last)).days
    return days if days > LONG_SILENCE else None


def _sources(sources: Sequence[Figures], title: str) -> ReportTable:
    rows = []
    for each in sources:
        last = each["last_date"] and f"last {date.fromisoformat(each['last_date']):%d %b %Y}".replace(" ", "\xa0")
        details = filter(None, [each["kind"] != "income" and each["kind"], each["rhythm"], last])
        rows.append([each["name"] or "Others", ", ".join(details), money(each["monthly"])])
    return ReportTable([title, "What and when", "A\xa0month"], rows, text_columns=2)


def _events(events: Sequence[Figures]) -> ReportTable:
    rows = []
    for name in RISK_EVENTS:
        if alike := [each for each in events if each["event"] == name]:
            dates, payees = ([*dict.fromkeys(filter(None, (each[key] for each in alike)))] for key in ("date", "payee"))
            total = sum(each["amount"] for each in alike)
            rows.append(
                [name, _some(dates, DATES_SHOWN), _some(payees, PAYEES_SHOWN), f"{len(alike):,}", money(total or None)]
            )
    return ReportTable(["Event", "Latest dates", "With", "Times", "Total"], rows, text_columns=3)


def _some(items: Sequence[str], most: int) -> str:
    return ", ".join(items[:most]) + (f" and {len(items) - most} more" if len(items) > most else "")


def _balance_chart(balances: Sequence[Figures]) -> dict[str, Any] | None:
    """Places are percentages of the chart's width and height."""
    if len(balances) < 2:
        return None
    days, values = (
        [date.fromisoformat(each["date"]).toordinal() for each in balances],
        [each["balance"] for each in balances],
    )
    ticks, y = _scale(values)
    xs = [round(100 * (day - days[0]) / (days[-1] - days[0]), 2) for day in days]
    held = [later - day for day, later in zip(days, [*days[1:], days[-1] + 1], strict=True)]
    return {
        "path": f"M0 {y(values[0])}" + "".join(f"H{x}V{y(value)}" for x, value in zip(xs, values, strict=True)),
        "ticks": ticks,
        "zero": y(0),
        "labels": [date.fromordinal(round(days[0] + (days[-1] - days[0]) * part / 2)) for part in range(3)],
        "lowest": min(balances, key=lambda each: each["balance"]),
        "last": values[-1],
        "days_overdrawn": sum(length for length, value in zip(held, values, strict=True) if value < 0),
    }


def _months_chart(months: Sequence[Figures], instalment: float | None) -> dict[str, Any] | None:
    if not months:
        return None
    ticks, y = _scale([*(each["left"] for each in months), instalment or 0])
    width, enough = 100 / len(months), instalment or 0
    bars = [
        each
        | {
            "x": width * (at + 0.15),
            "width": width * 0.7,
            "top": min(y(0), y(each["left"])),
            "height": abs(y(each["left"]) - y(0)),
            "enough": each["left"] >= enough,
        }
        for at, each in enumerate(months)
    ]
    return {
        "bars": bars,
        "ticks": ticks,
        "zero": y(0),
        "instalment": instalment and y(instalment),
        "labels": [f"{date.fromisoformat(each['month'] + '-01'):%b}" for each in months],
        "mean": {name: sum(each[name] for each in months) / len(months) for name in ("income", "spending", "left")},
    }


def _scale(values: Sequence[float]) -> tuple[list[tuple[float, str]], Callable[[float], float]]:
    """Round ticks from top to bottom that span the values and zero, and a value's distance from the top."""
    low, high = min(0, *values), max(1, *values)
    power = 10 ** math.floor(math.log10((high - low) / 4))
    step = max(1, next(size * power for size in (1, 2, 5, 10) if size * power >= (high - low) / 4))
    bottom, top = math.floor(low / step), math.ceil(high / step)

    def y(value: float) -> float:
        return round(100 * (top - value / step) / (top - bottom), 2)

    return [(y(tick * step), money(tick * step)) for tick in range(bottom, top + 1)], y
