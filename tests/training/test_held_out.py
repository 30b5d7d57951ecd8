import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from tests.model.helpers import UNFILTERED, portfolio, training_set
from txscore_core.evaluation.validation_record import Provenance
from txscore_core.ingest.pipeline import ingest
from txscore_core.runner import in_threads
from txscore_core.training.held_out import validate_model
from txscore_core.training.procedure import fit_and_test, fit_final
from txscore_core.training.recipe import Recipe


def test_the_validation_sees_each_folds_own_pds_and_every_application(tmp_path):
    ledger, applications = portfolio()
    ledger = ledger.filter(~pl.col("client_id").is_in(["1", "10"])).drop("balance")
    applications = applications.filter(pl.col("client_id") != "2").with_columns(
        **{"audit:half": (pl.col("application") % 2).cast(pl.String), "use:reference": pl.col("client_id")}
    )
    ledger.write_parquet(tmp_path / "ledger.parquet")
    with in_threads() as run:
        summary = ingest(run, tmp_path / "ledger.parquet", UNFILTERED.input).result().summary
    training, recipe = training_set(ledger, applications, ["10"]), Recipe.of(UNFILTERED)
    model = fit_final(training, None, recipe, UNFILTERED.model)
    tests = {split: fit_and_test(training, None, split, recipe) for split in training.summary.test_splits}
    provenance = Provenance(ingest=summary, digests={}, settings=UNFILTERED, versions={})

    validation, baseline = validate_model(model, training, tests, None, provenance)

    folds = [test.predictions for split, test in tests.items() if split.kind == "fold"]
    by_fold = [roc_auc_score(applications["default"][fold["row"]], fold["pd"]) for fold in folds]
    assert validation.auc == pytest.approx(np.mean(by_fold))
    statuses = validation.population.statuses
    assert (statuses["no_data"], statuses["unreadable"], sum(statuses.values())) == (1, 1, 499)
    assert validation.population.clients_without_application == 1
    assert baseline.model_id == model.model_id
    assert not [name for name in model.wording if "half" in name]
    assert validation.model.choices["Columns not used"].startswith("“reference”:")
