"""The validation report's tables."""

import json
from collections.abc import Sequence

from txscore_core.evaluation.records import Interval, Outcomes, Segment
from txscore_core.evaluation.validation_record import Audit, FilterEffect, Validation
from txscore_core.evaluation.verdict import understates
from txscore_core.reports.default_rates import OUTCOME_HEADER, outcome_cells
from txscore_core.reports.formats import count, difference, interval, number, p_value, percent, percent_interval
from txscore_core.reports.tables import Badge, ReportTable, Rows, finding

TRAINING_SETTINGS = {"seed", "input", "features", "filter", "model", "profit"}
STATUSES = {
    "ok": "Modelled, with enough history",
    "thin": "Modelled, with a thin file",
    "no_data": "Left out: no transactions before the date",
    "unreadable": "Left out: unreadable file",
    "unreconciled": "Left out: statements that do not add up",
}


def headline(validation: Validation) -> ReportTable:
    gini = Interval(value=validation.gini, low=validation.gini_low, high=validation.gini_high)
    rows: Rows = [
        ["AUC", interval(validation.auc_interval)],
        ["Gini", interval(gini)],
        ["KS", number(validation.ks)],
        ["Average precision", number(validation.average_precision)],
        ["Brier score", number(validation.brier, 4)],
        ["Calibration slope", interval(validation.calibration_slope, 2)],
        ["Applications", count(validation.applications)],
        ["Defaults", count(validation.defaults)],
    ]
    if validation.out_of_time:
        rows.insert(1, ["AUC out of time", interval(validation.out_of_time.result.auc)])
    return ReportTable(["Measure", "Held-out result (95% interval)"], rows)


def segments(first_column: str, found: Sequence[Segment]) -> ReportTable:
    rows = [
        [each.name, *outcome_cells(each), interval(each.auc), interval(each.calibration_slope, 2)] for each in found
    ]
    return ReportTable([first_column, *OUTCOME_HEADER, "AUC", "Calibration slope"], rows)


def grades(validation: Validation) -> ReportTable:
    ranges = {each.name: f"{percent(each.pd_low)} to {percent(each.pd_high)}" for each in validation.model.grades}
    rows: Rows = [
        [each.name, ranges[each.name], *outcome_cells(each), p_value(each.p_value), _jeffreys(each, validation)]
        for each in validation.grades
    ]
    return ReportTable(
        ["Grade", "PD range", *OUTCOME_HEADER, "Jeffreys p", "Result"],
        rows,
        "A small p-value says that the grade's PD is too low. “Watch” is below 0.05, which one grade in "
        "twenty reaches by chance; “PD too low” is below 0.05 divided by the number of grades.",
        text_columns=2,
    )


def cutoffs(validation: Validation) -> ReportTable:
    rows: Rows = [
        [*map(percent, (each.pd, each.approval_rate, each.bad_rate, each.defaults_declined, each.repaid_declined))]
        for place, each in enumerate(validation.cutoffs)
        if place % 2 or each.approval_rate > 0.7  # Finer steps where most lenders' cut-offs lie.
    ]
    header = ["Approve up to PD", "Approved", "Bad rate", "Defaults declined", "Repaid loans declined"]
    return ReportTable(header, rows)


def filter_effect(effect: FilterEffect) -> ReportTable:
    def compared(name: str, auc: Interval, gain: Interval) -> list[str | Badge]:
        return [name, interval(auc), difference(gain), finding(gain)]

    return ReportTable(
        ["Trained on", "AUC", "The filter's gain (paired)", "The filter is"],
        [
            ["The defaulters that the filter keeps", interval(effect.auc_filtered), "", ""],
            compared("All defaulters", effect.auc_unfiltered, effect.over_unfiltered),
            compared("As many defaulters, chosen at random", effect.auc_random, effect.over_random),
        ],
        "All three are tested on the same untouched rows.",
    )


def approvals(audit: Audit) -> ReportTable:
    rows = [
        [it.name, percent_interval(it.approval_rate), number(it.approval_ratio, 2), percent(it.repaid_approval_rate)]
        for it in audit.groups
    ]
    cutoff = audit.cutoff
    caption = f"Approving PDs up to {percent(cutoff.pd)}, which is {percent(cutoff.approval_rate)} of all applications."
    return ReportTable(
        [audit.column, "Approved", "Ratio to the most approved", "Approved, of those who repaid"], rows, caption
    )


def transactions(validation: Validation) -> ReportTable:
    ingest, population = validation.provenance.ingest, validation.population
    counts = [
        ("Rows read", ingest.rows_read),
        *((f"Set aside: {reason}", rows) for reason, rows in ingest.set_aside.items()),
        ("In the ledger", ingest.rows_used),
        ("Before an application's date: used", population.transactions_used),
        ("On or after its date: not used", population.later_transactions),
    ]
    caption = "The last two count a row once for each application of its client, and leave out clients who have none."
    return ReportTable(["Transactions", "Rows"], [[name, count(rows)] for name, rows in counts], caption)


def applications(validation: Validation) -> ReportTable:
    population = validation.population
    counts = [
        ("Clients in the ledger", validation.provenance.ingest.clients),
        ("Of them, with no application", population.clients_without_application),
        ("Applications with an outcome", sum(population.statuses.values())),
        *((wording, population.statuses.get(status, 0)) for status, wording in STATUSES.items()),
    ]
    return ReportTable(["Clients and applications", "Number"], [[name, count(rows)] for name, rows in counts])


def provenance(validation: Validation) -> ReportTable:
    source = validation.provenance
    rows = [
        ["Model id", validation.model.model_id],
        *([f"Hash of the {name}", digest] for name, digest in source.digests.items()),
        ["Device", validation.device],
        ["Versions", ", ".join(f"{name} {version}" for name, version in source.versions.items())],
    ]
    return ReportTable(["This run", ""], rows, text_columns=2)


def settings(validation: Validation) -> ReportTable:
    chosen = validation.provenance.settings.model_dump(mode="json", include=TRAINING_SETTINGS, exclude_none=True)
    rows = [[name, _setting_text(value)] for name, value in chosen.items() if value != {}]
    return ReportTable(["Settings", ""], rows, "Settings with no value are left out.", text_columns=2)


def _setting_text(value: object) -> str:
    if not isinstance(value, dict):
        return str(value)
    given = {name: each for name, each in value.items() if each not in ([], {})}
    return "; ".join(f"{name} = {json.dumps(each, ensure_ascii=False)}" for name, each in given.items())


def _jeffreys(grade: Outcomes, validation: Validation) -> Badge:
    if understates(grade, len(validation.grades)):
        return Badge("PD too low", "bad")
    return Badge("Watch", "warn") if understates(grade) else Badge("Passes", "good")
