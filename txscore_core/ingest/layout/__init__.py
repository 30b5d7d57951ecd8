"""Which column is what, and which way round."""
