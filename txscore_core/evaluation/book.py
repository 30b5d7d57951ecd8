"""The whole loan book: who has an outcome, who was modelled, and whether the latest loans have had time to default.

Frames have `client_id`, `as_of`, `default` and `pd`. A null `default` is no outcome yet, and a null `pd` no history.
"""

import numpy as np
import polars as pl
from scipy.special import bdtr

from txscore_core.evaluation.book_record import Book, LoanCounts, Shortfall, Vintage
from txscore_core.evaluation.default_rates import default_rate, effective_size
from txscore_core.schema import BOOK, LABEL

DEFINITION, TRAINED_ON = BOOK + "definition", "trained_on"
KNOWN, SCORED = pl.col(LABEL).is_not_null(), pl.col("pd").is_not_null()
MOST_VINTAGES = 16
LATEST_SHARES = (0.1, 0.2, 0.35, 0.5)
# Defaults must fall below this share of those expected: a large book shows every small improvement to be real.
SHORTFALL = 2 / 3
FALSE_SHORTFALL_RATE = 0.02
SIGNIFICANCE = 0.05


def describe_book(rows: pl.DataFrame, *, dated: bool) -> Book:
    known = rows.filter(KNOWN)
    modelled, left_out = known.filter(SCORED), known.filter(~SCORED)
    return Book(
        definition=definition_of(rows),
        without_outcome=len(rows) - len(known),
        whole=default_rate("The whole book", known),
        modelled=default_rate("Modelled", modelled),
        left_out=default_rate("Left out, with no usable history", left_out) if len(left_out) else None,
        left_out_differ=len(left_out) > 0 and _rates_differ(modelled, left_out),
        shortfall=latest_shortfall(modelled, FALSE_SHORTFALL_RATE) if dated else None,
    )


def definition_of(rows: pl.DataFrame) -> str | None:
    return "; ".join(rows[DEFINITION].drop_nulls().unique().sort()) or None if DEFINITION in rows.columns else None


def is_dated(rows: pl.DataFrame) -> bool:
    return not rows["as_of_inferred"].any()


def unseen(rows: pl.DataFrame) -> pl.DataFrame:
    """Those that a saved model did not learn from. TRAINED_ON is null where it may have."""
    return rows.filter(~pl.col(TRAINED_ON))


def testable(rows: pl.DataFrame) -> tuple[pl.DataFrame, LoanCounts]:
    """The loans on which a saved model can be judged."""
    known = rows.filter(KNOWN)
    trained_on, tested = known[TRAINED_ON], unseen(known).filter(SCORED)
    return tested, LoanCounts(
        given=len(rows),
        without_outcome=len(rows) - len(known),
        trained_on=trained_on.sum(),
        maybe_trained_on=trained_on.null_count(),
        unscored=len(unseen(known)) - len(tested),
        tested=len(tested),
    )


def vintages(rows: pl.DataFrame, shortfall: Shortfall | None) -> list[Vintage]:
    """By month; by quarter or by year where that would give too many."""
    day, rows = pl.col("as_of").dt, rows.drop_nulls("as_of")
    periods = day.strftime("%Y-%m"), pl.format("{} Q{}", day.year(), day.quarter()), day.strftime("%Y")
    period = next((each for each in periods if rows.select(each.n_unique()).item() <= MOST_VINTAGES), periods[-1])

    def vintage(name: str, part: pl.DataFrame) -> Vintage:
        known = part.filter(KNOWN)
        return Vintage(
            name=name,
            applications=len(part),
            without_outcome=len(part) - len(known),
            defaults=known[LABEL].sum(),
            default_rate=default_rate(name, known).default_rate if len(known) else None,
            mean_pd=known["pd"].drop_nulls().to_numpy().mean() if known["pd"].count() else None,
            immature=shortfall is not None and (known["as_of"] >= shortfall.since).any(),
        )

    parts = rows.select("client_id", "as_of", LABEL, "pd", vintage=period).partition_by("vintage", as_dict=True)
    return [vintage(name, parts[name,]) for (name,) in sorted(parts)]


def latest_shortfall(rows: pl.DataFrame, chance: float) -> Shortfall | None:
    """Whether the latest loans hold too few of the defaults. A sound book seems to with at most this `chance`.

    Their fair share follows their PDs. Unless the outcomes come with a definition, it is also tried by their
    number, since a model can learn from a long history, say, that the latest loans never default.
    """
    weights = [rows["pd"].to_numpy(), *([] if definition_of(rows) else [np.ones(len(rows))])]
    labels, days = rows[LABEL].to_numpy(), rows["as_of"].sort(descending=True)
    independence = effective_size(rows) / len(rows)
    found = {}
    for since in (days[int(share * len(rows))] for share in LATEST_SHARES):
        late = (rows["as_of"] >= since).to_numpy()
        defaults, total = int(labels[late].sum()), int(labels.sum())
        for weight in weights if not late.all() else []:
            share = weight[late].sum() / weight.sum()
            expected = (total - defaults) * share / (1 - share)
            if defaults < SHORTFALL * expected:
                p_value = bdtr(round(defaults * independence), round(total * independence), share)
                found[p_value] = Shortfall(
                    since=since, loans=late.sum(), defaults=defaults, expected=expected, basis="earlier loans"
                )
    # The two weights give nearly the same test, so they count as one.
    return found[min(found)] if found and min(found) < chance / len(LATEST_SHARES) else None


def book_columns(rows: pl.DataFrame) -> pl.DataFrame:
    """What a feature table's rows carry from the targets."""
    return rows.select("as_of_inferred", pl.selectors.by_name(LABEL, require_all=False), pl.selectors.starts_with(BOOK))


def _rates_differ(first: pl.DataFrame, second: pl.DataFrame) -> bool:
    """Whether the defaults are shared between the two as their sizes would have it: an exact binomial test."""
    defaults, share = [int(part[LABEL].sum()) for part in (first, second)], len(first) / (len(first) + len(second))
    return bool(2 * bdtr(defaults, sum(defaults), [share, 1 - share]).min() < SIGNIFICANCE)
