"""From an outline to a receipt's fields."""
