"""A saved model's own inputs, for `txscore features`."""

from txscore_core.features.export import named_features
from txscore_core.features.pipeline import TABLE_FILE
from txscore_core.features.table import FeatureTable
from txscore_core.model.scoring import ScoringModel
from txscore_core.store import Artifact, Contents, step


@step
def name_inputs(model: Artifact, features: Artifact, unreadable: tuple[str, ...]) -> Contents:
    plan = ScoringModel(model.files()).plan
    return {TABLE_FILE: named_features(FeatureTable.load(features), unreadable, plan, others=())}
