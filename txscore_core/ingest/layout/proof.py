"""Lets the balances choose how each file is read. A change is kept only where more of them add up."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import permutations
from typing import NamedTuple

import polars as pl

from txscore_core.ingest.layout.cells import ParsedCells
from txscore_core.ingest.layout.chain import LINKS, count_links, statements
from txscore_core.ingest.layout.header import lacking
from txscore_core.ingest.layout.inference import Spare
from txscore_core.ingest.layout.layout import MONEY, NUMBERS, Layout
from txscore_core.ingest.layout.names import has_hint, money_role
from txscore_core.ingest.layout.rows import parse_rows, reread

MAX_CHANGES = 6
TRIAL_CLIENTS, TRIAL_ROWS = 20, 30
# Chance makes a few links in a long file. A tampered one has a few breaks, and a jumbled one many.
BREAKS_PER_LINK = 3
# This many links from a statement's start are no chance, whatever follows them.
CERTAIN_RUN = 4


class Score(NamedTuple):
    links: int = 0
    breaks: int = 0
    turns: int = 0
    run: int = 0

    @property
    def is_whole(self) -> bool:
        return self.links > 0 and not self.breaks

    @property
    def is_certain(self) -> bool:
        return self.links >= CERTAIN_RUN and not self.breaks

    @property
    def proves(self) -> bool:
        return self.run >= CERTAIN_RUN or (self.links > 0 and self.breaks <= BREAKS_PER_LINK * self.links)


class ProvedReading(NamedTuple):
    """Files under their final layout, their parsed rows, and what the balances say of them."""

    cells: ParsedCells
    rows: pl.DataFrame
    chain: pl.DataFrame
    links: pl.DataFrame
    scores: dict[int, Score]
    decimal_comma: dict[int, bool]
    """For the files whose balances add up better with one decimal mark."""

    @property
    def proved_files(self) -> list[int]:
        return [file for file, score in self.scores.items() if score.proves]

    def score(self, file: int) -> Score:
        return self.scores.get(file, Score())

    def only(self, files: set[int]) -> "ProvedReading":
        return _check(cells := self.cells.only(files), parse_rows(cells))


def choose_readings(cells: ParsedCells, spare: Spare, changes: int = 0) -> Iterator[ProvedReading]:
    """The files in groups, each under the layout that its balances support best."""
    reading = _check(cells, parse_rows(cells))
    best = _best_changes(reading, spare) if changes < MAX_CHANGES and not cells.layout.source else {}
    groups = defaultdict(set)
    for file, layout in best.items():
        groups[layout].add(file)
    for layout, same in groups.items():
        yield from choose_readings(cells.only(same).under(layout), spare, changes + 1)
    if not best:
        yield reading
    elif rest := cells.file_numbers - best.keys():
        yield reading.only(rest)


def _best_changes(reading: ProvedReading, spare: Spare) -> dict[int, Layout]:
    """For each file that one change improves, the layout with the best one."""
    cells = reading.cells
    has_fee = "fee" in cells.roles and not cells.layout.fees  # It may hide on a row that no balance checks.
    files = {file for file in cells.file_numbers if has_fee or not reading.score(file).is_whole}
    layouts = list(_alternatives(cells, spare, bool(reading.scores))) if files else []
    if not (layouts := [layout for layout in layouts if not lacking(dict(layout.roles))]):
        return {}
    trial = _trial(reading, files)
    scores, best = {file: trial.score(file) for file in files}, dict[int, Layout]()
    for layout in layouts:
        other = trial.cells.under(layout)
        for file, score in _check(other, reread(other, trial.rows)).scores.items():
            if file in files and _is_better(score, scores[file], layout, best.get(file, cells.layout)):
                scores[file], best[file] = score, layout
        if not (files := {file for file in files if not (file in best and scores[file].is_certain)}):
            break
    return best


def _trial(reading: ProvedReading, files: set[int]) -> ProvedReading:
    """The rows to try changes on: of each file's first clients, and only their first rows to look for a balance."""
    cells, client = reading.cells, pl.col("client_id")
    chosen = pl.col("file").is_in(files)
    if "client_id" in cells.roles:
        has_fee = cells.numbers(cells.roles["fee"])["value"].fill_null(0) != 0 if "fee" in cells.roles else False
        firsts = [
            pl.when(one).then(client).drop_nulls().unique(maintain_order=True).head(TRIAL_CLIENTS)
            for one in (pl.lit(True), pl.col("has_fee"))
        ]
        rows = reading.rows.select("file", client, has_fee=has_fee)
        clients = rows.group_by("file").agg(pl.concat(firsts)).explode("client_id", empty_as_null=True)
        chosen &= pl.struct("file", client).is_in(clients.to_struct().implode()) | client.is_null()
    if "balance" not in cells.roles:
        chosen &= (pl.int_range(pl.len()).over("file", client) < TRIAL_ROWS) | pl.col("file").is_in(
            list(reading.scores)
        )
    if (kept := reading.rows.select(chosen).to_series()).all():
        return reading
    return _check(ParsedCells(cells.table.sample(kept), cells.settings, cells.owners), reading.rows.filter(kept))


