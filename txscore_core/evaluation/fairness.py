"""Approval, ranking and calibration by a column that the model never sees."""

import polars as pl

from txscore_core.evaluation.calibration import jeffreys_interval
from txscore_core.evaluation.default_rates import effective_size, segment
from txscore_core.evaluation.records import Interval
from txscore_core.evaluation.validation_record import Audit, AuditGroup, Cutoff
from txscore_core.schema import AUDIT, LABEL

MOST_GROUPS = 12
NUMBER_BANDS = 5
MIN_COMPARABLE = 30  # A smaller group's approval rate is mostly chance.
BLANK, REST = "(blank)", "(all others)"


def audit(held_out: pl.DataFrame, column: str, cutoff: Cutoff) -> Audit:
    rows = held_out.select(
        "client_id", LABEL, "pd", "fold", approved=pl.col("pd").cast(pl.Float64) <= cutoff.pd
    ).hstack(_groups(held_out[column]))
    parts = {name: part for (_, name), part in sorted(rows.partition_by("order", "group", as_dict=True).items())}
    rates = {name: _approval_rate(part) for name, part in parts.items()}
    comparable = {name: rates[name].value for name, part in parts.items() if len(part) >= MIN_COMPARABLE}
    highest = max(comparable.values(), default=0)
    groups = [
        AuditGroup(
            **dict(segment(name, part)),
            approval_rate=rates[name],
            approval_ratio=comparable[name] / highest if highest and name in comparable else None,
            repaid_approval_rate=part.select(pl.col("approved").filter(pl.col(LABEL) == 0).mean()).item(),
        )
        for name, part in parts.items()
    ]
    return Audit(column=column.removeprefix(AUDIT), cutoff=cutoff, groups=groups)


def _approval_rate(rows: pl.DataFrame) -> Interval:
    size = effective_size(rows)
    return jeffreys_interval(int(rows["approved"].sum()) * (size / len(rows)), size)


def _groups(values: pl.Series) -> pl.DataFrame:
    """Each row's `group` and its `order`: the commonest values, or bands where they are many numbers."""
    value, number = pl.col("value"), pl.col("number")
    frame = pl.DataFrame({"value": values}).with_columns(number=value.cast(pl.Float64, strict=False))
    if frame["number"].null_count() == values.null_count() and values.n_unique() > MOST_GROUPS:
        order = (number.rank("min").cast(pl.Int64) - 1) * NUMBER_BANDS // number.count()
        ends = value.sort_by(number, value)
        group = pl.format("{} to {}", ends.first(), ends.last()).over("order")
    else:
        counts = frame.drop_nulls("value").group_by("value").len().sort("len", "value", descending=[True, False])
        common = value.is_in(counts["value"].head(MOST_GROUPS).implode())
        order = (~common).cast(pl.Int64)
        group = pl.when(common).then(value).when(value.is_not_null()).then(pl.lit(REST))
    return frame.with_columns(order=order).select(
        group=group.fill_null(BLANK), order=pl.col("order").fill_null(NUMBER_BANDS)
    )
