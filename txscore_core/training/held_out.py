"""Hand what training produced to the validation and to monitoring."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from txscore_core.evaluation.drift import ScoredBatch, freeze_baseline
from txscore_core.evaluation.facts import FilterFacts, Grade, ModelFacts, Population
from txscore_core.evaluation.monitor_record import Baseline
from txscore_core.evaluation.understanding import Understanding
from txscore_core.evaluation.validation import validate
from txscore_core.evaluation.validation_record import Provenance, Validation
from txscore_core.model.scoring import ScoringModel
from txscore_core.runner import thread_pool
from txscore_core.schema import APPLICATIONS, AUDIT, BOOK, LABEL
from txscore_core.training.description import describe
from txscore_core.training.filtering import Screening
from txscore_core.training.procedure import Tested
from txscore_core.training.summary import OUT_OF_TIME, Split
from txscore_core.training.training_set import TrainingSet

Tests = Mapping[Split, Tested]
PILOT_NOTE = {"The filter's trial": "stopped when a pilot showed no gain; its AUCs are the pilot's, not the model's"}


def validate_model(
    model: ScoringModel,
    training: TrainingSet,
    tests: Tests,
    screening: Screening | None,
    provenance: Provenance,
    incumbent: str | None = None,
) -> tuple[Validation, Baseline]:
    """The records behind metrics.json and baseline.json. `screening` is that of the final split."""
    rows = training.table.rows
    unreadable = rows["client_id"].filter(rows["unreadable"])
    held = held_out(model, training, tests)
    with thread_pool() as pool:  # No other step runs beside this one.
        scoring = pool.submit(ScoredBatch.of, model, training.table, unreadable.to_list())
        drivers, profile = describe(model, training, held["pd"].to_numpy())
        batch = scoring.result().where(rows[LABEL].is_not_null())
    pilot = bool(((held["pd"] != held["pd_unfiltered"]) & (held["pd"] != held["pd_filtered"])).any())
    facts = ModelFacts(
        model_id=model.model_id,
        choices=_choices(model) | (PILOT_NOTE if pilot else {}),
        drivers=drivers,
        grades=[Grade(name=name, pd_low=low, pd_high=high) for name, low, high in model.record.scale.grades()],
        filter=FilterFacts(
            mode=provenance.settings.filter.mode,
            used=model.record.blends[0].filtered,
            folds_used=sum(test.blend.filtered for split, test in tests.items() if split.kind == "fold"),
            pilot=pilot,
            radius=screening.boundary.radius if screening else None,
            device=screening.boundary.device if screening else None,
            note=screening.boundary.failure if screening else "",
        ),
    )
    with_rows = rows["client_id"].filter(rows["transactions"] + rows["later_transactions"] > 0).n_unique()
    population = Population(
        as_of_inferred=training.summary.as_of_inferred,
        statuses=dict(sorted(batch.scores["status"].value_counts().iter_rows())),
        transactions_used=int(rows["transactions"].sum()),
        later_transactions=int(rows["later_transactions"].sum()),
        clients_without_application=provenance.ingest.clients - with_rows,
    )
    validation = validate(
        held,
        unmodelled=rows["client_id", "as_of", LABEL][np.setdiff1d(np.arange(len(rows)), training.modelled["row"])],
        inputs=batch.inputs.filter(batch.scores["pd"].is_not_null()),
        screened=screening.defaulters if screening and not screening.boundary.failure else None,
        out_of_time=_with_rows(training, tests[OUT_OF_TIME].predictions) if OUT_OF_TIME in tests else None,
        model=facts,
        population=population,
        provenance=provenance,
        incumbent=incumbent,
        understanding=Understanding.of(training.table.money),
        profile=profile,
    )
    return validation, freeze_baseline(batch, held, facts)


def held_out(model: ScoringModel, training: TrainingSet, tests: Tests) -> pl.DataFrame:
    """Each modelled application, in order, with the PDs of the fold that did not learn from it."""
    folds = [test.predictions for split, test in tests.items() if split.kind == "fold"]
    frame = _with_rows(training, pl.concat(folds).sort("row"))
    return frame.with_columns(training.modelled["fold"], model.record.scale.grade(frame["pd"].to_numpy()))


def held_out_listing(
    model: ScoringModel, training: TrainingSet, tests: Tests, screening: Screening | None
) -> pl.DataFrame:
    """What a validator needs to recompute the metrics, and to see whom the filter removed."""
    rows = held_out(model, training, tests).with_columns(pl.col("fold") + 1)
    if screening:
        verdicts = screening.defaulters.rename({"distance": "filter_distance", "removed": "filter_removed"})
        rows = rows.join(verdicts, on="application", how="left", maintain_order="left")
    return rows.select("client_id", "as_of", LABEL, "fold", "pd", "grade", pl.selectors.starts_with("pd_", "filter_"))


def _with_rows(training: TrainingSet, predictions: pl.DataFrame) -> pl.DataFrame:
    own = training.table.rows.select(*APPLICATIONS, LABEL, pl.selectors.starts_with(AUDIT, BOOK))
    return own[predictions["row"]].hstack(predictions.drop("row"))


def _choices(model: ScoringModel) -> dict[str, str]:
    (main, *others), scale, inputs = model.record.blends, model.record.scale, model.plan.inputs
    declared = sum(each.direction != 0 for each in inputs)
    sensitive = (
        "folded into “other”" if model.features.categoriser.hides_sensitive else "NOT folded: it can move scores"
    )
    choices = {
        "Inputs": f"{len(inputs)}, chosen on evidence; {declared} have a declared direction, the rest a learned one",
        **{
            name.capitalize(): each.summary + (f"; weight {each.weight:.2f}" if len(main.members) > 1 else "")
            for name, each in main.members.items()
        },
        "Points": f"{scale.base_points:g} at odds of {scale.base_odds:g}:1, {scale.points_to_double:g} to double",
        "Sensitive spending": sensitive,
    }
    if main.filtered:
        choices["Inputs"] += ". Some may rest on the defaulters that the filter kept, which is weaker evidence"
    if main.floor:
        choices["Lowest PD"] = f"{main.floor:.2%}, since even the safest applications defaulted about that often"
    if others:
        choices["Without balances"] = "a second blend serves such applicants, with the status “thin”"
    families = {each.family for each in inputs}
    if idle := [column.family for column in model.plan.use if column.family not in families]:
        choices["Columns not used"] = f"{', '.join(idle)}: excluded, or no evidence of adding to the other inputs"
    return choices
