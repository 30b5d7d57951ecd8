"""Rebuilds the text model that ships in the package."""
