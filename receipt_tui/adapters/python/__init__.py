"""The Python API that the package exports: `Gate`, its approvals and `check_seam`."""
