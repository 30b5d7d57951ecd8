"""Scores to decisions, by the lender's cut-offs and rules."""

import operator
from functools import reduce

import polars as pl

from txscore_core.model.reasons import REASONS
from txscore_core.settings.policy import PolicyRule, PolicySettings

COMPARE = {"below": operator.lt, "at_most": operator.le, "above": operator.gt, "at_least": operator.ge}
UNCHECKED_CODE = "policy_unchecked"


def decide(scores: pl.DataFrame, inputs: pl.DataFrame, policy: PolicySettings) -> pl.DataFrame:
    """The scores with a `decision`, and with the rules that apply first among the reasons.

    `inputs` has the same rows, and a column for each of the policy's inputs.
    """
    if not policy.cut_offs:
        return scores
    approve_below, decline_from = policy.cut_offs
    sound = pl.col("status") == "ok"
    numbers = inputs.cast(pl.Float32).fill_nan(None)  # As precise as features are, so that equal figures stay equal.
    rules = sorted(policy.rules, key=lambda rule: rule.decision)  # Declines first.
    applies = [(rule, sound & pl.lit(numbers.select(_applies(rule)).to_series())) for rule in rules]
    declined = pl.any_horizontal(False, *(holds for rule, holds in applies if rule.decision == "decline"))
    declined = (declined | (sound & (pl.col("pd") >= decline_from))).fill_null(False)
    clear = pl.all_horizontal(sound, pl.col("pd") < approve_below, *(~holds for _, holds in applies))
    decision = pl.when(declined).then(pl.lit("decline")).when(clear).then(pl.lit("approve")).otherwise(pl.lit("refer"))
    # A letter gives the causes of the decision, and a rule that only refers or a PD that passes is not among them.
    cited = [(holds & (declined == (rule.decision == "decline")), _code(rule), rule.reason) for rule, holds in applies]
    cited += [
        (holds.is_null() & ~declined, UNCHECKED_CODE, f"Not checked, for want of a figure: {rule.reason}")
        for rule, holds in applies
    ]
    by_pd = pl.when(declined).then(pl.col("pd") >= decline_from).otherwise(True)
    columns = {}
    for prefix, part in ("reason_code_", 1), ("reason_", 2):
        names = [f"{prefix}{rank + 1}" for rank in range(REASONS)]
        of_rules = (pl.when(each[0]).then(pl.lit(each[part])) for each in cited)
        listed = pl.concat_list(*of_rules, *(pl.when(by_pd).then(name) for name in names)).list.drop_nulls()
        columns |= {name: listed.list.get(rank, null_on_oob=True) for rank, name in enumerate(names)}
    return scores.with_columns(**columns, decision=decision)


def _applies(rule: PolicyRule) -> pl.Expr:
    """Null where a figure is missing."""

    def limit(given: float | str) -> pl.Expr:
        return ((pl.col(given) if isinstance(given, str) else pl.lit(given)) * rule.times).cast(pl.Float32)

    return reduce(operator.and_, (COMPARE[how](pl.col(rule.input), limit(given)) for how, given in rule.limits.items()))


def _code(rule: PolicyRule) -> str:
    return rule.code or f"policy_{rule.input}"
