"""loan book -> targets."""

from datetime import date
from pathlib import Path
from typing import Annotated

from pydantic import Field

from txscore_core.outcomes.targets import label_book
from txscore_core.outputs import Output
from txscore_core.settings import Settings
from txscore_flows.flow import Outcome, flow
from txscore_flows.parameters import ABSOLUTE, DEFAULTS, Dated, OutTable, Overwrite, output_path

Book = Annotated[Path, ABSOLUTE, Field(description="The loan book: a row per loan, or per loan and month.")]
AsAt = Annotated[date | None, Field(description="The day up to which the book is complete. Left empty: its latest.")]
Months = Annotated[int, Field(ge=1, le=600, description="A default counts within this many months of origination.")]
DaysPastDue = Annotated[int, Field(ge=1, description="The arrears that make a default, in a book that has them.")]


@flow("input")
def label(
    book: Book,
    out: OutTable,
    as_at: AsAt = None,
    months: Months = 12,
    days_past_due: DaysPastDue = 90,
    overwrite: Overwrite = False,
    dated: Dated = False,
    settings: Settings = DEFAULTS,
) -> Outcome:
    """Turn a loan book into targets. A loan that is younger than the window gets no outcome."""
    output = Output(output_path(out, dated, table=True), overwrite=overwrite)
    output.check([book])
    targets = label_book(book, settings.input, as_at=as_at, months=months, days_past_due=days_past_due)
    output.write_table(targets.table)
    return Outcome(output.path, [*targets.lines(), f"Targets: {output.path}"])
