"""A receipt's risk, problems and seams. No I/O."""
