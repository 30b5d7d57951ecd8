"""A synthetic portfolio as frames, or as the files that a lender would have."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import polars as pl

from txscore_core.errors import InputError
from txscore_core.schema import APPLICATIONS, LABEL, LEDGER
from txscore_core.synthetic.ledger import draw_ledger
from txscore_core.synthetic.loans import TERMS, draw_loans
from txscore_core.synthetic.people import draw_people
from txscore_core.tables import write_table

CHUNK_ROWS = 1_000_000
MOST_ROWS_PER_CLIENT = 10_000_000
THESIS_COLUMNS = {"client_id": "CaseId", "date": "TransactionDate", "amount": "Sum", "category": "Category"}
SHOWN = {  # The columns that each kind of statement has.
    "category": tuple(THESIS_COLUMNS),
    "mcc": ("client_id", "date", "amount", "mcc", "balance"),
    "description": ("client_id", "date", "description", "amount", "balance"),
}


@dataclass(frozen=True)
class SyntheticPortfolio:
    """`rows` is the mean number of transactions per client; ids count up from `first_id`."""

    clients: int = 1_123
    rows: int = 300
    kind: Literal["category", "mcc", "description"] = "category"
    seed: int = 0
    first_id: int = 1

    def __post_init__(self) -> None:
        if self.clients < 1 or not 10 <= self.rows <= MOST_ROWS_PER_CLIENT:
            raise InputError(
                f"A synthetic portfolio has at least one client, and 10 to {MOST_ROWS_PER_CLIENT:,} rows per client."
            )

    def frames(self, *, with_categories: bool = False) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The whole ledger and its labelled applications, in memory. `with_categories` adds the true ones."""
        ledgers, targets = zip(*self._chunks(), strict=True)
        shown = {*SHOWN[self.kind], *(["category"] if with_categories else [])}
        applications = pl.concat(targets).sort("client_id").with_row_index("application")
        ledger = pl.concat(ledgers).select(name if name in shown else pl.lit(None).alias(name) for name in LEDGER)
        return ledger.cast(LEDGER), applications.select(*APPLICATIONS, LABEL)

    def write(self, folder: Path, file_format: str = "csv", *, per_client: bool = True) -> None:
        """Write `targets`, `loan_book` and `transactions/`, which has a file per client or per million rows."""
        (folder / "transactions").mkdir(parents=True)
        targets = []
        for number, (ledger, chunk_targets) in enumerate(self._chunks()):
            targets.append(chunk_targets)
            tables: dict[tuple[Any, ...], pl.DataFrame] = {(f"part{number:04}",): ledger}
            for (name,), table in (ledger.partition_by("client_id", as_dict=True) if per_client else tables).items():
                write_table(self._as_exported(table), folder / "transactions" / f"transactions_{name}.{file_format}")
        names = {"client_id": "CaseId" if self.kind == "category" else "client_id", "as_of": "loan_date"}
        loans = pl.concat(targets)
        write_table(loans.drop("default_date").rename(names), folder / f"targets.{file_format}")
        book = loans.select("client_id", pl.col("as_of").alias("origination_date"), "default_date", *TERMS)
        write_table(book, folder / f"loan_book.{file_format}")

    def _as_exported(self, ledger: pl.DataFrame) -> pl.DataFrame:
        return ledger.select(SHOWN[self.kind]).rename(THESIS_COLUMNS if self.kind == "category" else {})

    def _chunks(self) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
        step = max(1, CHUNK_ROWS // self.rows)
        for start in range(0, self.clients, step):
            random = np.random.default_rng([self.seed, start])
            people = draw_people(random, min(step, self.clients - start), self.rows)
            ids = (pl.int_range(len(people.income), eager=True) + self.first_id + start).cast(pl.String)
            targets = pl.DataFrame({"client_id": ids, "as_of": people.as_of, LABEL: people.default})
            targets = targets.hstack(draw_loans(np.random.default_rng([self.seed, start, 1]), people))
            yield draw_ledger(random, people, ids, described=self.kind == "description"), targets
