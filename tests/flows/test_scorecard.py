import polars as pl

from txscore_core.synthetic import SyntheticPortfolio
from txscore_flows.cli import main


def txscore(*arguments):
    try:
        main([*map(str, arguments), "--no-record"])
    except SystemExit as ended:
        return ended.code


def test_a_scorecard_is_trained_scored_in_other_words_and_redone_by_hand(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    SyntheticPortfolio(700, rows=40).write(tmp_path, per_client=False)
    (tmp_path / "french.toml").write_text('[reasons.wording]\ngambling = "Jeux"')
    (tmp_path / "quick.toml").write_text("[model]\nfolds = 2")
    train = (
        "train",
        "transactions",
        "--targets",
        "targets.csv",
        "--out",
        "card",
        "--filter",
        "never",
        "--config",
        "quick.toml",
    )
    assert txscore(*train, "--use", "sex") == 2
    assert "--audit sex" in "".join(capsys.readouterr())
    assert txscore(*train, "--model-type", "scorecard", "--exclude", "cash,collections") == 0
    assert txscore("score", "transactions", "--model", "card", "--out", "s.csv", "--config", "french.toml") == 0
    assert txscore("features", "transactions", "--model", "card", "--out", "f.csv") == 0

    card, scores, features = map(pl.read_csv, ("card/scorecard.csv", "s.csv", "f.csv"))
    assert not {"cash_withdrawals", "debt_collection"} & set(card["reason_code"])
    cited = (scores.filter(pl.col(f"reason_code_{n}") == "gambling")[f"reason_wording_{n}"] for n in range(1, 5))
    assert set(pl.concat(cited)) == {"Jeux"}
    values = features.unpivot(card["characteristic"].unique(), index="client_id", variable_name="characteristic")
    value = pl.col("value").cast(pl.Float64)
    inside = (value > pl.col("lower").fill_null(-1e30)) & (value <= pl.col("upper").fill_null(1e30))
    bands = values.join(card, on="characteristic").filter(pl.when("missing").then(value.is_null()).otherwise(inside))
    by_hand = bands.group_by("client_id").agg(pl.sum("points"))
    assert by_hand.sort("client_id").equals(scores["client_id", "points"].sort("client_id"))
    assert "Take one band from each characteristic" in (tmp_path / "card" / "report.html").read_text()
