"""A height field's two sets of layers: the terrain types, and the surfaces."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ..files.png import png_bytes
from ..look.channels import SURFACE_PREFIX, TYPE_PREFIX
from ..maps.world import World
from ..numerics.arrays import Array
from ..project.colors import to_linear
from ..project.dictionary import TerrainType
from ..surfaces.chosen import main_surface, surfaces_of
from .height_field import HeightField, RasterGrid
from .names import safe_name

LINEAR = to_linear(np.arange(256, dtype=np.float32) / 255)
"""The linear value of each sRGB byte."""


class Layers(NamedTuple):
    names: list[str]
    shares: Array
    """(layers, rows, columns), summing to 1 at each sample."""
    colors: Array
    """Each one's sRGB, from 0 to 255."""
    amounts: Array
    """How common each one is."""

    def fewest(self, most: int) -> "Layers":
        """Keep the commonest layers, and add each other to the kept one of the nearest colour."""
        if len(self.names) <= most:
            return self
        kept, colors = np.sort(np.argsort(-self.amounts, kind="stable")[:most]), self.colors
        likest = np.linalg.norm(colors[:, None] - colors[kept], axis=-1).argmin(axis=1)
        likest[kept] = np.arange(len(kept))
        merged = np.array([self.shares[likest == n].sum(axis=0) for n in range(len(kept))])
        return Layers([self.names[n] for n in kept], merged, colors[kept], self.amounts[kept])

    @property
    def as_bytes(self) -> Array:
        """The weights as bytes that sum to exactly 255, by rounding their running total."""
        found, total, before = np.empty(self.shares.shape, np.uint8), 0.0, np.uint8(0)
        for own, share in zip(found, self.shares, strict=True):
            total = total + share
            now = np.rint(total * 255).astype(np.uint8)
            own[:], before = now - before, now
        return found

    @property
    def splats(self) -> list[bytes]:
        """RGBA PNGs of four layers each, with zeros in any channels left over."""
        whole = np.pad(self.as_bytes, ((0, -len(self.names) % 4), (0, 0), (0, 0)))
        return [png_bytes(np.moveaxis(each, 0, -1)) for each in np.split(whole, len(whole) // 4)]

    def tint(self, look: Array) -> Array:
        """Return the linear factors that turn the layers' mean colours into these sRGB bytes.

        They carry the types' colours, wetness and paint. Engines' colour maps can only darken, so a
        factor over 1 is scaled down with the other two, which keeps the hue.
        """
        mixed = np.tensordot(self.shares, LINEAR[self.colors.astype(int)], (0, 0))
        factors = LINEAR[look] / np.maximum(mixed, 1e-4)
        red, green, blue = np.moveaxis(factors, -1, 0)
        return factors / np.maximum(np.maximum(red, green), np.maximum(blue, 1))[..., None]


def layer_types(world: World) -> dict[str, TerrainType]:
    """Return the types of the whole map by safe name, so every selection has the same layers."""
    if world.direct:  # it has no types, and the first only stands in
        return {"ground": world.types[0]}
    found: dict[str, TerrainType] = {}
    for index in world.types_within():
        found[safe_name(world.types[index].name, "type", found)] = world.types[index]
    return found


def _shares(field: HeightField, plate: RasterGrid, names: list[str], of_type: Array) -> Array:
    """Sample these attributes. Where all are missing, the painted type's layer is taken."""
    shares = np.array([field.layer(plate, name)[..., 0] for name in names])
    np.maximum(shares, 0, out=shares)
    rows, columns = np.nonzero(shares.sum(axis=0) < 1e-3)  # direct, deleted or stripped tiles
    rect, side = field.rect, field.rect.resolution
    painted = field.source.world.type_index[rect.pixels][
        np.minimum(plate.y[rows] // side, rect.rows - 1).astype(int),
        np.minimum(plate.x[columns] // side, rect.columns - 1).astype(int),
    ]
    shares[of_type[painted], rows, columns] = 1
    shares /= shares.sum(axis=0)
    return shares


def layers_of_types(field: HeightField, plate: RasterGrid) -> Layers:
    world = field.source.world
    kinds, used = layer_types(world), world.types_within()
    of_type = np.searchsorted(used, np.arange(len(world.types)))
    return Layers(
        list(kinds),
        _shares(field, plate, [TYPE_PREFIX + kind.name for kind in kinds.values()], of_type),
        np.array([kind.ground for kind in kinds.values()], float),
        np.bincount(world.type_index.ravel(), minlength=len(world.types))[used],
    )


def layers_of_surfaces(field: HeightField, plate: RasterGrid) -> Layers | None:
    """Return the surfaces' weights: all ten, so that every export has them in one order."""
    if (world := field.source.world).direct:
        return None
    names = list(surfaces := surfaces_of(world))
    of_type = np.array([names.index(main_surface(kind)) for kind in world.types])
    shares = _shares(field, plate, [SURFACE_PREFIX + name for name in names], of_type)
    colors = np.array([each.mean for each in surfaces.values()], float)
    return Layers(names, shares, colors, shares.sum(axis=(1, 2)))


def write_grey_weights(
    field: HeightField, plate: RasterGrid, surfaces: Layers | None
) -> Mapping[str, dict[str, str]]:
    """Write a grey PNG of each layer's weight, and return the manifest's entries."""
    folder, entries = field.job.folder, {}
    sets = ("weights", "layer", layers_of_types(field, plate)), ("surfaces", "surface", surfaces)
    for key, word, layers in sets:
        if layers:
            entries[key] = {
                name: folder.write_png(f"_{word}_{name}{plate.ending}.png", own)
                for name, own in zip(layers.names, layers.as_bytes, strict=True)
            }
    return entries
