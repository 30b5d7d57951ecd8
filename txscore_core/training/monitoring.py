"""The monitoring steps, as one task."""

from txscore_core.evaluation import pipeline
from txscore_core.evaluation.pipeline import MONITOR_FILE as MONITOR_FILE
from txscore_core.settings import MonitorSettings
from txscore_core.store import Artifact, Store

profile_applications = pipeline.profile_shard


def compare_with_training(store: Store, model: Artifact, shards: list[Artifact], settings: MonitorSettings) -> Artifact:
    return pipeline.compare_with_training(
        store, model, pipeline.gather_scores(store, model, shards, None), shards, settings
    )
