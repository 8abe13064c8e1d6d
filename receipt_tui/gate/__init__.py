"""Making an agent wait: hold, wait, spend a use and record the run."""
