"""The record of how the files were read, which `inspect` prints and every run keeps."""

from collections.abc import Sequence
from datetime import date

from pydantic import BaseModel

from txscore_core.errors import InputError, Origin, private, worded
from txscore_core.ingest.layout.conventions import Conventions

SHOWN_PROBLEMS = 200
SHOWN_NAMES = 5


class InputProblem(BaseModel):
    """Something wrong with a file, or with `rows` of its rows, of which this is the first."""

    file: str
    row: int | None = None
    column: str | None = None
    value: str | None = None
    message: str
    rows: int = 1
    clients_known: bool = True
    clients: tuple[str, ...] = ()
    """Those whom it makes unreadable."""

    def place(self) -> tuple[str, int, str, str]:
        return self.file, self.row or 0, self.column or "", self.message

    def __str__(self) -> str:
        if self.row is None:
            return f"{self.file}: {self.message}"
        value = private(repr(self.value)) if self.value else "an empty cell"
        more = f" ({self.rows:,} such rows)" if self.rows > 1 else ""
        return f"{self.file}, row {self.row}, column {self.column!r}: {value} {self.message}{more}"


class LayoutSummary(BaseModel):
    files: int
    example: str
    columns: dict[str, str]
    """The column, or the file's name, by role."""
    ignored: list[str]
    conventions: list[str]
    proved: list[str] = []
    inferred: list[str] = []

    def lines(self) -> list[str]:
        return [
            f"Layout of {_count(self.files, 'file')}" + (self.example and f", such as {private(self.example)}"),
            *(f"  {role:<11} <- {column}" for role, column in self.columns.items()),
            *([f"  not used:     {', '.join(map(repr, self.ignored))}"] if self.ignored else []),
            f"  conventions:  {'; '.join(self.conventions)}",
            *(f"  proved:       {claim}" for claim in self.proved),
            *(f"  inferred:     {claim}" for claim in self.inferred),
        ]


class IngestSummary(BaseModel):
    """`rows_read`, the rows under the headers, is `rows_used` plus the rows set aside."""

    layouts: list[LayoutSummary]
    conventions: Conventions
    files: int
    bad_files: int
    passed_over: list[str]
    clients: int
    unreadable_clients: int
    first_date: date | None
    last_date: date | None
    rows_read: int
    rows_used: int
    set_aside: dict[str, int]
    problems: list[InputProblem]
    unreconciled_clients: int = 0
    breaks: list[str] = []
    """Where their balances first fail to add up, for the first few of them."""
    digest: str
    """Of the files' content, and of the ids in their names."""

    def withheld(self) -> "IngestSummary":
        """Without file names, client ids or cells, for a model's folder and its report."""

        def plain(text: str) -> str:
            return worded(text, Origin.COMMAND, withhold=True)

        layouts = [
            LayoutSummary(
                **dict(layout, example="", conventions=[*map(plain, layout.conventions)])
                | {"columns": {role: plain(column) for role, column in layout.columns.items()}}
            )
            for layout in self.layouts
        ]
        return self.model_copy(update={"layouts": layouts, "passed_over": [], "problems": [], "breaks": []})

    def lines(self) -> list[str]:
        """The summary as plain text. It counts the problems, and `Ledger.check` lists them."""
        lines = [line for layout in self.layouts for line in layout.lines()]
        lines.append(f"Files:    {self.files:,}" + (f", {self.bad_files:,} with problems" if self.bad_files else ""))
        if self.passed_over:
            more = len(self.passed_over) - SHOWN_NAMES
            names = private(", ".join(self.passed_over[:SHOWN_NAMES])) + (f" and {more:,} more" if more > 0 else "")
            lines.append(f"          passed over, as no statements: {names}")
        left_out = f", and {self.unreadable_clients:,} unreadable" if self.unreadable_clients else ""
        lines.append(f"Clients:  {self.clients:,}{left_out}")
        if self.first_date:
            lines.append(f"Dates:    {self.first_date} to {self.last_date}")
        aside = self.rows_read - self.rows_used
        lines.append(f"Rows:     {self.rows_read:,} read = {self.rows_used:,} used + {aside:,} set aside")
        lines += [f"          {count:,} {reason}" for reason, count in self.set_aside.items()]
        if self.unreconciled_clients:
            lines.append(f"Unreconciled: the balances of {_count(self.unreconciled_clients, 'client')} do not add up.")
            lines += [f"  {place}" for place in self.breaks]
            if self.breaks and (more := self.unreconciled_clients - len(self.breaks)):
                lines.append(f"  and {more:,} more")
            lines.append("  Rows may be missing or altered. Get these statements from the bank again.")
        return lines


def problems_error(problems: Sequence[InputProblem], advice: str = "") -> InputError:
    if len(problems) == 1:
        return InputError(f"{problems[0]}\n{advice}".strip())
    lines = [f"{len(problems):,} problems in {_count(len({one.file for one in problems}), 'file')}:"]
    lines += [f"  {problem}" for problem in problems[:SHOWN_PROBLEMS]]
    if len(problems) > SHOWN_PROBLEMS:
        lines.append(f"  and {len(problems) - SHOWN_PROBLEMS:,} more")
    return InputError("\n".join([*lines, advice]).strip())


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
