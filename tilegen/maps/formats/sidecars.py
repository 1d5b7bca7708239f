"""What the files beside a map say of it: a world file, a .prj and GDAL's .aux.xml."""

import re
from dataclasses import replace
from pathlib import Path

from ...errors import InputError
from ...files.text import read_head, read_text
from .earth import System, like_degrees, placed, scaled, system_of, unit_named
from .raster import Raster

_AUX_ITEM = re.compile(r"<(SRS|GeoTransform|NoDataValue|Scale|Offset|UnitType)\b[^>]*>([^<]+)<")


def _beside(path: Path, *endings: str) -> Path | None:
    names = (path.stem + case for each in endings for case in (each, each.upper()))
    return next((each for each in map(path.with_name, names) if each.is_file()), None)


def _numbers(text: str, count: int, path: Path) -> list[float]:
    try:
        numbers = [float(word) for word in text.split()]
    except ValueError:
        numbers = []
    if len(numbers) != count:
        noun = "numbers" if count > 1 else "number"
        raise InputError(f"{path}: it should give {count} {noun} in a row. Export it again.")
    return numbers


def system_beside(path: Path) -> System | None:
    """Return the system in the .prj file of the same name, if there is one."""
    found = _beside(path, ".prj")
    return system_of(wkt) if found and (wkt := read_head(found).strip()) else None


def _find_world_and_aux(path: Path) -> tuple[Path | None, Path | None]:
    suffix = path.suffix.lower()
    world = _beside(path, f"{suffix[:2]}{suffix[-1:]}w", f"{suffix}w", ".wld")
    return world, _beside(path, f"{path.suffix}.aux.xml")


def has_sidecars(path: Path) -> bool:
    """Return whether a copy of the map alone might read otherwise."""
    return any((*_find_world_and_aux(path), _beside(path, ".prj", ".hdr")))


def _read_items(aux: Path | None) -> dict[str, str]:
    return dict(_AUX_ITEM.findall(read_text(aux))[::-1]) if aux else {}


def read_no_data_beside(path: Path) -> float | None:
    """Return the mark for missing data that GDAL's file beside a map gives."""
    aux = _find_world_and_aux(path)[1]
    text = _read_items(aux).get("NoDataValue")
    return _numbers(text, 1, aux)[0] if aux and text else None


def with_sidecars(raster: Raster, path: Path) -> Raster:
    """Add what a map does not say itself."""
    suffix, (world, aux) = path.suffix.lower(), _find_world_and_aux(path)
    items = _read_items(aux)
    if raster.cell:
        world, items = None, {k: v for k, v in items.items() if k not in ("SRS", "GeoTransform")}
    elif not world and (header := _beside(path, ".hdr")) and suffix in (".raw", ".bin"):
        note = f"{header.name} is not read. To use it, give this file the ending .bil"
        raster = replace(raster, notes=(*raster.notes, note))
    if not (source := world or (aux if items else None)):
        return raster
    keys = items.keys() & {"NoDataValue", "Scale", "Offset"}
    stated = {key: _numbers(items[key], 1, aux or path)[0] for key in keys}
    if raster.no_data is None:
        raster = replace(raster, no_data=stated.get("NoDataValue"))
    if items.keys() & {"Scale", "Offset", "UnitType"}:
        if (raster.values == raster.values[..., :1]).all():  # a grey picture has three channels
            raster = replace(raster, values=raster.values[..., :1])
        factor, offset = stated.get("Scale", raster.scale[0]), stated.get("Offset", raster.scale[1])
        unit = unit_named(items.get("UnitType", "")) or raster.unit
        raster = scaled(raster, factor, offset, unit)
    if world:  # it places the middle of the first pixel
        a, d, b, e, x, y = _numbers(read_head(world).replace(",", "."), 6, world)
        transform = a, b, x - (a + b) / 2, d, e, y - (d + e) / 2
    elif "GeoTransform" in items:
        x, a, b, y, d, e = _numbers(items["GeoTransform"].replace(",", " "), 6, source)
        transform = a, b, x, d, e, y
    else:
        return raster
    system = system_of(items["SRS"]) if "SRS" in items else system_beside(path)
    return placed(raster, transform, system or System(in_degrees=like_degrees(transform, 0.2)))
