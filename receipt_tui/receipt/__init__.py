"""The model that every receipt is read into."""
