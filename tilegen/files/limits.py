"""The largest inputs that are accepted."""

MAX_TILES = 128 * 128
MAX_TILES_IN_REGIONS = 256 * 256
MAX_VERTICES = 40_000_000
MAX_PIXELS = 4097 * 4097
MAX_REDUCED_PIXELS = 16_384 * 16_384
"""The pixels of a map that is reduced to tiles. It is first shrunk to about `MAX_PIXELS`."""
MAX_SIDE = 65_536
MAX_TEXT_BYTES = 4 * 2**20
MAX_LINES, MAX_LINE_LENGTH = 200_000, 1_000_000
MAX_GRID_BYTES = 128 * 2**20
"""The largest file of heights written as text."""
MAX_POINT_LINES, MAX_POINT_BYTES = 4_200_000, 256 * 2**20
"""The same for lines of x, y and z: 2049 x 2049 points fit."""
MAX_TYPES = 64
MAX_FEATURES, MAX_POINTS = 500, 2000
"""Drawn features in a terrain, and points in each."""
MAX_TOML_BYTES = 32 * 2**20
"""The largest project or dictionary. That many points fit."""
MAX_LAND_TEXT_BYTES = 32 * 2**20
"""The JSON in one file of saved land."""
MAX_METRES = 100_000.0
"""The largest length or height. Mesh positions are float32, which has steps of 8 mm here."""

LARGE_VERTICES = 4_000_000
"""The number of vertices from which a build is worth a warning."""


def estimate(tiles: int, resolution: int, drainage: bool) -> str:
    """Describe a build's size, memory and time, for a message.

    The costs per vertex come from builds of the island at 16 and 64 tiles a side.
    """
    vertices = tiles * (resolution + 1) ** 2
    seconds = vertices * (3e-6 if drainage else 0.6e-6)
    time = f"{seconds / 60:.0f} minutes" if seconds > 90 else f"{max(seconds, 1):.0f} s"
    memory = f"{0.3 + vertices * 230e-9:.1f} GB"
    return f"{tiles:,} tiles, {vertices / 1e6:.1f} million vertices, about {memory} and {time}"
