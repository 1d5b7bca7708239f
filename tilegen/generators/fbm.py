"""Fractional Brownian motion."""

from ..arrays import Array
from .contract import Generator, Parameters, Site, octave_options
from .noise import fill_range, fractal


def relief(site: Site, seed: int, parameters: Parameters) -> Array:
    wavelength, count, gain = parameters["wavelength"], parameters["octaves"], parameters["gain"]
    return fill_range(fractal(site, seed, wavelength, count, gain))


FBM = Generator("fbm", "Layers of smooth noise", relief, octave_options(1.71, 0.45))
