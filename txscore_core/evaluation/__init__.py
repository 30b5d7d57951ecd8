"""Splits, metrics, statistical tests and drift: arrays and frames in, records out."""
