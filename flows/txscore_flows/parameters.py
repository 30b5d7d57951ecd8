"""Parameters that flows share. The descriptions are the help in the dashboard's run form."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated
from uuid import uuid4

from pydantic import AfterValidator, BeforeValidator, Field, PlainSerializer, ValidationInfo

from txscore_core.settings import Settings
from txscore_flows.runs import current_run


def _absolute(path: Path | None, info: ValidationInfo) -> Path | None:
    """Tasks may run on workers that have another current folder."""
    return path and ((info.context or Path()) / path.expanduser()).absolute()


DEFAULTS = Settings()
ABSOLUTE = AfterValidator(_absolute)
ONE_OR_MORE = BeforeValidator(lambda given: [given] if isinstance(given, str | Path) else given)
# For a parameter that may name a client. Prefect's database gets this in its place.
PRIVATE = PlainSerializer(lambda _: "[withheld]")

Paths = Annotated[
    list[Annotated[Path, ABSOLUTE]],
    ONE_OR_MORE,
    PlainSerializer(lambda paths: [f"[{len(paths):,} withheld]"]),
    Field(description="Transaction files, or folders of them."),
]
Targets = Annotated[Path, ABSOLUTE, Field(description="The file of past applications, with a `default` column.")]
Applications = Annotated[Path | None, ABSOLUTE, Field(description="Who applies, and when. Left empty: every client.")]
ModelFolder = Annotated[Path, ABSOLUTE, Field(description="A folder that `train` wrote.")]
OutFolder = Annotated[Path, ABSOLUTE, Field(description="The folder to write.")]
OutTable = Annotated[Path, ABSOLUTE, Field(description="The .csv, .xlsx or .parquet file to write.")]
Overwrite = Annotated[bool, Field(description="Replace an earlier output of the same name.")]
Dated = Annotated[bool, Field(description="Add the date and time to the output's name.")]
SkipBadFiles = Annotated[bool, Field(description="Leave out, whole, the clients who have an unreadable file.")]


def output_path(out: Path, dated: bool, *, table: bool = False) -> Path:
    """`scores.csv` dated is `scores-2027-01-02T020000Z-1a2b.csv`: the time, then the end of the run's id."""
    if not dated:
        return out
    stamp = f"-{datetime.now(UTC):%Y-%m-%dT%H%M%SZ}-{str(current_run.get() or uuid4())[-4:]}"
    return out.with_stem(out.stem + stamp) if table else Path(f"{out}{stamp}")
