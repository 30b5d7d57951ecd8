"""Cells to dates, amounts and codes."""
