"""Landforms: one to a file, all behind the signature in `contract`."""

from .contract import Generator
from .diamond_square import DIAMOND_SQUARE
from .fbm import FBM
from .flat import FLAT
from .midpoint import MIDPOINT
from .ridged import RIDGED
from .sines import SINES

GENERATORS: dict[str, Generator] = {
    generator.name: generator for generator in (DIAMOND_SQUARE, FBM, FLAT, MIDPOINT, RIDGED, SINES)
}
