"""Reads a shell command line, without running any of it."""
