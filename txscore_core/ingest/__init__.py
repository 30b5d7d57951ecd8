"""Files to a ledger: `formats`, then `values`, then `layout`, then `ledger`. `pipeline` wires them."""

from typing import TYPE_CHECKING

from txscore_core.lazy import lazy_exports

if TYPE_CHECKING:
    from txscore_core.ingest.pipeline import read_ledger
    from txscore_core.outcomes.applications import read_applications

__all__ = ["read_applications", "read_ledger"]
__getattr__ = lazy_exports(
    __name__, {"read_ledger": ".pipeline", "read_applications": "txscore_core.outcomes.applications"}
)
