"""Rows to a ledger: clients, accounts, overlaps, and the count of rows."""
