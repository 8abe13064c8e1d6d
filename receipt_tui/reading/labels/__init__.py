"""Which field a label stands for."""
