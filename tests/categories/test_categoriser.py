import pickle

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from pydantic import ValidationError

from tests.categories.helpers import BUILT_IN, described, meaning
from tests.categories.test_descriptions import DEVELOPMENT
from txscore_core.categories import phrases, text_model
from txscore_core.categories.categoriser import Categoriser
from txscore_core.settings import FeatureSettings

ROWS = pl.read_csv(DEVELOPMENT).select("description", "amount")


def answers(categoriser, rows):
    meanings = categoriser.apply(rows)
    return meanings.table[meanings.index]


def with_references(rows, copies):
    many = pl.concat([rows] * copies)
    return many.with_columns(description=pl.format("{} {}", "description", pl.int_range(pl.len()) + 10_000))


def test_a_row_gets_the_same_answer_alone_and_in_a_large_batch(monkeypatch):
    monkeypatch.setattr(phrases, "FEW_TEXTS", 2_000)
    letters = pl.int_range(pl.len()).cast(pl.String).str.replace_many(list("0123456789"), list("bcdfghjklm"))
    strangers = pl.concat([ROWS] * 10).with_columns(description=pl.format("{} q{}", "description", letters))
    together = answers(BUILT_IN, pl.concat([ROWS, strangers])).head(len(ROWS))
    assert_frame_equal(together, answers(BUILT_IN, ROWS))
    for row in range(0, len(ROWS), 40):
        assert_frame_equal(together[row], answers(BUILT_IN, ROWS[row]))


@pytest.mark.parametrize("kind", [pl.String, pl.Categorical])
def test_the_table_ignores_row_order_and_the_columns_type(kind):
    many = pl.concat([ROWS, ROWS.clear(1)] * 40).with_columns(pl.col("amount").fill_null(0))
    shuffled = many.sample(fraction=1, shuffle=True, seed=0).cast({"description": kind})
    assert_frame_equal(BUILT_IN.apply(shuffled).table, BUILT_IN.apply(many).table)


def test_the_model_sees_each_payee_once_however_many_references_it_has(monkeypatch):
    seen, features = [], text_model.features
    monkeypatch.setattr(text_model, "features", lambda names: seen.extend(names) or features(names))
    meanings = BUILT_IN.apply(
        with_references(pl.DataFrame({"description": ["POS QUILLON", "ORMSKIRK"], "amount": -1.0}), 5_000)
    )
    assert sorted(seen) == ["ormskirk", "quillon"]
    assert len(meanings.table) == 2


def test_the_models_hash_is_the_one_that_saved_models_were_made_with():
    def key(text, salt):
        value = (sum(byte * 0x100000001B3**place for place, byte in enumerate(text.encode())) + salt) % 2**64
        return (value ^ value >> 31) * 0x9E3779B97F4A7C15 % 2**64 >> 41

    (_, runs), (_, words) = text_model.features(pl.Series(["ab c"]))
    assert runs.tolist() == [
        key(run, 0) for run in (" ab", " ab ", " ab c", "ab ", "ab c", "ab c ", "b c", "b c ", " c ")
    ]
    assert words.tolist() == [
        key(*word) for word in [(" ab", 1), (" ab c", 2), (" ab", 3), (" ab c ", 4), (" c", 1), (" c", 2)]
    ]


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(st.text() | st.text("ab1 _=+/\n\x00-&"), max_size=20))
def test_any_text_gets_an_answer(texts):
    rows = pl.DataFrame(
        {"description": pl.Series(texts, dtype=pl.String), "amount": pl.Series([-1.0] * len(texts), dtype=pl.Float64)}
    )
    assert answers(BUILT_IN, rows.with_columns(category="description"))["role"].count() == len(texts)


def test_it_comes_back_from_its_files_and_travels_between_processes():
    loaded = Categoriser(BUILT_IN.to_files())
    assert loaded == BUILT_IN == pickle.loads(pickle.dumps(BUILT_IN))
    assert_frame_equal(answers(loaded, ROWS), answers(BUILT_IN, ROWS))
    assert sum(map(len, loaded.to_files().values())) < 6e6


def test_using_it_leaves_no_text_in_its_files():
    categoriser = Categoriser(BUILT_IN.to_files())
    meaning("QUILLON ORMSKIRK", category="zyzzyva", using=categoriser)
    assert not any(word in pickle.dumps(categoriser).lower() for word in (b"quillon", b"zyzzyva"))


OWN = Categoriser.from_settings(
    FeatureSettings(
        payee_roles={
            "Halden & Rowe Ltd": "income",
            "halden & rowe canteen": "essentials",
            "AMAZON": "bills",
            "bet365": "ordinary",
            "STUDIO 54": "gambling",
            "quillon": "sensitive",
        },
        payee_groups={"Ormskirk": "travel"},
    )
)


@pytest.mark.parametrize(
    ("text", "role"),
    [
        ("FPI HALDEN AND ROWE REF 4412", "income"),
        ("POS HALDEN & ROWE CANTEEN", "essentials"),
        ("AMZN MKTP US*2K4LM9TR0", "bills"),
        ("WWW.BET365.COM", "ordinary"),
        ("POS STUDIO 54 LEEDS", "gambling"),
        ("YOGA STUDIO", "ordinary"),
        ("HALDENS", "ordinary"),
    ],
)
def test_the_settings_override_a_payee_in_any_spelling(text, role):
    assert meaning(text, using=OWN)["role"] == role


def test_an_override_outranks_the_category_and_the_mcc_and_is_understood():
    found = meaning("ORMSKIRK AMAZON", category="casino", mcc="7995", using=OWN)
    assert (found["role"], found["spending_group"], found["understood"]) == ("bills", "travel", True)
    assert described(["ORMSKIRK"], 1.0, OWN).select("spending_group", "understood").row(0) == ("travel", True)
    assert meaning("QUILLON BICYCLES", folded=True, using=OWN)["spending_group"] is None
    assert OWN != BUILT_IN


def test_without_the_built_in_tables_only_the_settings_give_meanings():
    bare = Categoriser.from_settings(FeatureSettings(built_in_tables=False, payee_roles={"acme": "income"}))
    found = described(["POS BET365 4412", "ACME LTD", "JOES PIZZA"], using=bare)
    assert found.select("role", "spending_group").rows() == [("ordinary", None), ("income", None), ("ordinary", None)]


@pytest.mark.parametrize(
    "entry", [{"payee_roles": {"4412": "cash"}}, {"payee_roles": {"acme": "pay"}}, {"payee_groups": {"acme": "food"}}]
)
def test_a_malformed_override_is_refused(entry):
    with pytest.raises(ValidationError):
        FeatureSettings(**entry)
