"""Settles what each file leaves open, and finds the clients whose files cannot be trusted."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import polars as pl

from txscore_core.errors import InputError
from txscore_core.ingest import notes
from txscore_core.ingest.cells import FIRST, OPEN, SECOND
from txscore_core.ingest.conventions import Conventions, Reading
from txscore_core.ingest.dates import YEAR_FIRST, day_order
from txscore_core.ingest.files import client_in_name, printable
from txscore_core.ingest.layout import Layout, words
from txscore_core.ingest.notes import Findings, as_problems
from txscore_core.ingest.numbers import same_currency
from txscore_core.ingest.signs import settle_signs
from txscore_core.ingest.summary import Problem
from txscore_core.settings.input import InputSettings

QUESTIONS = {
    notes.DAY_ORDER: ("day first", "month first", 'date_format = "%d/%m/%Y" or "%m/%d/%Y"'),
    notes.DECIMAL: ("with a decimal point", "with a decimal comma", 'decimal = "." or ","'),
}


@dataclass(frozen=True)
class Choice:
    """The answer to one two-way question: by layout, and for the files that left it open."""

    second_by_layout: dict[str, bool]
    second_files: list[int]
    doubts: pl.DataFrame


@dataclass(frozen=True)
class Settled:
    conventions: Conventions
    reading: Reading
    layouts: dict[int, Layout]
    problems: list[Problem]
    open_topics: set[str]
    unreadable_rows: int


def choose(
    found: pl.DataFrame,
    topic: str,
    layout_of: Mapping[int, str],
    settings: InputSettings,
    saved: Mapping[str, bool] | None,
) -> Choice:
    """By the file's own evidence, else the settings, else its layout's other files.

    With `saved` answers, the layout's files in training take the place of those in this batch.
    """
    given = day_order(settings.date_format) if topic == notes.DAY_ORDER else None
    if topic == notes.DECIMAL and settings.decimal:
        given = FIRST if settings.decimal == "." else SECOND
    found = found.filter(topic=topic) if found.height else found
    files: dict[str, set[int]] = defaultdict(set)
    for file, answer in zip(found["file"].to_list(), found["answer"].to_list(), strict=True):
        files[answer].add(file)
    mixed = files[FIRST] & files[SECOND]
    firsts, seconds = ({layout_of[file] for file in files[answer] - mixed} for answer in (FIRST, SECOND))
    agreed = (
        {layout: layout in seconds for layout in sorted(firsts ^ seconds)} if saved is None else dict(saved)
    )
    waiting = files[OPEN] - files[FIRST] - files[SECOND]
    if given:
        agreed |= {layout_of[file]: given == SECOND for file in sorted(waiting)}
    unsettled = {file for file in waiting if layout_of[file] not in agreed}
    against = files[OPEN] & files[SECOND if given == FIRST else FIRST] - mixed if given else set()
    second = files[SECOND] & files[OPEN] | {file for file in waiting if agreed.get(layout_of[file])}

    first_way, second_way, setting = QUESTIONS[topic]
    doubts = [
        (
            files[YEAR_FIRST],
            YEAR_FIRST,
            'may start with its year. Set date_format, such as "%y-%m-%d", under [input].',
        ),
        (unsettled, OPEN, f"can be read {first_way} or {second_way}. Set {setting} under [input]."),
        (mixed, FIRST, f"is written {first_way}, unlike other rows of the file. Use one form."),
        (mixed, SECOND, f"is written {second_way}, unlike other rows of the file. Use one form."),
        (against, SECOND if given == FIRST else FIRST, f"contradicts {setting.split()[0]} under [input]."),
    ]
    examples = [
        found.filter(pl.col("file").is_in(list(files)), answer=answer).with_columns(answer=pl.lit(message))
        for files, answer, message in doubts
        if files
    ]
    return Choice(agreed, sorted(second), pl.concat([found.clear(), *examples]))


def settle(
    paths: Sequence[str],
    found: Findings,
    rows: pl.LazyFrame,
    settings: InputSettings,
    saved: Conventions | None,
) -> Settled:
    """`rows` are read only if a file has a problem or looks like a card export."""
    parse_layout = cache(Layout.model_validate_json)
    layouts = {file: parse_layout(layout) for file, layout, _ in found.pieces.rows()}
    if saved is None:
        _check_named_columns(set(map(parse_layout, found.pieces["layout"].unique())), settings)
    keys = {file: layout.key for file, layout in layouts.items()}
    days = choose(found.notes, notes.DAY_ORDER, keys, settings, saved.month_first if saved else None)
    marks = choose(found.notes, notes.DECIMAL, keys, settings, saved.decimal_comma if saved else None)
    by_columns = {file: layout.columns_key for file, layout in layouts.items()}
    signs = settle_signs(found.signs, rows, by_columns, settings, saved)
    currency, foreign = _currencies(found.notes, saved)
    refused = found.notes.filter(topic=notes.REFUSED)
    in_rows = pl.concat([found.notes.filter(topic=notes.BAD_VALUE), foreign])
    in_files = pl.concat([days.doubts, marks.doubts])

    problems: list[Problem] = []
    unreadable: set[str] = set()
    unreadable_rows = 0
    if refused.height or in_rows.height or in_files.height or signs.doubts:
        shown = [printable(path) for path in paths]
        problems += as_problems(pl.concat([in_rows, in_files]), shown)
        problems += [Problem(file=shown[file], message=doubt) for file, doubt in signs.doubts.items()]
        whole_files = {*in_files["file"], *refused["file"], *signs.doubts}
        unreadable = _clients_at_fault(rows, whole_files, foreign)
        owners = _owners(refused["file"].to_list(), paths, rows, settings.id_pattern)
        unreadable |= set(filter(None, owners))
        left_out = pl.col("client_id").is_in(list(unreadable)).fill_null(True)
        unreadable_rows = rows.select(left_out.sum()).collect().item()
        for problem, owner in zip(as_problems(refused, shown), owners, strict=True):
            problems.append(problem.model_copy(update={"clients_known": owner is not None}))
    conventions = saved or Conventions(
        month_first=days.second_by_layout,
        decimal_comma=marks.second_by_layout,
        money_out_positive=signs.money_out_positive,
        balance_is_debt=signs.balance_is_debt,
        currency=currency,
    )
    reading = Reading(
        month_first=days.second_files,
        decimal_comma=marks.second_files,
        money_out_positive=signs.flipped_amounts,
        balance_is_debt=signs.flipped_balances,
        unreadable_clients=sorted(unreadable),
    )
    problems.sort(key=Problem.place)
    if not layouts and not problems:
        raise InputError(f"{printable(paths[0])}: it lists applications, and there are no transaction files.")
    return Settled(conventions, reading, layouts, problems, set(in_files["topic"]), unreadable_rows)


def _check_named_columns(layouts: Collection[Layout], settings: InputSettings) -> None:
    """A misspelt name must not pass for a column that these files happen to lack."""
    found = {words(name) for layout in layouts for name in layout.names}
    for role, name in settings.columns:
        if isinstance(name, str) and name and layouts and words(name) not in found:
            raise InputError(f"no file has the column {name!r}, which [input.columns] gives as {role}.")


def _currencies(found: pl.DataFrame, saved: Conventions | None) -> tuple[str | None, pl.DataFrame]:
    """The portfolio's currency, and notes on the rows in another."""
    found = found.filter(topic=notes.CURRENCY)
    if found.is_empty():
        return None, found
    commonest = pl.col("answer").sort_by(pl.col("count").sum().over("answer"), "answer").last()
    main = saved.currency if saved else found.select(commonest).item()
    if main is None:  # Training saw no currency, so each file need only agree with itself.
        own = pl.col("answer").sort_by("count", "answer").last().over("file")
    found = found.with_columns(main=own if main is None else pl.lit(main))
    differs = [not same_currency(*pair) for pair in found.select("answer", "main").rows()]
    message = pl.format(
        "is in {}, a second currency beside {}. Convert it; or, if the amounts are converted already, "
        'set currency = "" under [input.columns].',
        "answer",
        "main",
    )
    return main, found.filter(differs).with_columns(topic="answer", answer=message).drop("main")


def _clients_at_fault(rows: pl.LazyFrame, whole_files: Iterable[int], foreign: pl.DataFrame) -> set[str]:
    """A bad row spoils its client. One whose client is unknown spoils everyone in its file."""
    anonymous = rows.filter(pl.col("client_id").is_null()).select("file").unique().collect()["file"]
    spoiled = pl.col("amount").is_null() | pl.col("file").is_in([*whole_files, *anonymous])
    for (currency,), same in foreign.group_by("topic"):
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
    clients = set(
        rows.filter(client.is_in(list(filter(None, names)))).select(client.unique()).collect()["client_id"]
    )
    return [
        name if name and _shape(name) not in of_many and (_shape(name) in of_one or name in clients) else None
        for name in names
    ]


def _shape(name: str) -> tuple[object, ...]:
    """Tells `123` from `2024-01`, `123_jan` and `all_clients`."""
    return bool(re.search(r"\d", name)), bool(re.search(r"[^\W\d_]", name)), re.sub(r"[^\W_]", "", name)
