"""The parts of `features/road.py`."""
