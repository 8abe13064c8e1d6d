"""The gate as agent hosts, frameworks and Python programs see it."""
