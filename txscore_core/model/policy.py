"""Scores to decisions, by the lender's cut-offs and rules."""

import operator

import polars as pl

from txscore_core.errors import InputError, option
from txscore_core.features.catalogue import COLUMNS
from txscore_core.features.inputs import InputPlan
from txscore_core.features.table import FeatureTable
from txscore_core.model.wording import CODES, FIGURES, WORDINGS
from txscore_core.schema import BOOK, USE
from txscore_core.settings.policy import PolicyRule, PolicySettings

COMPARE = {"below": operator.lt, "at_most": operator.le, "above": operator.gt, "at_least": operator.ge}
UNCHECKED_CODE = "policy_unchecked"
POLICY_FILE = "policy.json"  # Among a loaded model's files. Training saves none, and it is no part of the model's id.


def wanted_columns(policy: PolicySettings, plan: InputPlan) -> dict[str, str]:
    """The columns of the applications that the rules need, as `read_applications` takes them."""
    known = {*COLUMNS, *(each.name for each in plan.inputs), "history_days", "transactions"}
    return {name: name for name in policy.inputs if name not in known}


def policy_inputs(policy: PolicySettings, plan: InputPlan, table: FeatureTable) -> pl.DataFrame:
    """A column for each figure that the rules name: a feature, a model's input, or a column of the applications."""
    inputs, columns = [each.name for each in plan.inputs], {}
    for name in policy.inputs:
        given = [column for column in (BOOK + name, name, USE + name) if column in table.rows.columns]
        if name in COLUMNS or name in inputs:
            columns[name] = pl.Series(
                table.feature(name) if name in COLUMNS else plan.matrix(table)[inputs.index(name)]
            )
        elif given:
            columns[name] = table.rows[given[0]]
        else:
            raise InputError(
                f"A rule of the policy needs {name!r}, which is no feature. "
                f"Correct the name, or give {option('applications')} that have such a column of numbers."
            )
    return pl.DataFrame(columns)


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
    columns: dict[str, pl.Expr] = {}
    for names, part in (CODES, 1), (FIGURES, 2), (WORDINGS, 2):
        of_rules = (pl.when(each[0]).then(pl.lit(each[part])) for each in cited)
        listed = pl.concat_list(*of_rules, *(pl.when(by_pd).then(name) for name in names)).list.drop_nulls()
        columns |= {name: listed.list.get(rank, null_on_oob=True) for rank, name in enumerate(names)}
    return scores.with_columns(**columns, decision=decision)


def _applies(rule: PolicyRule) -> pl.Expr:
    """Null where a figure is missing."""

    def limit(given: float | str) -> pl.Expr:
        return ((pl.col(given) if isinstance(given, str) else pl.lit(given)) * rule.times).cast(pl.Float32)

    return pl.all_horizontal((COMPARE[how](pl.col(rule.input), limit(given)) for how, given in rule.limits.items()))


def _code(rule: PolicyRule) -> str:
    return rule.code or f"policy_{rule.input}"
