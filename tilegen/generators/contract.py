"""The interface that every generator implements, and helpers for declaring its options."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from ..numerics.arrays import Array
from ..numerics.sample_grid import SampleGrid
from ..option import Option, share_option

Parameters = Mapping[str, float]


@dataclass(frozen=True)
class Generator:
    """A landform: its relief function, its options, and how later stages treat it.

    `relief(grid, seed, parameters)` returns float32 of the grid's shape, from -1 (the bottom of the
    dispersion range) to 1 (its top). A point's value depends on its position, never on which other
    points were asked for: that is what makes tiles of one type agree.
    """

    name: str
    help: str
    relief: Callable[[SampleGrid, int, Parameters], Array]
    options: tuple[Option, ...] = ()
    holds_level: bool = False
    """Its tiles keep their painted level, and their neighbours take the slope."""
    keeps_hollows: bool = False
    """Its hollows are part of the landform: drainage neither fills them nor rains on them."""
    has_edges: bool = False
    """It has cliffs or crests, which bending a variant to its surroundings would smear.

    Its variants fade from the old noise to the new instead.
    """


def wavelength_option(default: float, help: str = "Size of the largest features") -> Option:
    return Option("wavelength", float, default, help, "tiles", 0.05, 100)


def octave_options(wavelength: float, gain: float) -> tuple[Option, ...]:
    """Return the wavelength, octaves and gain options of fractal noise, with these defaults."""
    return (
        wavelength_option(wavelength),
        Option("octaves", int, 8, "Layers of ever finer detail", low=1, high=12),
        share_option("gain", gain, "Height of each layer, relative to the one before"),
    )
