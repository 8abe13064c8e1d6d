"""Decisions, signatures, signers, and whether an approval covers an action."""
