"""Says in words how the files of one layout were read: what was proved, and what was inferred."""

from collections.abc import Collection, Iterator, Mapping

import polars as pl

from txscore_core.errors import private, setting
from txscore_core.ingest import notes
from txscore_core.ingest.layout.conventions import Corrections, Statements
from txscore_core.ingest.layout.layout import MONEY, Layout
from txscore_core.ingest.summary import LayoutSummary
from txscore_core.ingest.values.parsing import FIRST, OPEN, SECOND
from txscore_core.ingest.values.shapes import CODES

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
# These columns only back up others.
MINOR_ROLES = ("second_date", "second_amount", "fee", "type")
# For each topic and answer, the number of files and of rows that gave it.
Counts = Mapping[tuple[str, str], tuple[int, int]]


def describe(
    layout: Layout,
    files: Collection[int],
    example: str,
    found: pl.DataFrame,
    corrections: Corrections,
    open_topics: Collection[str],
) -> LayoutSummary:
    """`found` are the run's NOTES, and `open_topics` those on which some file was refused."""
    own = found.filter(pl.col("file").is_in(files), ~pl.col("topic").is_in([notes.BAD_VALUE, notes.SET_ASIDE]))
    totals = own.group_by("topic", "answer").agg(pl.col("file").n_unique(), pl.col("count").cast(pl.Int64).sum())
    counts = {(topic, answer): (in_files, rows) for topic, answer, in_files, rows in totals.rows()}
    roles = {role: [at] for role, at in layout.roles if role not in MINOR_ROLES}
    if "type" in dict(layout.roles) and (notes.SIGNS, notes.DIRECTED) in counts:
        roles["flag"] = [dict(layout.roles)["type"]]
    roles |= {"fee": [at for at, _ in layout.fees]} if layout.fees else {}
    used = {at for places in roles.values() for at in places}
    if layout.source:  # Its fields are the format's own.
        roles, used = (
            {role: places for role, places in roles.items() if role == "client_id"},
            {*range(len(layout.names))},
        )
    conventions = [f"read as {layout.source}"] if layout.source else []
    conventions += [f"separated by {SEPARATORS[layout.separator]}"] if layout.separator else []
    conventions += _two_way_choices(counts, set(files), corrections, open_topics)
    conventions += sorted(
        f"currency {answer if answer in CODES.split('|') else private(answer)}"
        for topic, answer in counts
        if topic == notes.CURRENCY
    )
    conventions += _signs(layout, counts, set(files), corrections)
    return LayoutSummary(
        files=len(files),
        example=example,
        columns={role: " and ".join(_name(layout, at) for at in places) for role, places in roles.items()},
        ignored=[name for at, name in enumerate(layout.names) if name and at not in used],
        conventions=conventions,
        proved=list(_proved(layout, counts, len(files))),
        inferred=list(_inferred(layout, roles, counts, set(files), corrections)),
    )


def _name(layout: Layout, at: int) -> str:
    return repr(layout.names[at]) if layout.names[at] else layout.title(at)


def _two_way_choices(counts: Counts, files: set[int], made: Corrections, open_topics: Collection[str]) -> Iterator[str]:
    for topic, second_files, first, second in [
        (notes.DAY_ORDER, made.month_first, "day first", "month first"),
        (notes.DECIMAL, made.decimal_comma, "decimal point", "decimal comma"),
    ]:
        shown = [way for way, answer in [(first, FIRST), (second, SECOND)] if (topic, answer) in counts]
        if shown:
            yield shown[0] if len(shown) == 1 else f"{first} or {second}, file by file"
        elif (topic, OPEN) in counts and topic not in open_topics:
            yield second if files.intersection(second_files) else first


def _signs(layout: Layout, counts: Counts, files: set[int], corrections: Corrections) -> Iterator[str]:
    if turned := _files_of(corrections.money_out_positive, files):
        where = "" if turned == files and not corrections.money_out_positive.clients else " where the rows show it"
        yield f"purchases are positive, so signs are reversed{where}"
    elif (notes.SIGNS, notes.BY_STEPS) in counts:
        yield "amounts have no signs, and go the way that the balance goes"
    elif (notes.SIGNS, notes.DIRECTED) in counts and not layout.source:
        yield "debits are money out"
    elif files.issubset(corrections.only_money_in):
        yield f"every amount is money in (if not, set {setting('input.sign', 'money_out_positive')})"
    else:
        yield "positive amounts are money in"
    has_debt = (notes.SIGNS, notes.AGAINST) in counts
    if has_debt != bool(_files_of(corrections.balance_is_reversed, files)):
        yield "the balance is a debt, so its sign is reversed"


def _proved(layout: Layout, counts: Counts, files: int) -> Iterator[str]:
    if layout.source:
        is_pdf = layout.source == "PDF"
        yield "the amounts add up to the printed balances" if is_pdf else f"{layout.source} says what each field means"
    (linked, links), (_, breaks) = (counts.get((notes.BALANCES, one), (0, 0)) for one in (notes.LINK, notes.BREAK))
    if links:
        where = f", in {linked:,} of the files" if linked < files else ""
        yield f"the amounts explain {links:,} of {links + breaks:,} changes of the balance{where}"
        chosen = {*layout.by_balances, *set(layout.by_content).intersection(MONEY)}
        if roles := [role for role, _ in layout.roles if role in chosen] + ["fee"] * bool(layout.fees):
            yield f"which column holds the {_listed(roles)}"


def _inferred(
    layout: Layout, roles: Collection[str], counts: Counts, files: set[int], corrections: Corrections
) -> Iterator[str]:
    proved = {*layout.by_balances, *(MONEY if (notes.BALANCES, notes.LINK) in counts else ())}
    guessed = ["flag" if role == "type" else role for role in layout.by_content if role not in proved]
    if guessed := [role for role in roles if role in guessed]:
        yield f"which column holds the {_listed(guessed)}, from the cells"
    if (notes.INFERRED, notes.DAY_ORDER) in counts:
        yield "the day order, from the file's form or the order of its rows"
    if _files_of(corrections.money_out_positive, files):
        yield "which way round the signs are, from the earliest rows or the settings"
    if not layout.source and (notes.BALANCES, notes.LINK) not in counts:
        yield "the amounts, which no balance confirms"


def _files_of(statements: Statements, files: set[int]) -> set[int]:
    return files & {*statements.files, *(int(one.partition(" ")[0]) for one in statements.clients)}


def _listed(roles: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(roles[:-1]), roles[-1]]))
