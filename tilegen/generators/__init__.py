"""The landform generators, one to a file. All implement the interface in `contract.py`."""

from .contract import Generator
from .diamond_square import DIAMOND_SQUARE
from .dunes import DUNES
from .fbm import FBM
from .flat import FLAT
from .mesa import MESA
from .midpoint import MIDPOINT
from .ramp import RAMP
from .ridged import RIDGED
from .seabed import SEABED
from .sines import SINES
from .volcano import VOLCANO

_ALL = (DIAMOND_SQUARE, DUNES, FBM, FLAT, MESA, MIDPOINT, RIDGED, SEABED, SINES, VOLCANO, RAMP)
GENERATORS: dict[str, Generator] = {generator.name: generator for generator in _ALL}
