import re
from pathlib import Path

from txscore_core.reports.stamp import PLACEHOLDER, stamped

FILES = {"report.html": f"<p>{PLACEHOLDER}</p>", "monitor.json": PLACEHOLDER.encode()}


def test_only_pages_are_stamped_and_a_path_stays_text():
    files = stamped(FILES, [Path("/in/<b>\udcff")], None, Path("/in/targets.csv"))
    assert re.fullmatch(
        r"<p>Made 20\d\d-\d\d-\d\d \d\d:\d\d \S+ from /in/&lt;b&gt;\\udcff, /in/targets.csv</p>",
        files["report.html"].decode(),
    )
    assert files["monitor.json"] == FILES["monitor.json"]


def test_many_files_are_named_by_their_folder():
    page = stamped(FILES, [Path(f"/in/march/{client}.csv") for client in range(1200)], Path("/t.csv"))
    assert b"from 1,200 files in /in/march, /t.csv<" in page["report.html"]
