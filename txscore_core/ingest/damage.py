"""Lists the problems, and the clients whom they make unreadable. Nobody is scored on part of their files."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from txscore_core.ingest import notes
from txscore_core.ingest.files import client_in_name, printable
from txscore_core.ingest.summary import Problem


@dataclass(frozen=True)
class Damage:
    problems: list[Problem]
    clients: list[str]
    rows: int


def assess(
    paths: Sequence[str],
    rows: pl.LazyFrame,
    faults: pl.DataFrame,
    sign_doubts: Mapping[int, str],
    id_pattern: str | None,
) -> Damage:
    """`faults` are NOTES whose answers are messages; those on a currency also name the `currency`."""
    if faults.is_empty() and not sign_doubts:
        return Damage([], [], 0)
    shown = [printable(path) for path in paths]
    refused = faults.filter(topic=notes.REFUSED)
    owners = _owners(refused["file"].to_list(), paths, rows, id_pattern)
    problems = [
        *notes.as_problems(faults.filter(pl.col("topic") != notes.REFUSED), shown),
        *(Problem(file=shown[file], message=doubt) for file, doubt in sign_doubts.items()),
    ]
    for problem, owner in zip(notes.as_problems(refused, shown), owners, strict=True):
        problems.append(problem.model_copy(update={"clients_known": owner is not None}))
    whole_files = faults.filter(~pl.col("topic").is_in([notes.BAD_VALUE, notes.CURRENCY]))["file"]
    at_fault = _clients_at_fault(rows, {*whole_files, *sign_doubts}, faults.filter(topic=notes.CURRENCY))
    clients = sorted(at_fault.union(filter(None, owners)))
    left_out = rows.select(pl.col("client_id").is_in(clients).fill_null(True).sum()).collect().item()
    return Damage(sorted(problems, key=Problem.place), clients, left_out)


def _clients_at_fault(rows: pl.LazyFrame, whole_files: Iterable[int], foreign: pl.DataFrame) -> set[str]:
    """A bad row spoils its client. One whose client is unknown spoils everyone in its file."""
    anonymous = rows.filter(pl.col("client_id").is_null()).select("file").unique().collect()["file"]
    spoiled = pl.col("amount").is_null() | pl.col("file").is_in([*whole_files, *anonymous])
    for (currency,), same in foreign.group_by("currency"):
        spoiled |= (pl.col("currency") == currency) & pl.col("file").is_in(same["file"].to_list())
    return set(rows.filter(spoiled).select("client_id").drop_nulls().unique().collect()["client_id"])


def _owners(
    refused: Sequence[int], paths: Sequence[str], rows: pl.LazyFrame, pattern: str | None
) -> list[str | None]:
    """The client of each file that did not open, where other files show that such a name is an id."""
    if not refused:
        return []
    client, names = pl.col("client_id"), [client_in_name(paths[file], pattern) for file in refused]
    of_one, of_many = set(), set()
    for file, low, high in rows.group_by("file").agg(low=client.min(), high=client.max()).collect().rows():
        name = client_in_name(paths[file], pattern) or ""
        if low != high:
            of_many.add(_shape(name))
        elif low == name:
            of_one.add(_shape(name))
    namesakes = rows.select(client).filter(client.is_in(list(filter(None, names)))).unique().collect()
    clients = set(namesakes["client_id"])
    return [
        name if name and _shape(name) not in of_many and (_shape(name) in of_one or name in clients) else None
        for name in names
    ]


def _shape(name: str) -> tuple[object, ...]:
    """Tells `123` from `2024-01`, `123_jan` and `all_clients`."""
    return bool(re.search(r"\d", name)), bool(re.search(r"[^\W\d_]", name)), re.sub(r"[^\W_]", "", name)
