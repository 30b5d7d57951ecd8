"""Lists the problems, and the clients whom they make unreadable. Nobody is scored on part of their files."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from txscore_core.errors import private
from txscore_core.ingest import notes
from txscore_core.ingest.files import printable
from txscore_core.ingest.ledger.clients import Owner
from txscore_core.ingest.summary import InputProblem

OF_ONE_ROW = [notes.BAD_VALUE, notes.CURRENCY]
# Words that mark a file of many clients.
BULK = re.compile(r"(?i)(?<![a-z])(all|archive|backup|batch|clients|customers|data|ledger|part)(?![a-z])")


@dataclass(frozen=True)
class Unreadable:
    problems: list[InputProblem]
    clients: list[str]
    rows: int


def find_unreadable(
    paths: Sequence[str],
    owners: Sequence[Owner],
    rows: pl.LazyFrame,
    faults: pl.DataFrame,
    doubts: Sequence[tuple[int, str, str]],
) -> Unreadable:
    """`faults` are NOTES whose answers are messages; those on a currency also name the `currency`.

    Each of the `doubts` is a file, the one client in it that is in doubt, and a message.
    """
    if faults.is_empty() and not doubts:
        return Unreadable([], [], 0)
    shown = [private(printable(path)) for path in paths]
    refused, others = faults.filter(topic=notes.REFUSED), faults.filter(pl.col("topic") != notes.REFUSED)
    whose = _whose(refused["file"].to_list(), paths, owners, rows)
    spoiled = _spoiled(rows, faults)
    in_file = dict(spoiled.group_by("file").agg(pl.col("client_id").unique().sort()).collect().rows())
    examples = others.lazy().filter(pl.col("topic").is_in(OF_ONE_ROW)).select("file", "row")
    on_row = {(file, row): [client] for file, row, client in spoiled.join(examples, ["file", "row"]).collect().rows()}
    in_doubt = defaultdict[tuple[int, str], list[str]](list)
    for file, client, message in doubts:
        in_doubt[file, message].append(client)
    problems = [
        InputProblem(file=shown[file], message=text, clients=tuple(ids)) for (file, text), ids in in_doubt.items()
    ]
    for problem, place in zip(notes.as_problems(others, shown), others["file", "row"].rows(), strict=True):
        problems.append(problem.model_copy(update={"clients": tuple(on_row.get(place) or in_file.get(place[0], ()))}))
    for problem, owner in zip(notes.as_problems(refused, shown), whose, strict=True):
        problems.append(problem.model_copy(update={"clients_known": bool(owner), "clients": (owner,) if owner else ()}))
    clients = sorted(set(filter(None, whose)).union(*in_file.values(), *in_doubt.values()))
    left_out = rows.select((pl.col("client_id").is_in(clients).fill_null(True) & pl.col("stated").is_null()).sum())
    return Unreadable(sorted(problems, key=InputProblem.place), clients, left_out.collect().item())


def _spoiled(rows: pl.LazyFrame, faults: pl.DataFrame) -> pl.LazyFrame:
    """A bad row spoils its client. One whose client is unknown spoils everyone in its file."""
    anonymous = rows.filter(pl.col("client_id").is_null()).select("file").unique().collect()["file"]
    whole_files = faults.filter(~pl.col("topic").is_in(OF_ONE_ROW))["file"]
    spoiled = pl.col("amount").is_null() | pl.col("file").is_in([*whole_files, *anonymous])
    for (currency,), same in faults.filter(topic=notes.CURRENCY).group_by("currency"):
        spoiled |= (pl.col("currency") == currency) & pl.col("file").is_in(same["file"].to_list())
    return rows.filter(spoiled).select("file", "row", "client_id").drop_nulls("client_id")


def _whose(
    refused: Sequence[int], paths: Sequence[str], owners: Sequence[Owner], rows: pl.LazyFrame
) -> list[str | None]:
    """The client of each file that did not open, where the other files show that its path gives an id."""
    if not refused:
        return []
    client = pl.col("client_id")
    clients = set(rows.select(client.unique()).collect().to_series())
    bulk_shapes, own_shapes, folders = set(), set(), set[Path]()
    for file, low, high in rows.group_by("file").agg(low=client.min(), high=client.max()).collect().rows():
        name = owners[file].client or ""
        if (folder := Path(paths[file]).parent) not in folders:
            folders.update([folder, *folder.parents])
        if low == high == name:
            own_shapes.add(_shape(name))
        elif low != high:
            bulk_shapes.add(_shape(name))

    def whose(path: Path, owner: Owner) -> str | None:
        name = owner.client
        if not name or _shape(name) in bulk_shapes:
            return None
        if name in clients:
            return name
        if owner.by_folder:  # A folder that other clients' files share is nobody's.
            return name if own_shapes and path.parent not in folders else None
        # `123/old.xls` and `123_old.xls` may hold more rows of client 123.
        if near := next((near for near in (owner.within, re.split("[ _]", name)[0]) if near in clients), None):
            return near
        if _shape(name) in own_shapes:
            return name
        return None if bulk_shapes or not own_shapes or BULK.search(name) else name

    return [whose(Path(paths[file]), owners[file]) for file in refused]


def _shape(name: str) -> tuple[object, ...]:
    """Tells `123` from `2024-01`, `123_jan` and `all_clients`."""
    return bool(re.search(r"\d", name)), bool(re.search(r"[^\W\d_]", name)), re.sub(r"[^\W_]", "", name)
