"""What villages and farmland are laid out with, for `features/village.py` and `estate.py`."""
