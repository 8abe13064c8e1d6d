"""Full screens, driven by the registry of actions."""
