"""What stands in a line, for `features/row.py` and for the sides of roads."""
