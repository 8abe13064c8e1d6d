"""Between the terminal and the screens: bytes, keys, pastes and signals."""
