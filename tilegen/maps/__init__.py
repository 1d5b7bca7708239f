"""Files in; checked arrays and settings out."""
