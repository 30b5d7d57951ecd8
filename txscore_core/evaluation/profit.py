"""What each cut-off earns: a repaid loan earns its margin, and a default loses its loss given default."""

import numpy as np
import polars as pl

from txscore_core.errors import InputError, setting
from txscore_core.evaluation.book_record import Profit, ProfitPoint
from txscore_core.evaluation.clients import Array, client_numbers
from txscore_core.evaluation.default_rates import APPROVAL_PERCENTS, approved_at
from txscore_core.evaluation.records import Interval
from txscore_core.schema import BOOK, LABEL
from txscore_core.settings.profit import HIGHEST, ProfitSettings

RESAMPLES = 400


def loan_terms(rows: pl.DataFrame, settings: ProfitSettings) -> pl.DataFrame | None:
    """Each row's exposure, loss_given_default and margin. None where nobody asked for the profit."""
    terms = {name: pl.col(BOOK + name) for name in HIGHEST if BOOK + name in rows.columns}
    terms |= {name: pl.lit(value) for name, value in settings if isinstance(value, float)}
    terms.setdefault("exposure", pl.lit(1.0))
    if missing := [name for name in HIGHEST if name not in terms]:
        if settings == ProfitSettings():
            return None
        raise InputError(f"To show the profit, also set {' and '.join(setting(f'profit.{each}') for each in missing)}.")
    found = rows.with_columns(**terms).select(list(HIGHEST))
    for name, highest in HIGHEST.items():
        if wrong := (~found[name].is_between(-1 if name == "margin" else 0, highest)).sum():
            column = settings.columns().get(name, name)
            meaning = (
                "an amount, not below 0" if name == "exposure" else "a share of the exposure, such as 0.12 for 12%"
            )
            raise InputError(f"The targets' column {column!r} is out of range in {wrong:,} rows. It must be {meaning}.")
    return found


def profit_by_cutoff(held_out: pl.DataFrame, settings: ProfitSettings, seed: int) -> Profit | None:
    """Intervals come from resampling clients. Applications that lack one of the terms are left out."""
    if (terms := loan_terms(held_out, settings)) is None:
        return None
    rows = held_out.select("client_id", LABEL, "fold", "pd").hstack(terms).drop_nulls().sort("pd", maintain_order=True)
    if rows.is_empty():
        return None
    labels, folds, pd, exposure, loss_given_default, margin = (each.to_numpy() for each in rows.drop("client_id"))
    earns, loses = exposure * margin, exposure * loss_given_default
    earned = np.where(labels == 1, -loses, earns)
    # A cut-off is known by the number that it approves, from none to all, and never splits equal PDs.
    sizes = np.r_[0, np.flatnonzero(np.r_[np.diff(pd) > 0, True]) + 1]
    highest_pd = np.r_[0, pd]

    def best_size(profits: Array) -> int:
        return int(sizes[profits[sizes].argmax()])

    profits = _running(earned)
    best = best_size(profits)
    shown = sorted({best, *(int(approved_at(pd, percent).sum()) for percent in APPROVAL_PERCENTS)})
    random, clients = np.random.default_rng(seed), client_numbers(rows["client_id"], len(rows))
    count, resampled, bests = clients.max() + 1, [], []
    for _ in range(RESAMPLES):
        again = _running(earned * np.bincount(random.integers(count, size=count), minlength=count)[clients])
        resampled.append(again[shown])
        bests.append(best_size(again))
    draws = dict(zip(shown, np.transpose(resampled), strict=True))

    def point(size: int) -> ProfitPoint:
        return ProfitPoint(
            pd=highest_pd[size],
            approval_rate=size / len(rows),
            exposure=exposure[:size].sum(),
            expected_loss=(pd * loses)[:size].sum(),
            expected_profit=((1 - pd) * earns - pd * loses)[:size].sum(),
            loss=(labels * loses)[:size].sum(),
            profit=_interval(profits[size], draws[size]),
        )

    chosen_elsewhere = {fold: best_size(_running(earned * (folds != fold))) for fold in np.unique(folds)}
    return Profit(
        applications=len(rows),
        curve=[point(size) for size in shown],
        best=point(best),
        best_pd=_interval(highest_pd[best], highest_pd[bests]),
        best_approval_rate=_interval(best / len(rows), np.divide(bests, len(rows))),
        gain=_interval(profits[best] - profits[-1], draws[best] - draws[len(rows)]),
        held_out_profit=sum(earned[:size][folds[:size] == fold].sum() for fold, size in chosen_elsewhere.items()),
        break_even_pd=np.clip(earns.sum() / (earns.sum() + loses.sum() or 1), 0, 1),
    )


def _running(values: Array) -> Array:
    """The sums of the first 0, 1, 2... values."""
    return np.concatenate([[0.0], np.cumsum(values)])


def _interval(value: float, draws: Array) -> Interval:
    low, high = np.quantile(draws, [0.025, 0.975])
    return Interval(value=value, low=min(low, value), high=max(high, value))
