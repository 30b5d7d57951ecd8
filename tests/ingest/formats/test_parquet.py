import uuid
from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.ingest.helpers import read, refusal, rows_of, stored

CLIENT = uuid.UUID(int=1)
PLAIN = {"client_id": ["7"], "date": [date(2024, 1, 2)], "amount": [-19.99]}
LATE_ON_THE_FIRST = [datetime(2024, 1, 1, 20, tzinfo=UTC)]
OFFSET = pa.timestamp("us", "+05:30")


def written(path, columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns), path)
    return path


@pytest.mark.parametrize(
    "odd",
    [
        {"date": pa.array(LATE_ON_THE_FIRST, OFFSET)},
        {"date": pa.array(LATE_ON_THE_FIRST, pa.timestamp("ns", "Asia/Tokyo"))},
        {"loaded": pa.array([{"at": LATE_ON_THE_FIRST[0]}], pa.struct([("at", OFFSET)]))},
        {"amount": pa.array([Decimal("-19.99")], pa.decimal128(38, 18))},
        {"amount": pa.array([Decimal("-19.99")], pa.decimal256(76, 38))},
        {"client_id": pa.array([Decimal(7)], pa.decimal128(10, 0)), "note": pa.array(["{}"], pa.json_())},
        {"client_id": [b"7"], "date": [b"2024-01-02"], "hash": [b"\xff\x00"]},
        {"client_id": pa.array(["7"]).dictionary_encode(), "took": pa.array([5], pa.duration("s")), "no": pa.nulls(1)},
    ],
)
def test_odd_types_read_as_the_plain_ones_do(tmp_path, odd, capfd):
    found = read(written(tmp_path / "all.parquet", PLAIN | odd))
    assert found.select(*PLAIN).to_dict(as_series=False) == PLAIN
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("more", [{}, {"loaded": pa.array(LATE_ON_THE_FIRST, OFFSET)}])
def test_a_uuid_is_spelled_as_in_the_targets(tmp_path, more):
    path = written(tmp_path / "all.parquet", PLAIN | more | {"client_id": pa.array([CLIENT.bytes], pa.uuid())})
    assert read(path)["client_id"].to_list() == [str(CLIENT)]


def test_partition_folders_give_the_columns_that_the_files_lack(tmp_path):
    for day in (2, 3):
        written(
            tmp_path / f"date=2024-01-0{day}" / "category=a%20b" / "0.parquet", {"client_id": ["7"], "amount": [-1]}
        )
    expected = [(date(2024, 1, 2), "a b"), (date(2024, 1, 3), "a b")]
    assert rows_of(stored(tmp_path)).select("date", "category").rows() == expected
    (tmp_path / "date=2024-01-03").rename(tmp_path / "date=2024-01-04")
    assert rows_of(stored(tmp_path))["date"].max() == date(2024, 1, 4)


def test_a_folder_named_for_the_export_does_not_outrank_the_files_dates(tmp_path):
    written(
        tmp_path / "date=2025-05-05" / "0.parquet", {"client_id": ["7"], "booking_date": PLAIN["date"], "amount": [1]}
    )
    assert read(tmp_path)["date"].to_list() == PLAIN["date"]


def test_a_file_that_is_cut_short_is_refused(tmp_path):
    path = written(tmp_path / "7.parquet", PLAIN)
    path.write_bytes(path.read_bytes()[:-20])
    assert "broken Parquet" in refusal(path)
