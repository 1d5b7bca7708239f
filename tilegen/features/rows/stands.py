"""The items of a stand, on the ground and with their models."""

import numpy as np

from ...maps.world import World
from ...numerics.arrays import Array
from ...numerics.noise import point_random
from ...scatter.items import ITEM, Models, lean_items
from ..common.contract import Measure
from ..common.stand import Stand

_SLACK = 1.02


def _fit_buildings(own: Array, models: Models) -> tuple[Array, Array, Array]:
    """Return the user's model for each site, its size, and the step from there to its origin.

    A site has the model that it was made for. If that has changed since, it takes the one that
    fills it best, which shrinks if it must.
    """
    spans = np.array([(e.east - e.west, e.depth) for e in models.extents]).clip(1e-3)
    rooms = np.column_stack([own["room"].real, own["room"].imag])
    most = (_SLACK * rooms[:, None] / spans).min(axis=2)
    sizes = np.minimum(most, own["size"][:, None])
    filled = sizes**2 * spans.prod(axis=1) / rooms.prod(axis=1)[:, None]
    is_meant = np.arange(len(spans)) == own["variant"][:, None]
    picks = (filled * (sizes / own["size"][:, None]) ** 2 + 0.1 * is_meant).argmax(axis=1)
    middles = np.array(
        [complex((e.west + e.east) / 2, e.south + e.depth / 2) for e in models.extents]
    )
    size = sizes[np.arange(len(own)), picks]
    return picks, size, -middles[picks] * size * 1j * own["facing"]


def place_stand(world: World, stand: Stand, models: Models, measure: Measure) -> Array:
    """Return its items. Their spacing is 0, as a row's is. `measure` gives the ground's heights."""
    own, count = stand.items, len(models.numbers)
    places, items = own["place"], np.zeros(len(own), ITEM)
    any_variant = (point_random(np.arange(len(own)), 3) * count).astype(int)
    picks = np.where(own["variant"] < 0, any_variant, own["variant"] % count)
    items["size"], items["rotation"][:, 2] = own["size"], np.angle(1j * own["facing"])
    if stand.object and stand.has_buildings:
        picks, items["size"], aside = _fit_buildings(own, models)
        places = places + aside
    if own["half"].any():
        pitch = np.arctan2(
            measure(places + own["half"]) - measure(places - own["half"]), 2 * np.abs(own["half"])
        )
        items["rotation"][:, 1], items["size"] = -pitch, own["size"] / np.cos(pitch.clip(-0.6, 0.6))
    if stand.lean:
        rise = [measure(places + way / 2) - measure(places - way / 2) for way in (1, -1j)]
        lean_items(items, np.column_stack(rise), stand.lean)
    items["place"] = np.column_stack([places.real, -places.imag]) / world.settings.tile_size
    items["model"] = np.take(models.numbers, picks)
    items["is_building"] = items["is_seated"] = stand.has_buildings
    items["radius"] = items["size"] * np.take([each.radius for each in models.extents], picks)
    return items
