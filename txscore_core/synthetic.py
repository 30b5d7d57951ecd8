"""A seeded synthetic portfolio: made-up clients whose statements have pay days, rent and shopping.

About 9% default. Some of those share a pattern (gambling, loans, collections, spending above a
falling income); the rest look like anyone else, so no model can reach an AUC near 1.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from txscore_core.errors import InputError
from txscore_core.schema import APPLICATIONS, LABEL, LEDGER
from txscore_core.tables import write_table

DEFAULT_RATE = 0.09
PATTERNED_SHARE = 0.55
CHUNK_ROWS = 1_000_000
MOST_ROWS_PER_CLIENT = 10_000_000
FIRST_APPLICATION = np.datetime64("2023-01-01")
THESIS_COLUMNS = {"client_id": "CaseId", "date": "TransactionDate", "amount": "Sum", "category": "Category"}


class Habit(NamedTuple):
    category: str
    mcc: str | None
    frequency: float  # Relative to the other habits.
    size: float  # The typical payment, relative to the other habits.
    under_stress: float = 0.0  # How the log of the frequency moves with financial stress.


PAY = Habit("income", None, 0, 0)
RENT = Habit("housing", "6513", 0, 0)
HABITS = (
    PAY,
    RENT,
    Habit("groceries", "5411", 30, 25),
    Habit("restaurants", "5812", 12, 18, -0.1),
    Habit("shopping", "5311", 8, 40, -0.1),
    Habit("online-shop", "5999", 6, 35),
    Habit("gas-station", "5541", 6, 45),
    Habit("transport", "4111", 7, 5),
    Habit("parking", "7523", 3, 4, -0.2),
    Habit("cash-withdraw", "6011", 4, 60, 0.4),
    Habit("phone-internet", "4814", 2, 30),
    Habit("energy", "4900", 2, 60, -0.1),
    Habit("insurance", "6300", 1.5, 45, -0.4),
    Habit("medical-care", "5912", 2, 25),
    Habit("beauty", "7230", 1.5, 30),
    Habit("alcohol", "5921", 2, 20, 0.2),
    Habit("movie", "7832", 1.5, 14),
    Habit("travel", "4511", 0.8, 180, -0.4),
    Habit("furniture-utility", "5712", 1, 90, -0.2),
    Habit("cars-maint", "7538", 0.7, 140),
    Habit("education", "8299", 0.5, 70, -0.2),
    Habit("investments", "6211", 0.8, 100, -0.7),
    Habit("person", "4829", 3, 40, 0.2),
    Habit("loan", "6012", 1.2, 90, 0.6),
    Habit("gambling", "7995", 0.7, 30, 0.9),
    Habit("debt-collection", "7322", 0.15, 70, 1.0),
)
_HABITS = pl.DataFrame(HABITS, schema=Habit._fields, orient="row", strict=False)


@dataclass(frozen=True)
class SyntheticPortfolio:
    """`rows` is the mean number of transactions per client; ids count up from `first_id`."""

    clients: int = 1_123
    rows: int = 300
    kind: Literal["category", "mcc"] = "category"
    seed: int = 0
    first_id: int = 1

    def __post_init__(self) -> None:
        if self.clients < 1 or not 10 <= self.rows <= MOST_ROWS_PER_CLIENT:
            raise InputError(
                f"A synthetic portfolio has at least one client, and 10 to {MOST_ROWS_PER_CLIENT:,} rows per client."
            )

    def frames(self) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The whole ledger and its labelled applications, in memory."""
        ledgers, targets = zip(*self._chunks(), strict=True)
        applications = pl.concat(targets).sort("client_id").with_row_index("application")
        return pl.concat(ledgers), applications.select(*APPLICATIONS, LABEL)

    def write(self, folder: Path, file_format: str = "csv", *, per_client: bool = True) -> None:
        """Write `transactions/` and `targets.<format>`, with a file per client or per million rows."""
        (folder / "transactions").mkdir(parents=True)
        targets = []
        for number, (ledger, chunk_targets) in enumerate(self._chunks()):
            targets.append(chunk_targets)
            tables: dict[tuple[Any, ...], pl.DataFrame] = {(f"part{number:04}",): ledger}
            for (name,), table in (ledger.partition_by("client_id", as_dict=True) if per_client else tables).items():
                write_table(self._as_exported(table), folder / "transactions" / f"transactions_{name}.{file_format}")
        names = {"client_id": "CaseId" if self.kind == "category" else "client_id", "as_of": "loan_date"}
        write_table(pl.concat(targets).rename(names), folder / f"targets.{file_format}")

    def _as_exported(self, ledger: pl.DataFrame) -> pl.DataFrame:
        if self.kind == "mcc":
            return ledger.drop("category")
        return ledger.select(*THESIS_COLUMNS).rename(THESIS_COLUMNS)

    def _chunks(self) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
        step = max(1, CHUNK_ROWS // self.rows)
        unknown = ["mcc", "balance"] if self.kind == "category" else ["category"]
        for start in range(0, self.clients, step):
            random = np.random.default_rng([self.seed, start])
            people = _draw_people(random, min(step, self.clients - start), self.rows)
            ids = (pl.int_range(len(people.income), eager=True) + self.first_id + start).cast(pl.String)
            ledger = _draw_ledger(random, people, ids).with_columns(pl.lit(None).alias(name) for name in unknown)
            targets = pl.DataFrame({"client_id": ids, "as_of": people.as_of, LABEL: people.default})
            yield ledger.select(*LEDGER).cast(LEDGER), targets


class _People(NamedTuple):
    default: NDArray[np.int8]
    stress: NDArray[np.float64]
    income: NDArray[np.float64]  # A month's pay.
    as_of: NDArray[np.datetime64]
    days: NDArray[np.int64]
    rows: NDArray[np.int64]


class _Payments(NamedTuple):
    person: NDArray[np.int64]
    days_ago: NDArray[np.int64]
    amount: NDArray[np.float64]
    habit: NDArray[np.int64]


def _draw_people(random: np.random.Generator, count: int, rows: int) -> _People:
    default = random.random(count) < DEFAULT_RATE
    patterned = default & (random.random(count) < PATTERNED_SHARE)
    length = random.uniform(0.5, 1.5, count)
    return _People(
        default=default.astype(np.int8),
        stress=np.where(patterned, random.normal(2.0, 0.35, count), random.normal(0, 0.75, count)),
        income=random.lognormal(np.log(2_200), 0.4, count),
        as_of=FIRST_APPLICATION + random.integers(0, 730, count),
        days=(length * np.clip(2 * rows, 70, 480)).astype(np.int64),
        rows=np.rint(length * rows).astype(np.int64),
    )


def _pay_and_rent(random: np.random.Generator, people: _People) -> _Payments:
    count = len(people.income)
    months = people.as_of.astype("datetime64[M]")[:, None] - np.arange(people.days.max() // 28 + 2)
    pay_day = months.astype("datetime64[D]") + random.choice([0, 9, 14, 24, 27], (count, 1))
    pay_days_ago = (people.as_of[:, None] - pay_day).astype(np.int64)
    recent_fall = 0.06 * np.clip(people.stress, 0, 4)[:, None] * np.exp(-np.abs(pay_days_ago) / 90)
    pay = people.income[:, None] * random.lognormal(0, 0.06, months.shape) * (1 - recent_fall)
    rent = np.round(people.income * random.uniform(0.2, 0.35, count), -1)[:, None] * np.ones(months.shape)
    days_ago = np.stack([pay_days_ago, pay_days_ago - 2])
    observed = (days_ago >= 1) & (days_ago <= people.days[:, None])
    habit, person, _ = np.nonzero(observed)  # PAY and RENT are the first two habits.
    return _Payments(person, days_ago[observed], np.stack([pay, -rent])[observed], habit)


def _shopping(random: np.random.Generator, people: _People, regular: _Payments) -> _Payments:
    count = len(people.income)
    taste = np.outer(people.stress, _HABITS["under_stress"]) + random.normal(0, 0.6, (count, len(HABITS)))
    odds = _HABITS["frequency"].to_numpy() * np.exp(taste)
    purchases = np.maximum(1, people.rows - np.bincount(regular.person, minlength=count))
    counts = random.multinomial(purchases, odds / odds.sum(axis=1, keepdims=True))
    person, habit = np.divmod(np.repeat(np.arange(counts.size), counts.ravel()), len(HABITS))
    size = _HABITS["size"].to_numpy()[habit] * random.lognormal(0, 0.7, len(habit))
    left_after_rent = np.maximum(np.bincount(regular.person, regular.amount, count), people.income / 2)
    budget = left_after_rent * random.lognormal(0.03 * people.stress - 0.03, 0.07)
    amount = np.maximum(size * (budget / np.bincount(person, size))[person], 0.01)
    return _Payments(person, random.integers(1, people.days[person] + 1), -amount, habit)


def _draw_ledger(random: np.random.Generator, people: _People, ids: pl.Series) -> pl.DataFrame:
    regular = _pay_and_rent(random, people)
    columns = [np.concatenate(parts) for parts in zip(regular, _shopping(random, people, regular), strict=True)]
    order = np.argsort(columns[0] * 1_000 - columns[1], kind="stable")
    person, days_ago, amount, habit = (column[order] for column in columns)
    cents = np.rint(amount * 100).astype(np.int64)
    running = np.cumsum(cents)
    first_row = np.searchsorted(person, np.arange(len(ids)))
    opening = np.rint(100 * people.income * random.lognormal(-0.25 * people.stress, 0.7)).astype(np.int64)
    return pl.DataFrame(
        {
            "client_id": ids.gather(person),
            "date": people.as_of[person] - days_ago,
            "amount": cents / 100,
            "category": _HABITS["category"].gather(habit),
            "mcc": _HABITS["mcc"].gather(habit),
            "balance": (running + (opening - (running - cents)[first_row])[person]) / 100,
        }
    )
