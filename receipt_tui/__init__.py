"""A console and a gate for the receipts that AI agents hand over."""
