"""Bytes to `Receipt`, and where each format keeps its decisions."""
