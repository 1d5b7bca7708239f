"""Writing and dropping the surfaces that are painted on tiles, with no seam between them."""

from collections.abc import Collection, Iterable, Mapping

from ...errors import InputError
from ...numerics.arrays import Array, TileKey, around
from ...scatter.item_edits import ItemEdits
from ...surfaces.paint import PAINT_LAYERS, repainted
from ..data import attributes, journal
from ..data.layers import list_surface_paint, read_per_vertex, store_hand_color
from .terrain import SceneTerrain


def find_unpaintable(terrain: SceneTerrain, keys: set[TileKey]) -> set[TileKey]:
    """Return those of these tiles that are locked, remodelled or joined."""
    return terrain.find_fixed(keys) | (keys & terrain.parked.keys())


def paint_tiles(
    terrain: SceneTerrain,
    shares: Mapping[TileKey, Array],
    surface: str | None,
    held: Collection[TileKey] = (),
) -> list[TileKey]:
    """Paint a surface, or erase for None, by a share at each vertex. Return the changed keys.

    Tiles that are `held` or `find_unpaintable` stay as they are, and so do the borders with them.
    """
    fixed, changed = find_unpaintable(terrain, around(shares)).union(held), []
    for key, tile in terrain.find_intact(shares.keys() - fixed).items():
        share = (shares[key] * ~terrain.mark_border(key, fixed)).ravel()
        layers = {name: read_per_vertex(tile.mesh, name) for name in list_surface_paint(tile.mesh)}
        old = {name: layer for name, layer in layers.items() if layer is not None}
        new = repainted(old, share, surface)
        if old.keys() == new.keys() and all((old[name] == new[name]).all() for name in new):
            continue
        if (
            name := PAINT_LAYERS.get(surface or "", "")
        ) in tile.mesh.attributes and name not in old:
            raise InputError(f'{tile.obj.name}: the brush needs the name "{name}". Rename yours.')
        tile.unshare()
        for name in old.keys() - new.keys():
            attributes.remove(tile.mesh, name)
        for name, values in new.items():
            attributes.write(tile.mesh, name, values, "FLOAT")
        tile.mesh.update_tag()
        journal.note_reshaped(tile.mesh)  # so that its surfaces and items follow
        changed.append(key)
    return changed


def clear_paint(terrain: SceneTerrain, keys: Iterable[TileKey], alone: bool) -> None:
    """Erase these tiles' paint, and the brush's work on their items.

    Borders with painted tiles keep theirs only if `alone`.
    """
    erased = set(terrain.find_painted(keys))
    for tile in terrain.find_intact(erased - terrain.find_locked(erased)).values():
        tile.unshare()
        store_hand_color(tile.mesh, None)
        if any(tile.item_edits):
            tile.set_item_edits(ItemEdits())
            journal.note_reshaped(tile.mesh)
    shares = {key: terrain.mark_border(key, erased) * 1.0 for key in around(erased)}
    beside = set(terrain.find_painted(shares.keys() - erased))
    paint_tiles(terrain, shares, None, beside if alone else ())
