"""The two published experiments, as grids over one engine."""
