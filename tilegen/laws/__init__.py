"""The hillslope laws, one to a file. All implement the interface in `contract.py`."""

from ..generators.contract import Generator
from .bedrock import BEDROCK
from .contract import Law
from .glacial import GLACIAL
from .lowland import LOWLAND
from .marsh import MARSH
from .rills import RILLS
from .soil import SOIL
from .strata import STRATA
from .volcanic import VOLCANIC

LAWS: dict[str, Law] = {
    law.name: law for law in (BEDROCK, GLACIAL, LOWLAND, MARSH, RILLS, SOIL, STRATA, VOLCANIC)
}
_BY_GENERATOR = {"mesa": STRATA, "volcano": VOLCANIC, "ridged": BEDROCK}
_SOIL_SOFTNESS = 0.2


def choose_law(generator: Generator, softness: float, strata: float) -> Law:
    """Return the law of a type that names none."""
    if strata:
        return STRATA
    return _BY_GENERATOR.get(generator.name, SOIL if softness > _SOIL_SOFTNESS else BEDROCK)
