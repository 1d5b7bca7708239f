"""The floor of a sea or lake: soft banks, mostly below the level, so that it holds water."""

from ..arrays import Array
from .contract import Generator, Parameters, Site, wavelength_option
from .noise import fill_range, fractal


def relief(site: Site, seed: int, parameters: Parameters) -> Array:
    return 0.6 * fill_range(fractal(site, seed, parameters["wavelength"], 3, 0.35)) - 0.4


SEABED = Generator("seabed", "Soft banks below the level", relief, (wavelength_option(2.3),))
