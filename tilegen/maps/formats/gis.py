"""What the optional rasterio does: rarer formats, tiles side by side, and aligning two maps."""

import importlib.util
import os
import re
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import starmap
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError
from ...files.text import read_start
from ...numerics.arrays import Array
from .earth import System, like_degrees, placed, scaled, system_of, unit_named
from .raster import Place, Raster, SizeCheck
from .shrinking import Marks, add_marks, list_bands, shrink

INSTALL = "add the extra tilegen[gis] with: pip install rasterio"
JOINER = "|"
"""It parts the names of several tiles in one folder, and Windows allows it in no name."""
_FORMATS = {
    ".vrt": "a GDAL VRT",
    ".flt": "an ESRI float grid",
    ".adf": "an ESRI binary grid",
    ".bt": "a Binary Terrain file",
    ".img": "an ERDAS or ENVI image",
    ".ter": "a Terragen terrain",
    ".dem": "a USGS or GTOPO DEM",
    ".grd": "a Surfer or GMT grid",
    ".sdat": "a SAGA grid",
    ".nc": "a NetCDF file",
    ".jp2": "a JPEG 2000 picture",
    ".gpkg": "a GeoPackage",
    **dict.fromkeys((".bil", ".bip", ".bsq"), "an ESRI BIL grid"),
    **dict.fromkeys((".dt0", ".dt1", ".dt2"), "a DTED tile"),
}
_UTF_16 = rb"\xff\xfe(.\0){4}|\xfe\xff(\0.){4}"
_NO_PLAIN_GRID = rb"\s*<|DSAA|[^\r\n,;\t]{1024}.*D[+-]\d\d|(?!%b).*[\0-\x08]" % _UTF_16
"""XML, Surfer's and the USGS's text, or bytes: a grid of numbers or letters may have any name."""


def is_installed() -> bool:
    return importlib.util.find_spec("rasterio") is not None


def parts_of(path: Path) -> list[Path]:
    """Return the files that a map's path names: itself, or several tiles."""
    if JOINER not in path.name or os.path.exists(path):  # noqa: PTH110 - it may be too long
        return [path]
    return [path.parent / name for name in path.name.split(JOINER)]


def format_name(path: Path) -> str | None:
    """Return what to call the file, if its ending is that of a format for rasterio."""
    name = _FORMATS.get(path.suffix.lower())
    has_header = name and path.with_suffix(".hdr").is_file()
    if name and (has_header or re.match(_NO_PLAIN_GRID, read_start(path, 4096), re.DOTALL)):
        return name
    return None


@contextmanager
def _library(path: Path) -> Iterator[Any]:
    """Yield rasterio, and turn its errors into ours."""
    import rasterio
    import rasterio.merge
    import rasterio.warp
    from rasterio._err import CPLE_BaseError  # GDAL's own errors have no public name

    try:
        with warnings.catch_warnings(), rasterio.Env(GDAL_CACHEMAX=2**27):
            warnings.simplefilter("ignore")
            yield rasterio
    except (rasterio.errors.RasterioError, rasterio.errors.CRSError, CPLE_BaseError) as error:
        raise InputError(
            f"{path}: rasterio cannot read it ({error.__cause__ or error}). Check that its header "
            "and its other files are beside it, or save it as a GeoTIFF."
        ) from None


def _merged(
    rasterio: Any,
    files: list[Any],
    bands: list[int],
    path: Path,
    check_size: SizeCheck,
    marks: Marks,
) -> tuple[Array, tuple[int, int], Any]:
    """Return the tiles' bands with NaN between them, their size in pixels, and their transform."""
    kinds = {(str(each.crs), each.count, each.scales, each.offsets, each.units) for each in files}
    if len(kinds) > 1 or any(each.transform.is_identity for each in files):
        raise InputError(
            f"{path}: to be joined, tiles must be georeferenced in one system and one unit of "
            "height. Merge them with gdalwarp, or give one file."
        )
    bounds, cell = np.array([each.bounds for each in files]), np.array(files[0].res)
    (west, south), (east, north) = bounds[:, :2].min(axis=0), bounds[:, 2:].max(axis=0)
    width, height = round((east - west) / cell[0]), round((north - south) / cell[1])
    check_size(width, height)

    def read_rows(top: int, end: int) -> Array:
        box = west, north - end * cell[1], west + width * cell[0], north - top * cell[1]
        merged, _ = rasterio.merge.merge(files, box, tuple(cell), np.nan, "f4", indexes=bands)
        return np.moveaxis(merged, 0, -1)

    values = shrink(starmap(read_rows, list_bands(width, height)), (width, height), marks)
    return values, (width, height), (cell[0], 0, west, 0, -cell[1], north)


