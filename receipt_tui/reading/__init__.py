"""Bytes to `Receipt`, by stage: syntax, labels, phrases, extract and dialects."""
