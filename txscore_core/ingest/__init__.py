"""Files to a ledger, and the targets file to applications."""

from typing import TYPE_CHECKING

from txscore_core.lazy import lazy_exports

if TYPE_CHECKING:
    from txscore_core.ingest.layout.conventions import Conventions
    from txscore_core.ingest.ledger.stored import Ledger, Shard
    from txscore_core.ingest.memory import read_ledger
    from txscore_core.ingest.pipeline import Batch, Plan, assemble, ingest, parse_batch, plan_ingest
    from txscore_core.ingest.summary import IngestSummary
    from txscore_core.outcomes.applications import read_applications, read_vectors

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
        **dict.fromkeys(["read_applications", "read_vectors"], "txscore_core.outcomes.applications"),
        **dict.fromkeys(["Ledger", "Shard"], ".ledger.stored"),
        **dict.fromkeys(["Batch", "Plan", "assemble", "ingest", "parse_batch", "plan_ingest"], ".pipeline"),
        "Conventions": ".layout.conventions",
        "IngestSummary": ".summary",
        "read_ledger": ".memory",
    },
)
