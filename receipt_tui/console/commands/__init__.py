"""What the keys do. `actions.py` names the function for each action."""
