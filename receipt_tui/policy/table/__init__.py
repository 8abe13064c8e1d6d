"""The table of what commands do. `README.md` in this folder explains its notation."""
