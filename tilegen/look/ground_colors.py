"""The ground's fixed colours and where each shows, for tiles, shaders and exports alike."""

from ..numerics.arrays import Array
from ..project.colors import linear

BEACH = 0.009
"""The height above the sea at which the beach ends, as a share of `look_height`."""
SNOW_SLIDES_AT = 50.0
"""The slope in degrees above which no snow lies."""

SAND, SNOW, BED = linear((204, 186, 144)), linear((232, 236, 242)), linear((98, 92, 68))
DIRT = linear((170, 148, 112))
PAD_SHOWS = 0.42, 0.52
TEXTURE_SHOWS = 1 / 3, 2 / 3
"""The weights over which a type's texture comes in. From a third, at most two show at a point."""


def mix(under: Array, over: Array, share: Array) -> Array:
    """Return under + (over - under) * share. `over` is a grid of colours, or a single one."""
    if share.max() <= 0:
        return under
    mixed = ((over if over.ndim == 3 else over[:3, None, None]) - under) * share
    mixed += under
    return mixed
