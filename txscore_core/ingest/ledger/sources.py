"""A *source* is one client's rows under one account number in one file. It is the unit that is put together."""

import re
from collections.abc import Mapping, Sequence

import polars as pl

from txscore_core.ingest.files import printable

# A row for each of a run's files, by number. `checked` says whether its balances must add up, and is null
# where the layout is new to the model. `export` follows the order of the paths, which no cache changes.
FILES = pl.Schema({"path": pl.String, "export": pl.UInt32, "layout": pl.String, "checked": pl.Boolean})
# The parts of a Parquet dataset are one export: its rows are dealt among them, and never repeated.
PART = re.compile(r"(?i)(?<=[/\\])(?:part|data)[-_]\d[^/\\]*\.(?:parquet|pq)$")
# No statement for this many days means that one is missing. It is the length of the shortest month.
MISSING_DAYS = 28
# For one client at a time. Telling more apart takes time that grows with their square.
MAX_ACCOUNTS = 200
DAY = pl.col("date")


def describe_files(paths: Sequence[str], layouts: Mapping[int, str], adds_up: Mapping[str, bool]) -> pl.DataFrame:
    """FILES. `adds_up` is by layout."""
    exports = [PART.sub("", path) if path.endswith(("parquet", "pq")) else path for path in paths]
    number = {export: place for place, export in enumerate(sorted(set(exports)))}
    keys = [layouts.get(file, "") for file in range(len(paths))]
    checked = [*map(adds_up.get, keys)]
    return pl.DataFrame([[*map(printable, paths)], [*map(number.get, exports)], keys, checked], FILES, orient="col")


def by_source(rows: pl.DataFrame, files: pl.DataFrame) -> pl.DataFrame:
    """The rows with a `client` and a `source` number, and each source's rows from its oldest to its newest."""
    place = pl.col("place")
    rows = rows.hstack(files.drop("path")[rows["file"]]).with_row_index("place")
    rows = rows.with_columns(client=place.min().over("client_id"))
    rows = rows.with_columns(source=place.min().over("client", "export", "account"))
    days = DAY.filter(pl.col("stated").is_null())
    newest_first = (days.first() > days.last()).over("source")
    rows = rows.with_columns(place=pl.when(newest_first).then(pl.len() - place).otherwise(place))
    return rows.sort("client", "source", "place")


def are_different(one: str | None, other: str | None) -> bool:
    """Whether two account numbers tell accounts apart. A masked number shows only its last four characters."""
    if one is None or other is None or one == other:
        return False
    is_masked = len(one) != len(other) or "xx" in one or "xx" in other
    return not (is_masked and one[-4:].zfill(4) == other[-4:].zfill(4) and one[-1].isdigit())