def _is_better(new: Score, old: Score, layout: Layout, old_layout: Layout) -> bool:
    if not new.proves or new.links != old.links:
        return new.proves and new.links > old.links
    roles = dict(layout.roles)
    if layout.balance_per_account and new.breaks < old.breaks:
        # A column that merely changes where rows were deleted does not make two accounts of one.
        is_named = "account" not in layout.by_balances or has_hint([layout.names[roles["account"]]], "account")
        return is_named or new.turns < old.turns
    return new == old and not old_layout.fees and layout.fees == ((roles.get("fee"), -1),)


def _alternatives(cells: ParsedCells, spare: Spare, has_balances: bool) -> Iterator[Layout]:
    """The layouts that differ from this one by one change. What the settings give is never changed."""
    layout, roles, chosen = cells.layout, cells.roles, cells.settings.columns
    is_fixed = any(getattr(chosen, role) for role in MONEY if role in roles)
    amounts = [dict.fromkeys(MONEY) | dict(amount) for amount in spare.amounts if not is_fixed]
    taken = {*(roles.get(role) for role in NUMBERS), *(at for at, _ in layout.fees)}
    unused = [at for at in spare.numbers if at not in taken]
    balances = [layout] if "balance" in roles else []
    if chosen.balance is None and ("balance" not in roles or "balance" in layout.by_balances):
        for amount in amounts if layout.is_guessed and amounts else [{}]:
            for at in sorted(set(spare.numbers if amount else unused) - set(amount.values())):
                if not money_role(layout.names[at]):
                    balances.append(layout.with_roles(amount | {"balance": at}, "by_balances"))
    for before_row in (False, True) if not layout.balance_in_titles else ():
        yield from (new for one in balances if (new := one.changed(balance_before_row=before_row)) != layout)
    if not has_balances:
        return
    for amount in amounts:
        if taken.isdisjoint(at for at in amount.values() if at is not None) or len(set(amount.values())) > 2:
            yield layout.with_roles(amount, "by_balances")
    if chosen.fee != "":
        for at in [*([roles["fee"]] if "fee" in roles and not layout.fees else []), *unused]:
            yield from (layout.changed(fees=(*layout.fees, (at, sign))) for sign in (-1, 1))
    if layout.is_guessed and "debit" in roles and not layout.fees:  # The two may be an amount and its fee.
        for main, fee in permutations([roles["debit"], roles["credit"]]):
            yield layout.with_roles(dict.fromkeys(MONEY) | {"amount": main}, "by_balances").changed(fees=((fee, -1),))
    if not layout.balance_per_account and chosen.account != "":
        named = [roles["account"]] if "account" in roles else []
        for at in named + [at for at in spare.words if not chosen.account and at not in taken]:
            yield layout.with_roles({"account": at}, "by_balances").changed(balance_per_account=True)
    if not layout.balance_in_date_order:
        yield layout.changed(balance_in_date_order=True)


def _check(cells: ParsedCells, rows: pl.DataFrame) -> ProvedReading:
    if cells.layout.source or rows["balance"].null_count() == rows.height:
        return ProvedReading(cells, rows, rows.clear(), LINKS.to_frame(), {}, {})
    chain, links, scores = _links(rows, cells.layout, False)
    if not (rows["other_amount"].count() or rows["other_balance"].count()):
        return ProvedReading(cells, rows, chain, links, scores, {})
    others = _links(rows, cells.layout, True)[2]
    pairs = {file: (score, others[file]) for file, score in scores.items()}
    comma = {file: two.links > one.links for file, (one, two) in pairs.items() if one.links != two.links}
    if files := [file for file, is_comma in comma.items() if is_comma]:
        chain, links, scores = _links(rows, cells.layout, pl.col("file").is_in(files))
    return ProvedReading(
        cells, rows, chain, links, scores, {file: comma[file] for file in comma if scores[file].proves}
    )


def _links(
    rows: pl.DataFrame, layout: Layout, other: pl.Expr | bool
) -> tuple[pl.DataFrame, pl.DataFrame, dict[int, Score]]:
    chain = statements(rows, layout, other=other)
    links = count_links(chain, layout)
    totals = links.group_by("file").agg(pl.col("links", "breaks", "turns").sum(), pl.col("run").max())
    return chain, links, {file: Score(*numbers) for file, *numbers in totals.rows()}
