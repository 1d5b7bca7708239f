"""Maps that are made up from a seed: a layout's levels and types, with lakes and villages.

They are worked out for tiles of 256 m, and the height scale fits them to any other size.
"""

import zlib
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..errors import InputError
from ..numerics.arrays import Array, connected_groups, key_mask, marked_keys, smoothstep
from ..numerics.filters import blur, distances, edge_mask, grow, reached
from ..project.dictionary import relief_scale
from ..project.settings import Settings
from .layouts import LAYOUTS, Layout, Sheet
from .painted import PaintedMaps
from .reading import read_types

USUAL_METRES, LEAST_METRES, MOST_METRES = 4096.0, 1500.0, 20_000.0
_TILE_METRES, _FEWEST_TILES, _MOST_TILES = 256, 12, 32
_GREY_METRES, SEA_GREY, _SNOW_GREY = 3, 20, 130
_CREST_METRES, _SHORE_METRES, _LEAST_FALL_METRES = 290, 11, 3
_HILLS, _MOUNTAINS, _ALPINE = 0.16, 0.42, 0.86  # the shares of a range at which they begin
_ROUGH = "mountains", "alpine", "volcano"
_LAKE_METRES = 12  # below its banks, or their valleys might drain it
_VILLAGE_TILES, _EASY_STEP_METRES = (3, 8), 26  # the former are the least and most between two
_GOLDEN_ANGLE = np.pi * (3 - 5**0.5)


class MadeUp(NamedTuple):
    greys: Array
    """Bytes."""
    names: Array
    """Each tile's type."""
    values: dict[str, Any]
    """The settings that go with them."""

    def read(self) -> tuple[PaintedMaps, Settings]:
        """Return them as they would be read from their files."""
        settings = Settings.from_keys(self.values)
        types = read_types(settings, relief_scale(settings, False))
        index = (self.names[..., None] == [kind.name for kind in types]).argmax(axis=-1)
        level, unset = self.greys / 255 * settings.height_scale, (*self.greys.shape, 2)
        return PaintedMaps(types, level, index, np.full(unset, np.nan)), settings


def _drain(heights: Array, is_outlet: Array) -> Array:
    """Return the heights with hollows filled, so that every tile has a way down to an outlet."""
    filled = np.where(is_outlet, heights, np.inf)
    while True:
        lower = np.maximum(heights, np.minimum(filled, _LEAST_FALL_METRES - grow(-filled)))
        if np.array_equal(lower, filled):
            return filled
        filled = lower


def _choose_types(sheet: Sheet, ranges: Array, heights: Array, is_sea: Array) -> Array:
    is_wood = sheet.draw_noise(0.13) + 2.5 * np.minimum(ranges, _HILLS) > 0.45
    is_low = (heights < _SHORE_METRES + 4) & grow(is_sea) & (ranges < 0.03)
    kinds = {
        "water": is_sea,
        "alpine": ranges > _ALPINE,
        "mountains": ranges > _MOUNTAINS,
        "swamp": is_low & (sheet.draw_noise(0.2) > 1.1),
        "forest": is_wood & (ranges < 0.3),
        "hills": ranges > _HILLS,
    }
    return np.select([*kinds.values()], [*kinds], "plains").astype(object)


def _add_volcano(sheet: Sheet, place: complex, heights: Array, names: Array) -> None:
    away = abs(sheet.places - place)
    away = abs(sheet.places - sheet.places.flat[away.argmin()]) * sheet.tiles / 2
    is_cone = (away < 1.1) & ~edge_mask(away.shape)
    heights[is_cone] = np.maximum(heights[is_cone], 0) / 2 + 150 - 100 * away[is_cone]
    names[is_cone] = "volcano"


def _add_lake(sheet: Sheet, heights: Array, names: Array) -> None:
    """Flood a few tiles of a low and level place, away from the edge and from other water."""
    is_free = ~(grow(names == "water", 2) | edge_mask(heights.shape, 2) | np.isin(names, _ROUGH))
    cost = grow(heights) - blur(heights, 2.5) + 6 * sheet.draw_noise(0.2)
    # Two tiles each way, since a line of water would be a river.
    blocks = sliding_window_view(np.where(is_free, cost, np.inf), (2, 2)).sum(axis=(2, 3))
    if np.isfinite(blocks.min()):
        y, x = np.unravel_index(blocks.argmin(), blocks.shape)
        lake, banks = np.s_[y : y + 2, x : x + 2], heights[y - 1 : y + 3, x - 1 : x + 3]
        names[lake], heights[lake] = "water", banks.min() - _LAKE_METRES


def _rate_sites(sheet: Sheet, heights: Array, names: Array) -> Array:
    """Return how well each tile suits a village: level, low, and near water. NaN if not at all."""
    is_water, is_rough = names == "water", np.isin(names, _ROUGH)
    land = np.where(is_water, np.maximum(heights, 0), heights)
    steps = np.maximum(grow(land) - land, land + grow(-land))
    rating = -steps / 15 + (blur(land, 2) - land).clip(-15, 15) / 20 + 0.3 * sheet.draw_noise(0.2)
    rating += 0.8 * grow(is_water) - 2 * grow(is_rough) - 1.5 * (names == "hills")
    is_fit = ~(is_water | is_rough | (names == "swamp") | edge_mask(heights.shape))
    is_fit &= blur(is_water, 0.8) < 0.36  # on no spit
    return np.where(is_fit, rating, np.nan)


