"""Offline HTML pages and their figures. They show records and compute nothing."""
