"""What a held command would do, and the state of the workspace that its approval is bound to."""
