"""A receipt for each turn of a coding agent, from what the hooks recorded."""
