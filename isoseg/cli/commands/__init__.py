"""One file for each command. `main.py` finds them here."""
