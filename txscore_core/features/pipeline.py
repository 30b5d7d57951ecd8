"""Each shard of the ledger to a row of features per application."""

from collections.abc import Iterable, Sequence

import polars as pl

from txscore_core.features.definitions import FeatureDefinitions
from txscore_core.ingest.ledger.stored import Ledger, Shard
from txscore_core.outcomes.pipeline import applications_of
from txscore_core.runner import Pending, Runner, Stored
from txscore_core.settings import FeatureSettings, Settings
from txscore_core.store import Artifact, Contents, step

MONEY_FILE, TABLE_FILE, PLAN_FILE = "money.parquet", "table.parquet", "plan.json"
BUILDING = "Building features"


def features_of(
    run: Runner, ledger: Pending[Ledger], applications: Stored | None, settings: FeatureSettings | FeatureDefinitions
) -> list[Stored]:
    """One stage. With no `applications`, every client applies once."""
    shards = start_features(run, ledger, applications, settings)
    run.wait(BUILDING, shards)
    return shards


def start_features(
    run: Runner, ledger: Pending[Ledger], applications: Stored | None, settings: FeatureSettings | FeatureDefinitions
) -> list[Stored]:
    unreadable = ledger.result().unreadable
    return [
        run.submit(build_features, shard, applications, unreadable, settings, of=f"shard {number}", after=[ledger])
        for number, shard in enumerate(ledger.result().shards, start=1)
    ]


@step
def build_features(
    shard: Shard,
    applications: Artifact | None,
    unreadable: tuple[str, ...],
    settings: FeatureSettings | FeatureDefinitions,
) -> Contents:
    from txscore_core.features.build import build_features

    ledger = shard.read()
    wanted = (
        applications_of(shard, applications)
        if applications
        else _every_client(ledger, unreadable).filter(shard.holds())
    )
    return build_features(ledger, wanted, settings).contents()


def _every_client(ledger: pl.DataFrame, unreadable: tuple[str, ...]) -> pl.DataFrame:
    """Those whose files could not be read have no rows, and are still owed an answer."""
    ids = pl.concat([ledger["client_id"].unique(), pl.Series(unreadable, dtype=pl.String)]).sort()
    return ids.to_frame().with_row_index("application").with_columns(as_of=pl.lit(None, pl.Date))


def described(run: Runner, ledger: Ledger, settings: FeatureSettings, *, with_rows: bool) -> list[Artifact]:
    """For each shard its MONEY_FILE, and its ledger with payees, roles and spending groups as TABLE_FILE."""
    shards = [run.submit(describe_shard, shard, settings, with_rows) for shard in ledger.shards]
    return [shard.result() for shard in shards]


@step
def describe_shard(shard: Shard, settings: FeatureSettings, with_rows: bool) -> Contents:
    from txscore_core.features.described import DescribedLedger

    ledger = shard.read()
    found = DescribedLedger(ledger.sort(pl.all()) if with_rows else ledger, FeatureDefinitions.of(settings))
    return {MONEY_FILE: found.money(), **({TABLE_FILE: found.rows()} if with_rows else {})}


def tables_of(shards: Iterable[Artifact]) -> pl.LazyFrame:
    return pl.concat(shard.scan(TABLE_FILE) for shard in shards)


def unknown_money(shards: Sequence[Artifact]) -> list[str]:
    """Lines on the share of money that was understood, from shards of features or of described rows."""
    from txscore_core.features.unknown_money import unknown_lines

    return unknown_lines(pl.concat(shard.frame(MONEY_FILE) for shard in shards))


def every_feature(run: Runner, shards: list[Stored], unreadable: tuple[str, ...], settings: Settings) -> list[Stored]:
    """One stage: each shard's TABLE_FILE, with all that a new model would choose from."""
    plan = run.submit(list_categories, shards, settings.features, settings.model.max_categories)
    tables = [run.submit(name_features, shard, unreadable, plan, of=f"shard {n}") for n, shard in enumerate(shards, 1)]
    run.wait("Naming features", tables)
    return tables


@step
def list_categories(shards: list[Artifact], settings: FeatureSettings, max_categories: int) -> Contents:
    from txscore_core.features.export import category_plan
    from txscore_core.features.table import FeatureTable

    sums = [FeatureTable(table.rows, table.categories) for table in map(FeatureTable.load, shards)]
    return {PLAN_FILE: category_plan(FeatureTable.concat(sums), settings, max_categories)}


@step
def name_features(shard: Artifact, unreadable: tuple[str, ...], plan: Artifact) -> Contents:
    from txscore_core.features.export import named_features
    from txscore_core.features.inputs import InputPlan
    from txscore_core.features.table import FeatureTable

    return {TABLE_FILE: named_features(FeatureTable.load(shard), unreadable, plan.record(PLAN_FILE, InputPlan))}
