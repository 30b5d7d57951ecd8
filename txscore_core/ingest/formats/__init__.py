"""Bytes to cells or typed rows, with one module for each format."""
