"""Each shard of the ledger to a row of features per application."""

import polars as pl

from txscore_core.features.definitions import FeatureDefinitions
from txscore_core.ingest.ledger.stored import Ledger, Shard
from txscore_core.outcomes.pipeline import APPLICATIONS_FILE
from txscore_core.runner import Pending, Runner, Stored
from txscore_core.settings import FeatureSettings
from txscore_core.store import Artifact, Contents, step


def features_of(
    run: Runner, ledger: Pending[Ledger], applications: Stored | None, settings: FeatureSettings | FeatureDefinitions
) -> list[Stored]:
    """One stage. With no `applications`, every client applies once."""
    unreadable = ledger.result().unreadable
    shards = [
        run.submit(build_features, shard, applications, unreadable, settings, of=f"shard {number}", after=[ledger])
        for number, shard in enumerate(ledger.result().shards, start=1)
    ]
    run.wait("Building features", shards)
    return shards


@step
def build_features(
    shard: Shard,
    applications: Artifact | None,
    unreadable: tuple[str, ...],
    settings: FeatureSettings | FeatureDefinitions,
) -> Contents:
    from txscore_core.features.build import build_features

    ledger = shard.read()
    wanted = applications.frame(APPLICATIONS_FILE) if applications else _every_client(ledger, unreadable)
    return build_features(ledger, shard.select(wanted), settings).contents()


def _every_client(ledger: pl.DataFrame, unreadable: tuple[str, ...]) -> pl.DataFrame:
    """Those whose files could not be read have no rows, and are still owed an answer."""
    ids = pl.concat([ledger["client_id"].unique(), pl.Series(unreadable, dtype=pl.String)]).sort()
    return ids.to_frame().with_row_index("application").with_columns(as_of=pl.lit(None, pl.Date))
