"""Read-only looks at git and the disk."""
