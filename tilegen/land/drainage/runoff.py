"""Where the water that Erode has left on the ground becomes streams and ponds.

The simulator only says where water gathers. Its course, its bed and the ponds on its way are laid
like those of any river. But it is only a shower: it fills no deep hollow, and wets no road or town.
`spill` is the height to which each cell's hollow would fill, which also identifies that hollow.
"""

import numpy as np

from ...numerics.arrays import Array
from ...numerics.filters import grow
from .flow import Flow
from .water_site import WaterSite

_STREAM_SHARE = 0.04  # of the least area of a river. What drains less is a puddle, and dries up.
_POND_METRES = 0.5  # from which a puddle lasts, however little drains into it
_DEEPEST_FILLED_TILES = 0.03  # by which a hollow may fill further than the simulator filled it
_PIT_SQUARE_TILES = 0.03  # up to which a hollow fills however deep it is, as in a gully's floor
_FEWEST_POND_CELLS = 24  # of one in which streams end, or it would be no wider than they are
_BANK_CELLS, _BANK_TILES, _BANK_CUT_METRES = 4, 0.04, 0.5  # the first two sum to the banks' reach


def _mark_barred(site: WaterSite, spill: Array) -> Array:
    """Return a mask of the ground that must stay dry, and of the hollows that would flood it."""
    is_dry = site.riverless | site.keeps_dry
    is_dry = (is_dry | site.works | site.frozen & ~site.sinks) & ~site.was_wet
    return is_dry | np.isin(spill, spill[is_dry & (spill > site.heights + site.film)])


def _mark_deep(site: WaterSite, surface: Array, spill: Array) -> Array:
    """Return a mask of the deep floors of those hollows that no older water runs through."""
    is_deep = spill - surface - site.runoff > _DEEPEST_FILLED_TILES * site.world.settings.tile_size
    hollows, cells = np.unique(spill[spill > surface], return_counts=True)
    is_wide = np.isin(spill, hollows[cells * site.grid.cell**2 > _PIT_SQUARE_TILES])
    return is_deep & is_wide & ~np.isin(spill, spill[site.was_wet])


def find_closed_ponds(site: WaterSite, spill: Array) -> Array:
    """Return the height of the water that stands on the floors of deep hollows; -inf elsewhere."""
    heights = site.heights
    is_pond = _mark_deep(site, heights, spill) & (site.runoff > 0) & ~_mark_barred(site, spill)
    least, ponds = heights + np.maximum(site.runoff, _POND_METRES), np.full_like(heights, -np.inf)
    for top in np.unique(spill[is_pond]):
        hollow = (spill == top) & (heights < top)
        floor = np.sort(heights[hollow])[:_FEWEST_POND_CELLS]
        level = max(least[hollow].min(), floor[-1])
        ponds[hollow & (heights < level)] = level
    return ponds


def find_streams(site: WaterSite, flow: Flow, area: Array, surface: Array, spill: Array) -> Array:
    """Return a mask of the cells on the streams' lines. `surface` is the ground or its water."""
    is_pond = (site.runoff > _POND_METRES) & (spill > surface + _POND_METRES)
    rises = is_pond | (site.runoff > 0) & (area > _STREAM_SHARE * site.world.river_area)
    is_barred = _mark_barred(site, spill) | _mark_deep(site, surface, spill)
    # Rivers are led uphill into a painted one's valley, which a stream has no strength to cut.
    is_barred |= flow.find_highest_downstream(surface) > spill + _POND_METRES
    rises &= flow.find_highest_downstream(is_barred.astype(np.float32)) == 0
    return flow.accumulate(rises) > 0


def spare_banks(
    site: WaterSite, is_stream: Array, ground: Array, cut: Array, depth: Array
) -> Array:
    """Return the `cut` ground with the streams' banks much as the simulator left them.

    A river's banks are cut back to a gentle slope, which would plane the walls off a gully.
    """
    if not is_stream.any():
        return cut
    is_bank = grow(is_stream, _BANK_CELLS + round(_BANK_TILES / site.grid.cell)) & (depth == 0)
    most = np.float32(_BANK_CUT_METRES * site.world.settings.landscape_scale)
    return np.where(is_bank & ~site.was_wet, np.maximum(cut, ground - most), cut)
