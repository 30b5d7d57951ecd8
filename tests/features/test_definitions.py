from tests.features.helpers import applying, features_of, ledger, row
from txscore_core.features.build import build_features
from txscore_core.features.definitions import CURRENT, FeatureDefinitions
from txscore_core.settings import FeatureSettings

ROWS = ledger(row(9, 900, "lön"), row(5, 100, "loan"))


def income(definitions):
    return build_features(ROWS, applying(), definitions).feature("income_30d")[0]


def test_saved_definitions_keep_the_tables_that_they_were_made_with():
    saved = FeatureDefinitions.of(FeatureSettings(category_roles={"lön": "transfer"})).files()
    assert (income(FeatureDefinitions.load(saved)), income(FeatureSettings())) == (0, 900)


def test_what_counts_as_income_is_data():
    assert features_of(ROWS, rules=CURRENT.model_copy(update={"not_income": ()}))["income_30d"] == 1_000
