"""Times the installed product beside its baselines. Run `scripts/benchmark`."""
