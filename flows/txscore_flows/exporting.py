"""files -> ledger -> features -> a table with a named column for each."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from txscore_core.features.pipeline import every_feature, features_of, tables_of
from txscore_core.ingest.pipeline import ingest
from txscore_core.model.export import name_inputs
from txscore_core.model.pipeline import apply_model, read_for_model
from txscore_core.outcomes.pipeline import applications_from
from txscore_core.outputs import Output
from txscore_core.settings import Settings
from txscore_core.tables import by_client
from txscore_flows.applicants import attention_for, count_values
from txscore_flows.environment import HOME
from txscore_flows.flow import Outcome, flow
from txscore_flows.parameters import ABSOLUTE, DEFAULTS, Applications, Dated, OutTable, Overwrite, Paths, output_path
from txscore_flows.reading import describe, publish_reading
from txscore_flows.run import running

AnyModel = Annotated[Path | None, ABSOLUTE, Field(description="Give this model's inputs. Left empty: every feature.")]


@flow("input", "features")
def features(
    paths: Paths,
    out: OutTable,
    model: AnyModel = None,
    applications: Applications = None,
    overwrite: Overwrite = False,
    dated: Dated = False,
    settings: Settings = DEFAULTS,
) -> Outcome:
    """Write each application's monthly income, commitments and other features, a named column for each."""
    output = Output(output_path(out, dated, table=True), overwrite=overwrite)
    output.check([*paths, model, applications])
    with running(settings, stages=3, reading=paths) as run:
        if model:
            inputs = read_for_model(run, model, paths, applications, settings.input, exclude=[HOME, out])
            _, ledger, shards = apply_model(run, inputs, name_inputs)
        else:
            wanted = applications_from(run, applications, settings.input, labelled=False) if applications else None
            others = [HOME, out, *filter(None, [applications])]
            reading = ingest(run, paths, settings.input, exclude=others, skip_bad_files=True)
            ledger = reading.result()
            shards = every_feature(
                run, features_of(run, reading, wanted, settings.features), ledger.unreadable, settings
            )
        publish_reading(run, ledger)
        table = tables_of(shard.result() for shard in shards)
        statuses, counts = count_values(table, "status")
        output.write_table(by_client(table))
    lines = [*describe(ledger), f"Applications: {counts}.", f"Features: {output.path}"]
    return Outcome(output.path, lines, attention_for(statuses, unreadable=bool(ledger.unreadable)))
