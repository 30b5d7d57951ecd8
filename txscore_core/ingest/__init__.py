"""Files to a ledger, and the targets file to applications."""

from typing import TYPE_CHECKING

from txscore_core.lazy import lazy_exports

if TYPE_CHECKING:
    from txscore_core.ingest.applications import read_applications, read_vectors
    from txscore_core.ingest.conventions import Conventions
    from txscore_core.ingest.ledger import Ledger, Shard
    from txscore_core.ingest.memory import read_ledger
    from txscore_core.ingest.steps import Batch, Plan, assemble, ingest, parse_batch, plan_ingest
    from txscore_core.ingest.summary import IngestSummary

__all__ = [
    "Batch",
    "Conventions",
    "IngestSummary",
    "Ledger",
    "Plan",
    "Shard",
    "assemble",
    "ingest",
    "parse_batch",
    "plan_ingest",
    "read_applications",
    "read_ledger",
    "read_vectors",
]

__getattr__ = lazy_exports(
    __name__,
    {
        **dict.fromkeys(["read_applications", "read_vectors"], "applications"),
        **dict.fromkeys(["Ledger", "Shard"], "ledger"),
        **dict.fromkeys(["Batch", "Plan", "assemble", "ingest", "parse_batch", "plan_ingest"], "steps"),
        "Conventions": "conventions",
        "IngestSummary": "summary",
        "read_ledger": "memory",
    },
)
