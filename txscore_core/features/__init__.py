"""From a ledger and its applications to one row of features per application."""
