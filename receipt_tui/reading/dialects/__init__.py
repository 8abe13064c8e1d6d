"""The known shapes of receipt."""
