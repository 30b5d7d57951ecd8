"""The thesis's feature sets: AG (sums), FCR (ratios to income) and FCRC (FCR with clusters)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from txscore_core.categories.kinds import OTHER
from txscore_core.evaluation.clients import Array
from txscore_core.studies.clusters import Clusters
from txscore_core.studies.portfolio import NET, Columns, Portfolio
from txscore_core.studies.rows import standardized

# The thesis's 45 categories, by the use that it makes of them.
_RATIO_AND_CLUSTER = """alcohol car-purchase energy furniture-utility gambling gas-station groceries housing
    insurance investments loan medical-care online-shop payment-provider person reading relatives restaurants
    secured-loan self shopping transport"""
_RATIO = "beauty cars-maint cash-withdraw credit-cards exp-travel movie outdoors parking tax travel"
_CLUSTER = "city debt-collection education pension phone-internet social-benefit sole-proprietorship"
_NEITHER = "gaming income news-media none support unknown"
THESIS_EXPENSES = frozenset(f"{_RATIO_AND_CLUSTER} {_RATIO}".split())
THESIS_CLUSTERED = frozenset(f"{_RATIO_AND_CLUSTER} {_CLUSTER}".split())
THESIS_CATEGORIES = THESIS_EXPENSES | THESIS_CLUSTERED | set(_NEITHER.split())
MAX_CLUSTERED = 30


def aggregated(portfolio: Portfolio, training: Array) -> Columns:
    sums = {f"sum of {name}": values for name, values in portfolio.sums(NET, training).items()}
    return sums | {"days covered": _days(portfolio)}


@dataclass(frozen=True)
class Budget:
    """Each application's income and expenses over its whole history."""

    days: Array
    income: Array
    expenses: Columns
    clustered: Columns

    @classmethod
    def of(cls, portfolio: Portfolio, training: Array, income: Sequence[str], expenses: Sequence[str]) -> Self:
        """The settings' categories; else the thesis's, where the vocabulary is its own; else by sign."""
        net = portfolio.sums(NET, training)
        spent = portfolio.sums(pl.col("money_out"), training)
        if "income" in net and len(net.keys() & THESIS_CATEGORIES) >= 0.8 * len(net.keys() - {OTHER}):
            earned = net["income"]
            spent = {name: values for name, values in spent.items() if name not in THESIS_CATEGORIES}
            spent |= {name: np.abs(net[name]) for name in net if name in THESIS_EXPENSES}
            clustered = {name: net[name] for name in net if name in THESIS_CLUSTERED}
        else:
            earned = _total(portfolio, pl.col("money_in"), training)
            commonest = sorted(net, key=lambda name: -np.count_nonzero(net[name][training]))
            clustered = {name: net[name] for name in commonest[:MAX_CLUSTERED]}

        def net_of(names: Sequence[str]) -> Array:
            return _total(portfolio, NET * pl.col("name").cast(pl.String).is_in(names), training)

        earned = net_of(income) if income else earned
        spent = {name: np.abs(net_of([name])) for name in expenses} or spent
        return cls(_days(portfolio), earned, spent, clustered)

    def ratios(self) -> Columns:
        """Without income there is no ratio."""
        per_day = self.income / self.days
        divisor = np.where(per_day > 0, per_day, np.nan)
        ratios = {f"{name} over income": values / divisor for name, values in self.expenses.items()}
        return {"income per day": per_day, **ratios}

    def clusters(self, training: Array, seed: int) -> Columns:
        columns: Columns = {}
        for name, values in self.clustered.items():
            if np.ptp(values[training]):
                points = standardized(np.column_stack([self.income, values]), training)
                members = Clusters.learn(points[training], seed).one_hot(points)
                columns |= {f"{name} cluster {place}": each for place, each in enumerate(members.T, 1)}
        return columns


def _days(portfolio: Portfolio) -> Array:
    return portfolio.table.rows["history_days"].to_numpy()


def _total(portfolio: Portfolio, value: pl.Expr, training: Array) -> Array:
    total: Array = np.sum(list(portfolio.sums(value, training).values()), axis=0)
    return total
