"""Task boards and pull requests: their handoffs come in as receipts, and signed decisions go back."""
