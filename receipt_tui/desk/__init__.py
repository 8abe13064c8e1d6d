"""The operations that every front end shares, and the only write path."""
