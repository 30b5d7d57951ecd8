"""Tasks that apply a saved model: scoring and monitoring."""

from pathlib import Path

import polars as pl
from xxhash import xxh3_128_hexdigest

from txscore_core.features.table import FeatureTable
from txscore_core.model.folder import read_sealed, sealed
from txscore_core.model.scoring import ScoringModel
from txscore_core.settings import MonitorSettings
from txscore_core.store import Artifact, Contents, Store
from txscore_tasks.step import step
from txscore_tasks.training import BASELINE_FILE, HEADLINES_FILE, REPORT_FILE

SCORES_FILE, INPUTS_FILE, MONITOR_FILE = "scores.parquet", "inputs.parquet", "monitor.json"


@step
def load_model(store: Store, folder: Path) -> Artifact:
    """A checked copy, which every worker can reach and which cannot change during the run."""
    files = read_sealed(folder)
    digests = {name: xxh3_128_hexdigest(content) for name, content in files.items()}
    return store.cached("loaded-model", digests, lambda: sealed(files))


@step
def score_applications(store: Store, model: Artifact, features: Artifact, unreadable: frozenset[str]) -> Artifact:
    def compute() -> Contents:
        table = FeatureTable.load(features.folder)
        return {SCORES_FILE: ScoringModel.load(model.folder).score_table(table, unreadable)}

    return store.cached("scores", [model, features], compute)


@step
def profile_applications(store: Store, model: Artifact, features: Artifact, unreadable: frozenset[str]) -> Artifact:
    def compute() -> Contents:
        from txscore_core.training.held_out import monitoring_batch

        batch = monitoring_batch(ScoringModel.load(model.folder), FeatureTable.load(features.folder), unreadable)
        return {SCORES_FILE: batch.scores, INPUTS_FILE: batch.inputs}

    return store.cached("profile", [model, features], compute)


@step
def compare_with_training(store: Store, model: Artifact, shards: list[Artifact], settings: MonitorSettings) -> Artifact:
    def compute() -> Contents:
        from txscore_core.evaluation.drift import Batch
        from txscore_core.evaluation.monitor_record import Baseline
        from txscore_core.evaluation.monitoring import monitor
        from txscore_core.reports.monitoring import monitoring_markdown, render_monitoring

        batch = Batch(*(pl.concat(shard.frame(name) for shard in shards) for name in (SCORES_FILE, INPUTS_FILE)))
        found = monitor(model.record(BASELINE_FILE, Baseline), batch, settings)
        return {
            MONITOR_FILE: found,
            REPORT_FILE: render_monitoring(found),
            HEADLINES_FILE: monitoring_markdown(found),
        }

    return store.cached("monitoring", [shards, settings], compute)
