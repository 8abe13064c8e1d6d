"""The inbox's files, which agents write."""
