"""The steps that test a saved model on new applications: against its training population, or against another model."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import polars as pl

from txscore_core.errors import InputError
from txscore_core.features.table import FeatureTable
from txscore_core.ingest.ledger.stored import Ledger
from txscore_core.keys import InputFile
from txscore_core.model.pipeline import SCORES_FILE, apply_model, read_for_model
from txscore_core.model.scoring import ScoringModel
from txscore_core.model.trained_on import TRAINED_ON_FILE, training_loans, was_trained_on
from txscore_core.runner import Runner, Stored
from txscore_core.schema import LABEL
from txscore_core.settings import InputSettings, MonitorSettings
from txscore_core.store import Artifact, Contents, step

METRICS_FILE, BASELINE_FILE, HELD_OUT_FILE = "metrics.json", "baseline.json", "held_out.csv"
INPUTS_FILE, MONITOR_FILE, COMPARE_FILE = "inputs.parquet", "monitor.json", "compare.json"


class Profile(NamedTuple):
    model: Stored
    ledger: Ledger
    scores: Stored
    shards: list[Stored]  # Each has its applications' inputs.


def profile(
    run: Runner,
    folder: Path,
    paths: Sequence[Path],
    applications: Path | None,
    settings: InputSettings,
    *,
    labelled: bool,
    exclude: Sequence[Path],
) -> Profile:
    """Three stages."""
    inputs = read_for_model(run, folder, paths, applications, settings, exclude=exclude, labelled=labelled)
    model, ledger, shards = apply_model(run, inputs, profile_shard)
    names = model.result().names()
    if METRICS_FILE not in names:
        raise InputError(f"{folder} has no validation to compare with. Give a folder that `txscore train` wrote.")
    listed = TRAINED_ON_FILE not in names and (folder / HELD_OUT_FILE).is_file()
    scores = run.submit(gather_scores, model, shards, InputFile(folder / HELD_OUT_FILE) if listed else None)
    return Profile(model, ledger, scores, shards)


@step
def profile_shard(model: Artifact, features: Artifact, unreadable: tuple[str, ...]) -> Contents:
    from txscore_core.evaluation.drift import ScoredBatch

    batch = ScoredBatch.of(ScoringModel(model.files()), FeatureTable.load(features), unreadable)
    return {SCORES_FILE: batch.scores, INPUTS_FILE: batch.inputs}


@step
def gather_scores(model: Artifact, shards: list[Artifact], held_out: InputFile | None) -> Contents:
    """Where there are outcomes, this marks the loans that the model was trained on.

    A folder of format 1 lists those only in `held_out`. Without that, any loan of its period may be one.
    """
    from txscore_core.evaluation.book import TRAINED_ON
    from txscore_core.evaluation.validation_record import Validation

    scores = pl.concat(shard.frame(SCORES_FILE) for shard in shards)
    if LABEL not in scores.columns:
        return {SCORES_FILE: scores}
    found = model.record(METRICS_FILE, Validation)
    model_id, dated = found.model.model_id, not found.as_of_inferred
    if held_out or TRAINED_ON_FILE in model.names():
        loans = training_loans(_listed(held_out), model_id, dated=dated) if held_out else model.frame(TRAINED_ON_FILE)
        return {SCORES_FILE: scores.with_columns(was_trained_on(scores, loans, model_id).alias(TRAINED_ON))}
    outside = ~pl.col("as_of").is_between(found.first_as_of, found.last_as_of)
    return {SCORES_FILE: scores.with_columns(pl.when(outside).then(False).alias(TRAINED_ON))}


@step
def compare_with_training(
    model: Artifact, scores: Artifact, shards: list[Artifact], settings: MonitorSettings
) -> Contents:
    from txscore_core.evaluation.drift import ScoredBatch
    from txscore_core.evaluation.monitor_record import Baseline
    from txscore_core.evaluation.monitoring import monitor

    batch = ScoredBatch(scores.frame(SCORES_FILE), pl.concat(shard.frame(INPUTS_FILE) for shard in shards))
    return {MONITOR_FILE: monitor(model.record(BASELINE_FILE, Baseline), batch, settings)}


@step
def compare_models(models: list[Artifact], scores: list[Artifact]) -> Contents:
    """The current model comes first, and then the challenger."""
    from txscore_core.evaluation import compare
    from txscore_core.evaluation.compare_record import Contender
    from txscore_core.evaluation.validation_record import Validation

    current, challenger = (
        compare.Scored(Contender.of(model.record(METRICS_FILE, Validation)), scored.frame(SCORES_FILE))
        for model, scored in zip(models, scores, strict=True)
    )
    return {COMPARE_FILE: compare.compare_models(current, challenger)}


def _listed(held_out: InputFile) -> pl.DataFrame:
    """It is read as any list of applications is, since people may have saved it again from a spreadsheet."""
    from txscore_core.outcomes.applications import read_applications

    with held_out.reading() as path:
        loans = read_applications(path, labelled=False)
    return loans.with_columns(pl.col("client_id").str.replace(r"^'([=+\-@])", "$1"))  # The guard against formulas.
