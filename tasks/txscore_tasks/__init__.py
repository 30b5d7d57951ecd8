"""Thin Prefect tasks: references in, one core call, references out."""
