"""Bytes to an outline of sections and items."""
