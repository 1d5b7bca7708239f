"""Promises about play. They shape nothing, and are measured on a `PlayField`."""
