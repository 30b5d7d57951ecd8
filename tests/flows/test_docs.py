import re
import shlex
from pathlib import Path

import polars as pl
import pytest

from txscore_core.settings import SettingsFile

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def test_the_python_examples_run(api, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in blocks(ROOT / "docs" / "python.md", "python"):
        exec(block, names)
    assert names["one"].equals(pl.read_parquet("scores.parquet").filter(client_id="7"))
    assert names["fitted"].model_id == names["model"].model_id
    assert names["figures"]["pd"] == names["scores"].filter(client_id="7")["pd"].item()


def test_the_walk_through_ends_with_a_letter_and_the_page_of_a_declined_applicant(txscore, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page, names = ROOT / "docs" / "walk-through.md", {}
    for name, text in zip(["lender.toml", "policy.toml"], blocks(page, "toml"), strict=True):
        Path(name).write_text(text)
    printed = "".join(txscore(*shlex.split(line)[1:]) for line in "".join(blocks(page, "sh")).splitlines())
    exec(*blocks(page, "python"), names)
    assert "proved" in printed and "Understood" in printed and "Most profitable cut-off" in printed
    assert "Decline · PD" in Path("applicant.html").read_text()
    assert names["letter"].count("\n- ") >= 2


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_settings_examples_are_valid_and_links_lead_somewhere(page, tmp_path):
    for block in blocks(page, "toml"):
        (tmp_path / "txscore.toml").write_text(block)
        SettingsFile.read(tmp_path / "txscore.toml")
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w-]", "", heading.lower().replace(" ", "-")) for heading in headings]
