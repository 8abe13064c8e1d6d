"""Opening a case, deciding on it, and writing the decision back."""
