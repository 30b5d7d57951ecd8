"""Synthetic portfolios whose causes of default are known, each with a dozen categories that cause nothing."""

from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import expit

IRRELEVANT = (
    *("groceries", "restaurant", "movie", "books", "garden", "pets"),
    *("clothes", "toys", "music", "sport", "furniture", "flowers"),
)
CAUSES = ("gambling", "debt_collection", "penalty_fees", "irregular_income", "low_balance")  # As reason codes.
FIRST_APPLICATION = np.datetime64("2024-01-01")


class Planted(NamedTuple):
    ledger: pl.DataFrame
    applications: pl.DataFrame
    true_pd: np.ndarray


class Statements:
    """Monthly pay and rent, and shopping that takes up what is left."""

    def __init__(self, clients: int, months: int, seed: int) -> None:
        self.random = np.random.default_rng(seed)
        self.clients, self.months = clients, months
        self.income = self.random.lognormal(np.log(2_400), 0.3, clients)
        self._rows: list[pl.DataFrame] = []

    def add(self, category: str, client: np.ndarray, days_ago: np.ndarray, amount: np.ndarray) -> None:
        columns = {"client": client, "days_ago": days_ago, "amount": amount.round(2), "category": category}
        self._rows.append(pl.DataFrame(columns))

    def pay_and_rent(self, variation: np.ndarray) -> None:
        client, month = np.divmod(np.arange(self.clients * self.months), self.months)
        days_ago = (30.44 * month).astype(int) + self.random.integers(4, 28, self.clients)[client]
        pay = self.income[client] * self.random.lognormal(-(variation[client] ** 2) / 2, variation[client])
        self.add("salary", client, days_ago, pay)
        self.add("rent", client, days_ago - 2, -0.3 * self.income[client])

    def habit(self, category: str, monthly: np.ndarray, size: np.ndarray | float) -> None:
        client = np.repeat(np.arange(self.clients), self.random.poisson(monthly * self.months))
        amount = (size * np.ones(self.clients))[client] * self.random.lognormal(0, 0.5, len(client))
        self.add(category, client, self.random.integers(1, 30 * self.months, len(client)), -amount)

    def shopping(self) -> None:
        for category in IRRELEVANT:
            self.habit(category, self.random.lognormal(0.2, 0.6, self.clients), 0.03 * self.income)

    def portfolio(self, opening: np.ndarray, log_odds: np.ndarray) -> Planted:
        ids = pl.int_range(self.clients, eager=True).cast(pl.String).str.zfill(7)
        as_of = FIRST_APPLICATION + self.random.integers(0, 365, self.clients)
        rows = pl.concat(self._rows).sort("client", -pl.col("days_ago"), maintain_order=True)
        client = rows["client"].to_numpy()
        running = rows.select(pl.col("amount").cum_sum().over("client")).to_series()
        ledger = rows.select(
            client_id=ids.gather(client),
            date=pl.Series(as_of[client] - rows["days_ago"].to_numpy()),
            amount="amount",
            category="category",
            balance=(running + opening.round(2)[client]).round(2),
        )
        defaults = (self.random.random(self.clients) < expit(log_odds)).astype(np.int8)
        return Planted(ledger, pl.DataFrame({"client_id": ids, "as_of": as_of, "default": defaults}), expit(log_odds))


def known_causes(clients: int, seed: int = 0) -> Planted:
    """Gambling, debt collectors, penalty fees, irregular income and a low balance, each drawn independently."""
    book = Statements(clients, 6, seed)
    gambles, in_collection, penalised, irregular = book.random.random((4, clients)) < [[0.15], [0.08], [0.12], [0.2]]
    savings = book.random.normal(size=clients)
    book.pay_and_rent(np.where(irregular, 0.45, 0.03))
    book.shopping()
    book.habit("gambling", 3.0 * gambles, 25)
    book.habit("debt collection", 1.0 * in_collection, 50)
    book.habit("late fee", 0.8 * penalised, 20)
    causes = 1.3 * gambles + 1.6 * in_collection + 1.1 * penalised + 1.1 * irregular - 0.6 * savings
    return book.portfolio(6_000 * np.exp(0.7 * savings), causes - 3.4)


def short_loans(clients: int, seed: int = 0) -> Planted:
    """No declared direction applies. Cash, taxis and a higher income raise the risk, and tuition lowers it."""
    book = Statements(clients, 3, seed)
    cash, taxis, income = book.random.normal(size=(3, clients))
    studies = book.random.random(clients) < 0.4
    book.income = 1_600 * np.exp(0.3 * income)
    book.pay_and_rent(np.full(clients, 0.05))
    book.shopping()
    book.habit("atm", 3 * np.exp(0.8 * cash), 0.015 * book.income)
    book.habit("taxi", 3 * np.exp(0.8 * taxis), 12)
    book.habit("tuition", 1.5 * studies, 40)
    causes = 0.7 * cash + 0.6 * taxis - 1.0 * studies + 0.2 * income
    return book.portfolio(book.random.lognormal(7, 0.7, clients), causes - 1.6)
