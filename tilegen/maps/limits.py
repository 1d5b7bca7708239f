"""The largest inputs that are accepted."""

MAX_TILES = 128 * 128
MAX_VERTICES = 40_000_000
MAX_PIXELS = 4097 * 4097
MAX_TEXT_BYTES = 4 * 2**20
MAX_TYPES = 64
MAX_METRES = 100_000.0
"""Mesh positions are float32, which has steps of 8 mm here."""
