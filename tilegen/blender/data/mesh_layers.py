"""A tile's mesh as the `Layers` that the code for standing ground reads."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache

from bpy.types import Mesh

from ...look.channels import EDITS, LIFTED, TYPE_PREFIX
from ...numerics.arrays import Array, TileKey
from ...stored.land import CARVED, GRADED, RELAID, RELAID_PREFIX, SEDIMENT, Layers
from ...surfaces.paint import PAINT_LAYERS
from . import attributes
from .layers import get_carved_name, is_foreign, is_relaid, list_layers
from .mesh import read_grid
from .tile import Tile

_NUMBERS = *CARVED, LIFTED, *SEDIMENT, *GRADED, *RELAID, *PAINT_LAYERS.values()


class MeshLayers(Mapping[str, Array]):
    """Reads each attribute when it is asked for. Hand edits and colours are not among them."""

    def __init__(self, mesh: Mesh) -> None:
        self._mesh = mesh

    def find_attribute(self, name: str) -> str:
        if name.startswith(RELAID_PREFIX):
            return name.removeprefix(RELAID_PREFIX) if is_relaid(self._mesh) else ""
        return get_carved_name(self._mesh, name)

    def __contains__(self, name: object) -> bool:
        is_number = attributes.count_components(self._mesh, self.find_attribute(str(name))) == 1
        return is_number and not is_foreign(self._mesh, str(name))

    def __getitem__(self, name: str) -> Array:
        if name not in self:
            raise KeyError(name)
        return read_grid(self._mesh, self.find_attribute(name))

    def __iter__(self) -> Iterator[str]:
        weights = (name for name in list_layers(self._mesh) if name.startswith(TYPE_PREFIX))
        return filter(self.__contains__, (*weights, *_NUMBERS))

    def __len__(self) -> int:
        return sum(1 for _ in self)


class EditedLayers(MeshLayers):
    """The same with the hand edits, which only the terrain can tell."""

    def __init__(self, mesh: Mesh, read_edits: Callable[[], Array]) -> None:
        super().__init__(mesh)
        self._read_edits = cache(read_edits)

    def __getitem__(self, name: str) -> Array:
        return self._read_edits() if name == EDITS else super().__getitem__(name)


def view_layers(tiles: Mapping[TileKey, Tile]) -> dict[TileKey, Layers]:
    return {key: MeshLayers(tile.mesh) for key, tile in tiles.items()}
