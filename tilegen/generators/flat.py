"""Level ground to build on."""

import numpy as np

from ..arrays import Array
from .contract import Generator, Parameters, Site


def relief(site: Site, seed: int, parameters: Parameters) -> Array:
    return np.zeros(site.shape, np.float32)


FLAT = Generator("flat", "Level ground, whatever the dispersion", relief, holds_level=True)
