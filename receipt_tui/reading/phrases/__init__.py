"""What the words of a value mean."""
