"""A tile's mesh as the `Layers` that the code for standing ground reads."""

from collections.abc import Iterator, Mapping

from bpy.types import Mesh

from ...look.channels import TYPE_PREFIX
from ...numerics.arrays import Array, TileKey
from ...stored.land import CARVED, GRADED, SEDIMENT, Layers
from ...surfaces.paint import PAINT_LAYERS
from . import attributes
from .layers import is_foreign, list_layers
from .mesh import read_grid
from .tile import Tile

_NUMBERS = *CARVED, *SEDIMENT, *GRADED, *PAINT_LAYERS.values()


class MeshLayers(Mapping[str, Array]):
    """Reads each attribute when it is asked for. Hand edits and colours are not among them."""

    def __init__(self, mesh: Mesh) -> None:
        self._mesh = mesh

    def __contains__(self, name: object) -> bool:
        is_number = attributes.count_components(self._mesh, str(name)) == 1
        return is_number and not is_foreign(self._mesh, str(name))

    def __getitem__(self, name: str) -> Array:
        if name not in self:
            raise KeyError(name)
        return read_grid(self._mesh, name)

    def __iter__(self) -> Iterator[str]:
        weights = (name for name in list_layers(self._mesh) if name.startswith(TYPE_PREFIX))
        return filter(self.__contains__, (*weights, *_NUMBERS))

    def __len__(self) -> int:
        return sum(1 for _ in self)


def view_layers(tiles: Mapping[TileKey, Tile]) -> dict[TileKey, Layers]:
    return {key: MeshLayers(tile.mesh) for key, tile in tiles.items()}
