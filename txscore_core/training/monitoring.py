"""The steps that compare a batch with the population that a model was trained on."""

import polars as pl

from txscore_core.features.table import FeatureTable
from txscore_core.model.pipeline import SCORES_FILE
from txscore_core.model.scoring import ScoringModel
from txscore_core.settings import MonitorSettings
from txscore_core.store import Artifact, Contents, step
from txscore_core.training.pipeline import BASELINE_FILE

INPUTS_FILE, MONITOR_FILE = "inputs.parquet", "monitor.json"


@step
def profile_applications(model: Artifact, features: Artifact, unreadable: tuple[str, ...]) -> Contents:
    from txscore_core.evaluation.drift import ScoredBatch

    batch = ScoredBatch.of(ScoringModel(model.files()), FeatureTable.load(features), unreadable)
    return {SCORES_FILE: batch.scores, INPUTS_FILE: batch.inputs}


@step
def compare_with_training(model: Artifact, shards: list[Artifact], settings: MonitorSettings) -> Contents:
    from txscore_core.evaluation.drift import ScoredBatch
    from txscore_core.evaluation.monitor_record import Baseline
    from txscore_core.evaluation.monitoring import monitor

    batch = ScoredBatch(*(pl.concat(shard.frame(name) for shard in shards) for name in (SCORES_FILE, INPUTS_FILE)))
    return {MONITOR_FILE: monitor(model.record(BASELINE_FILE, Baseline), batch, settings)}
