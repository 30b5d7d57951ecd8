import polars as pl

from txscore_core.categories.categoriser import Categoriser
from txscore_core.settings import FeatureSettings

BUILT_IN = Categoriser.from_settings(FeatureSettings())
COLUMNS = {"description": pl.String, "amount": pl.Float64, "category": pl.String, "mcc": pl.String}


def meaning(description=None, amount=-10, category=None, mcc=None, *, folded=False, using=BUILT_IN):
    meanings = using.apply(pl.DataFrame([(description, amount, category, mcc)], COLUMNS, orient="row"))
    meanings = meanings.folded() if folded else meanings
    return meanings.table.row(int(meanings.index[0]), named=True)


def described(texts, amount=-10.0, using=BUILT_IN):
    meanings = using.apply(pl.DataFrame({"description": texts, "amount": amount}))
    return meanings.table[meanings.index]
