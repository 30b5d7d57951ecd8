"""Applications, and what became of their loans."""
