"""Feature speed beside pandas and featuretools, on odd shapes, and for one applicant. The data are synthetic."""

import argparse
import tempfile
from pathlib import Path

import polars as pl
from polars.testing import assert_frame_equal

from benchmarks.measure import PEER_PYTHON, PEERS, best_seconds, print_table, run
from txscore_core.features.build import build_features
from txscore_core.features.catalogue import COLUMNS
from txscore_core.features.vectors import build_vectors
from txscore_core.models import fit_model
from txscore_core.settings import FeatureSettings, Settings
from txscore_core.synthetic import SyntheticPortfolio
from txscore_core.synthetic.portfolio import THESIS_COLUMNS
from txscore_core.tables import write_table

SETTINGS = FeatureSettings()
READ_WORKBOOK = """
import sys, timeit, pandas
print(min(timeit.repeat(lambda: pandas.read_excel(sys.argv[1], engine=sys.argv[2]), number=1, repeat=20)))
"""


def aggregates(folder: Path) -> None:
    """Net sums over three windows and all history, count and recency, per client and category."""
    ledger, applications = SyntheticPortfolio(1_123, 1_220, seed=1).frames()
    ledger.write_parquet(folder / "ledger.parquet")
    applications.write_parquet(folder / "applications.parquet")
    seconds = best_seconds(lambda: build_vectors(ledger, applications, SETTINGS), 5)
    ours = build_vectors(ledger, applications, SETTINGS).categories.join(applications, on="application")
    ours = ours.with_columns(net=pl.col("money_in") - pl.col("money_out"))
    rows = [["txscore", seconds, 1.0]]
    for tool, repeats in (("pandas", 5), ("featuretools", 1)):
        peer = float(run(PEER_PYTHON, PEERS / "category_aggregates.py", tool, folder, repeats).output)
        theirs = pl.read_parquet(folder / "result.parquet").sort("client_id", "name")
        same = ours.select(theirs.columns).cast(theirs.schema).sort("client_id", "name")
        assert_frame_equal(same, theirs, abs_tol=0.01)
        rows.append([tool, peer, peer / seconds])
    print_table([f"The same category aggregates, {len(ledger):,} rows", "Seconds", "Times txscore's"], rows)


def shapes() -> None:
    ledger, applications = SyntheticPortfolio(1_123, 1_220, "mcc", seed=2).frames()
    number = pl.int_range(pl.len())
    giant = SyntheticPortfolio(1, 1_000_000, "mcc", seed=3, first_id=0).frames()[0]
    cases = {
        "1,123 clients, with balances": (ledger, applications),
        "The same, in random order": (ledger.sample(fraction=1, shuffle=True, seed=0), applications),
        "2,000 categories": (
            ledger.with_columns(category=(number.hash() % 2_000).cast(pl.String)),
            applications,
        ),
        "Ten years of history": (
            ledger.with_columns(pl.col("date") - pl.duration(days=number % 3_000)),
            applications,
        ),
        "One giant client among them": (pl.concat([ledger, giant]), None),
        "14,000 clients of 100 rows": SyntheticPortfolio(14_000, 100, "mcc", seed=4).frames(),
    }
    rows = []
    for name, frames in cases.items():
        seconds = best_seconds(lambda frames=frames: build_features(*frames, SETTINGS), 2)
        rows.append([name, f"{len(frames[0]):,}", seconds, len(frames[0]) / seconds / 1e6])
    print_table([f"All {len(COLUMNS)} features and the aggregates", "Rows", "Seconds", "Million rows a second"], rows)


def scoring(folder: Path) -> None:
    model = fit_model(*SyntheticPortfolio(1_123, 300, seed=5).frames(), Settings(filter={"mode": "never"}))
    one = SyntheticPortfolio(1, 2_400, seed=6).frames()[0].tail(1_200)
    write_table(one.select(*THESIS_COLUMNS).rename(THESIS_COLUMNS), workbook := folder / "1.xlsx")
    seconds = best_seconds(lambda: model.score(one), 20)
    times = {
        "txscore scores it, with reasons": seconds,
        "txscore reads the .xlsx file and scores it": best_seconds(lambda: model.score_files(workbook), 20),
    }
    for engine in ("calamine", "openpyxl"):
        peer = run(PEER_PYTHON, "-c", READ_WORKBOOK, workbook, engine)
        times[f"pandas reads the .xlsx file ({engine})"] = float(peer.output)
    rows = [[name, 1_000 * each, each / seconds] for name, each in times.items()]
    print_table([f"One applicant, {len(one):,} rows", "Milliseconds", "Times txscore's"], rows)
    table = build_features(*SyntheticPortfolio(20_000, 50, seed=7).frames(), model.features)
    each = best_seconds(lambda: model.score_table(table), 1) / len(table.rows)
    print(f"PDs and reasons from features: {1e6 * each:.0f} seconds a million applicants, on one core.\n")


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    with tempfile.TemporaryDirectory() as folder:
        aggregates(Path(folder))
        shapes()
        scoring(Path(folder))


if __name__ == "__main__":
    main()
