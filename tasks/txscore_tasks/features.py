"""The task that turns a shard of the ledger into a row per application."""

import polars as pl

from txscore_core.ingest.ledger.stored import Shard
from txscore_core.settings import FeatureSettings
from txscore_core.store import Artifact, Contents, Store
from txscore_tasks.ledger import APPLICATIONS_FILE
from txscore_tasks.step import step


@step
def build_features(
    store: Store,
    shard: Shard,
    applications: Artifact | None,
    unreadable: frozenset[str],
    settings: FeatureSettings,
) -> Artifact:
    def compute() -> Contents:
        from txscore_core.features.build import build_features

        ledger = shard.read()
        wanted = applications.frame(APPLICATIONS_FILE) if applications else _every_client(ledger, unreadable)
        return build_features(ledger, shard.select(wanted), settings).contents()

    return store.cached("features", [shard, applications, sorted(unreadable), settings], compute)


def _every_client(ledger: pl.DataFrame, unreadable: frozenset[str]) -> pl.DataFrame:
    """Those whose files could not be read have no rows, and are still owed an answer."""
    ids = pl.concat([ledger["client_id"].unique(), pl.Series(list(unreadable), dtype=pl.String)]).sort()
    return ids.to_frame().with_row_index("application").with_columns(as_of=pl.lit(None, pl.Date))