def _read_one(file: Any, bands: list[int], marks: Marks) -> tuple[Array, Array | None]:
    """Return a file's bands, and its mask as an opacity unless that hides nothing."""
    size, alpha = (file.width, file.height), None
    windows = [(rows, (0, file.width)) for rows in list_bands(*size)]
    if file.nodata is None:
        mask = shrink((file.read_masks(1, window=e)[..., None] for e in windows), size, None)
        alpha = None if mask.all() else mask[..., 0] / np.float32(255)
    marks = add_marks(marks, file.nodata, None if alpha is None else 0)
    parts = (np.moveaxis(file.read(bands, window=each), 0, -1) for each in windows)
    return shrink(parts, size, marks), alpha


def read_gis(path: Path, check_size: SizeCheck, what: str, marks: Marks) -> Raster:
    """Read a file or several tiles through rasterio. Without it, say how to convert `what`."""
    parts = parts_of(path)
    if not is_installed():
        names = " ".join(f'"{each.name}"' for each in parts)
        command = "gdalwarp" if len(parts) > 1 else "gdal_translate"
        raise InputError(
            f"{path}: tilegen needs rasterio to read {what}. Convert it to one GeoTIFF with: "
            f"{command} {names} converted.tif (or {INSTALL})."
        )
    with _library(path) as rasterio, ExitStack() as stack:
        files = [stack.enter_context(rasterio.open(each.absolute())) for each in parts]
        first = files[0]
        if not first.count or "complex" in first.dtypes[0]:
            raise InputError(f"{path}: it is not one grid of heights. Save that as a GeoTIFF.")
        colors = [each.name for each in first.colorinterp]
        bands, alpha = [1, 2, 3] if colors[:3] == ["red", "green", "blue"] else [1], None
        if len(files) > 1:
            values, size, transform = _merged(rasterio, files, bands, path, check_size, marks)
        else:
            size, transform = (first.width, first.height), first.transform[:6]
            check_size(*size)
            values, alpha = _read_one(first, bands, None if colors[0] == "palette" else marks)
        white = {"uint8": 255, "uint16": 65535}.get(first.dtypes[0])
        if colors[0] == "palette" and len(files) == 1:
            values, white = np.array([*first.colormap(1).values()], "u1")[values[..., 0], :3], 255
        unread = first.count > len(bands) + ("alpha" in colors)
        notes = (f"only the first of its {first.count} bands is read",) * unread
        signed = first.dtypes[0] == "int16"
        raster = Raster(values, white, signed, alpha, first.nodata, notes=notes, size=size)
        raster = scaled(raster, first.scales[0], first.offsets[0], unit_named(first.units[0] or ""))
        if first.driver == "Terragen":  # GDAL gives the north row first, but says otherwise
            return placed(raster, (transform[0], 0, 0, 0, -transform[0], 0), System())
        if first.transform.is_identity:
            return raster
        guess = System(in_degrees=like_degrees(transform, 0.2))
        return placed(raster, transform, system_of(first.crs.to_wkt()) if first.crs else guess)


def project_pixels(
    raster: Raster, path: Path, target: Place, other: Path, shape: tuple[int, ...]
) -> Array:
    """Return which pixel of a placed map, counted from 1, lies at each pixel of the `other`."""
    assert raster.place
    with _library(path) as rasterio:

        def system(place: Place, file: Path) -> Any:
            if place.system or file.suffix.lower() not in (".tif", ".tiff"):
                return place.system
            with rasterio.open(parts_of(file)[0].absolute()) as opened:  # one with no EPSG code
                return opened.crs

        own, wanted = system(raster.place, path), system(target, other)
        rows, columns = raster.values.shape[:2]
        # Warping the pixels' numbers serves any channels, and leaves 0 where there is none.
        numbers = np.arange(1, rows * columns + 1, dtype=np.int32).reshape(rows, columns)
        rasterio.warp.reproject(
            numbers,
            found := np.zeros(shape, np.int32),
            src_transform=rasterio.transform.from_bounds(*raster.place.bounds, columns, rows),
            dst_transform=rasterio.transform.from_bounds(*target.bounds, *shape[::-1]),
            src_crs=own or wanted or "EPSG:3857",  # any will do, if both have the same
            dst_crs=wanted or own or "EPSG:3857",
        )
    return found