def _add_villages(sheet: Sheet, heights: Array, names: Array) -> None:
    """Settle the best stretch of gentle land, so that a road can link all of its villages."""
    rating = _rate_sites(sheet, heights, names)
    is_gentle = np.isin(names, ("plains", "forest", "hills")) & (blur(names == "water", 0.8) < 0.45)
    is_gentle &= grow(heights) - heights < 4 * _EASY_STEP_METRES
    is_gentle &= grow(~grow(names == "water"))  # no isthmus, which the sea may cover
    groups = (key_mask(each, names.shape) for each in connected_groups(marked_keys(is_gentle)))
    worth = np.isfinite(rating) * (1 + 4 * grow(names == "water", 2))
    home = max(groups, key=lambda each: worth[each].sum(), default=is_gentle)
    is_open, is_town = home & np.isfinite(rating), np.zeros_like(home)
    for _ in range(2 + sheet.tiles // 10 - int(sheet.luck.random() < 0.5)):
        if not is_open.any():
            break
        is_town.flat[np.where(is_open, rating, -np.inf).argmax()] = True
        near = is_town
        for _ in range(_VILLAGE_TILES[1]):
            near = grow(near) & home
        is_open = near & np.isfinite(rating) & ~grow(is_town, _VILLAGE_TILES[0] - 1)
    is_field = grow(is_town) & np.isin(names, ("plains", "forest")) & ~is_town
    is_field &= (grow(heights) - heights < _EASY_STEP_METRES) & (sheet.draw_noise(0.15) > -0.3)
    names[is_field], names[is_town] = "farmland", "town"


def _find_heights(sheet: Sheet, layout: Layout) -> tuple[Array, Array]:
    """Return the metres above the sea, and the ranges as they turn out."""
    is_sea = layout.is_sea
    inland, offshore = (distances(each, 8) for each in (is_sea, ~is_sea))
    ranges = layout.ranges * (1 + 0.14 * sheet.draw_noise(0.12)) * smoothstep(-0.6, 2.2, inland)
    rolling = smoothstep(-1, 2, sheet.draw_noise(0.18)) * smoothstep(0.5, 3, inland)
    rise = 7 * (inland - 1) if is_sea.any() else 0
    shore = _SHORE_METRES + 3 * sheet.draw_noise(0.2).clip(-1.3, 2)  # beaches, and bluffs
    heights = shore + rise + 22 * rolling + layout.floor + _CREST_METRES * ranges**1.2
    heights = np.where(is_sea, np.maximum(2 - 17 * offshore, -_GREY_METRES * SEA_GREY), heights)
    return _drain(heights, is_sea | edge_mask(is_sea.shape)), ranges


def choose_grid(metres: float) -> tuple[int, float]:
    """Return the tiles along the map's side, and their size."""
    if not LEAST_METRES <= metres <= MOST_METRES:
        raise InputError(
            f"A made-up map cannot be {metres:g} m wide. Choose from {LEAST_METRES:,.0f} to "
            f"{MOST_METRES:,.0f} m."
        )
    tiles = min(max(round(metres / _TILE_METRES), _FEWEST_TILES), _MOST_TILES)
    return tiles, round(metres / tiles, 3)


def choose_grey_metres(tile_size: float) -> float:
    """Return the metres from one grey to the next that suit tiles of this size."""
    share = tile_size / _TILE_METRES
    return max(round(_GREY_METRES * min(share, share**0.7), 2), 0.01)


def make_up_maps(name: str, seed: int, metres: float = USUAL_METRES) -> MadeUp:
    """Return square maps of one of the `LAYOUTS`."""
    tiles, size = choose_grid(metres)
    luck = np.random.default_rng([seed % 2**32, zlib.crc32(name.encode())])
    # Steps of the golden angle keep seeds that are near each other from facing the same way.
    sheet = Sheet(tiles, luck, complex(np.exp(1j * _GOLDEN_ANGLE * seed)))
    layout = LAYOUTS[name](sheet)
    # Water that is shut in by land would be a pit below the sea.
    layout = layout._replace(is_sea=reached(layout.is_sea & edge_mask((tiles,) * 2), layout.is_sea))
    heights, ranges = _find_heights(sheet, layout)
    heights = np.where(layout.is_sea, heights, heights * min(tiles / 16, 1.4))
    names = _choose_types(sheet, ranges, heights, layout.is_sea)
    if layout.volcano is not None:
        _add_volcano(sheet, layout.volcano, heights, names)
    for _ in range(layout.lakes):
        _add_lake(sheet, heights, names)
    _add_villages(sheet, heights, names)
    grey = choose_grey_metres(size)
    greys = np.rint(SEA_GREY + heights / _GREY_METRES).clip(0, 255).astype(np.uint8)
    values = {"seed": seed, "grid.tile_size": size, "grid.height_scale": round(255 * grey, 2)}
    values["grid.snow_level"] = round(max(_SNOW_GREY, float(np.quantile(greys, 0.96))) * grey, 2)
    if layout.is_sea.any():  # rivers have less room to gather there
        values |= {"grid.sea_level": round(SEA_GREY * grey, 2), "drainage.rivers": 1.8}
    return MadeUp(greys, names, values)
