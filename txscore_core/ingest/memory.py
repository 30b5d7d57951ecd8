from txscore_core.ingest.pipeline import read_ledger

__all__ = ["read_ledger"]
