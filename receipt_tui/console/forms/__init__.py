"""Dialogs. Each returns a typed result, or None when it is cancelled."""
