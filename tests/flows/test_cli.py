"""The commands that need no server."""

import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

from tests.flows.helpers import command, environment
from txscore_core.errors import InputError
from txscore_core.settings import SettingsFile


def imported_by(*arguments):
    traced = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "txscore_flows", *arguments],
        capture_output=True,
        text=True,
        check=True,
    )
    return {line.rpartition("|")[2].strip() for line in traced.stderr.splitlines()}


def test_commands_import_only_what_they_need(portfolio):
    assert imported_by("--help") & {"click", "polars", "pydantic", "numpy"} == {"click"}
    assert imported_by("inspect", portfolio / "transactions") & {"polars", "prefect", "jax", "sklearn"} == {"polars"}


def test_generate_inspect_and_prune(tmp_path):
    options = {"cwd": tmp_path, "env": environment(tmp_path / "home")}
    assert "synthetic" in command("generate", "d", "--clients", 20, "--rows", 30, "--kind", "mcc", **options)
    assert "never replaces" in command("generate", "d", code=2, **options)
    printed = command("inspect", "d/transactions", "--out", "ledger.parquet", **options)
    written = pl.read_csv(tmp_path / "d" / "transactions" / "*.csv")
    assert f"{written.height} read = {written.height} used" in printed
    assert pl.read_parquet(tmp_path / "ledger.parquet")["amount"].sort().equals(written["amount"].sort())
    assert "assemble_ledger" in command("cache", "info", **options)
    assert "Deleted 0" in command("cache", "prune", **options)
    command("cache", "prune", "--older-than", 0, **options)
    assert not list((tmp_path / "home").rglob("*.parquet"))


def test_a_home_among_the_statements_is_not_read_and_an_unusable_one_is_named(tmp_path):
    (statement := tmp_path / "1.csv").write_text("date,amount\n2024-01-31,-5\n")
    first, second = (command("inspect", tmp_path, env=environment(tmp_path / "home")) for _ in range(2))
    assert first == second
    assert "Set TXSCORE_HOME" in command("inspect", statement, env=environment(statement), code=2)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[filter]\nalfa = 1", "filter.alfa: no such setting"),
        ("seed = -1", "seed: .*greater than or equal to 0"),
        ("[filter", "TOML"),
        ('[[schedule]]\nname = "a"\nflow = "score"\nout = "s.csv"', "either `cron` or `every_seconds`"),
    ],
)
def test_a_mistake_in_the_settings_is_named(tmp_path, text, cause):
    (tmp_path / "txscore.toml").write_text(text)
    with pytest.raises(InputError, match=cause):
        SettingsFile.read(tmp_path / "txscore.toml")


def test_the_example_settings_file_shows_the_defaults():
    example = SettingsFile.read(Path(__file__).parents[2] / "deployments" / "txscore.toml")
    assert [schedule.flow for schedule in example.schedule] == ["score", "monitor", "train"]
    assert example.model_copy(update={"schedule": []}).model_dump() == SettingsFile().model_dump()
