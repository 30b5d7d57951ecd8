import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from tests.models.helpers import UNFILTERED, portfolio
from txscore_core.evaluation.validation_record import Provenance
from txscore_core.features.build import build_features
from txscore_core.ingest import ingest
from txscore_core.store import Store
from txscore_core.training.held_out import validate_model
from txscore_core.training.procedure import fit_split
from txscore_core.training.training_set import TrainingSet


def test_the_validation_sees_each_folds_own_pds_and_every_application(tmp_path):
    ledger, applications = portfolio()
    ledger = ledger.filter(~pl.col("client_id").is_in(["1", "10"])).drop("balance")
    applications = applications.filter(pl.col("client_id") != "2").with_columns(
        **{"audit:half": (pl.col("application") % 2).cast(pl.String), "use:reference": pl.col("client_id")}
    )
    ledger.write_parquet(tmp_path / "ledger.parquet")
    summary = ingest(Store(tmp_path / "store"), tmp_path / "ledger.parquet", UNFILTERED.input).summary
    training = TrainingSet.build(build_features(ledger, applications, UNFILTERED.features), UNFILTERED, ["10"])
    fits = {split: fit_split(training, split, None, UNFILTERED) for split in training.summary.splits}
    provenance = Provenance(ingest=summary, digests={}, settings=UNFILTERED, versions={})

    validation, baseline = validate_model(training, fits, None, provenance)

    folds = [fits[f"fold-{n}"].predictions for n in (1, 2, 3)]
    by_fold = [roc_auc_score(applications["default"][fold["row"]], fold["pd"]) for fold in folds]
    assert validation.auc == pytest.approx(np.mean(by_fold))
    statuses = validation.population.statuses
    assert (statuses["no_data"], statuses["unreadable"], sum(statuses.values())) == (1, 1, 499)
    assert validation.population.clients_without_application == 1
    assert baseline.model_id == fits["final"].model.model_id
    assert not [name for name in fits["final"].model.wording if "half" in name]
    assert validation.model.choices["Columns of no use"].startswith("“reference”:")
