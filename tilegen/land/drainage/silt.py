"""Silting up the hollows of carved ground, so that all of it drains."""

import numpy as np

from ...numerics.arrays import Array
from .domain import CarveDomain
from .flow import Flow

_SILT_SLOPE, _SILT_FLATTENING = 0.04, 3


def find_least_rise(flow: Flow, domain: CarveDomain, area: Array) -> Array:
    """Return the least rise, in metres, from each cell's receiver to the cell after silting.

    The slope is 0.04 R / (1 + 3 sqrt(A)) metres per tile, for max relief R and drainage area A.
    """
    rise = _SILT_SLOPE * domain.grid.cell * domain.max_relief * flow.step
    return rise / (1 + _SILT_FLATTENING * np.sqrt(area))
