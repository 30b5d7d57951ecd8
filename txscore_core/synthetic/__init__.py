"""A seeded synthetic portfolio: made-up clients whose statements have pay days, rent and shopping.

About 9% default. Some of those share a pattern (gambling, loans, collections, spending above a
falling income); the rest look like anyone else, so no model can reach an AUC near 1.
"""

from txscore_core.synthetic.portfolio import SyntheticPortfolio

__all__ = ["SyntheticPortfolio"]
