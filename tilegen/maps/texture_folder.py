"""Finding the user's PBR textures in the `look.textures` folder, by the names that makers use."""

import hashlib
import os
import re
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..errors import InputError, listed
from ..files.lenient_toml import read_toml, with_plain_keys
from ..files.text import read_start
from ..numerics.arrays import Array
from ..option import Option, check_table
from ..project.colors import Color, to_linear, to_srgb
from ..project.names import SURFACE_NAMES
from ..project.settings import Settings
from .formats import read_raster
from .texture_names import MapName, list_words, parse_map_name

SIZES = "sizes.toml"
_SIZE_OPTIONS = {name: Option(name, float, None, "", "m", 0.01, 10_000) for name in SURFACE_NAMES}
_SUFFIXES = (".png", ".jpg", ".jpeg", ".tga", ".tif", ".tiff", ".bmp", ".exr")
"""Of two files that differ only in these, the earlier is read."""
_PICTURES = *_SUFFIXES, ".webp", ".dds", ".ktx2", ".psd", ".gif", ".hdr", ".avif"
"""The others are not read, but are named as unused."""
_DEEPEST = 4  # folders
_PREFERRED = (
    ("color",),
    ("normal_gl", "normal_dx", "normal"),
    ("roughness", "ord", "orm", "dpr", "gloss"),
    ("height", "ord", "dpr", "bump"),
)
"""Of each row, the first role that a set has is read."""


class OwnTexture(NamedTuple):
    """The user's files for one surface. A .blend stores this, and so needs none for colours."""

    files: tuple[tuple[str, str], ...]
    """Each map's role and path."""
    size: float | None
    """Metres along its longer side, if they are stated."""
    mean: Color
    digest: str
    """A hash of the files' roles and contents."""

    @property
    def mark(self) -> str:
        """What tells it from any other, wherever its files lie."""
        return f"{self.digest} {self.size}"


OwnTextures = Mapping[str, OwnTexture]


def _pictures(folder: Path) -> dict[str, list[Path]]:
    """Return the pictures of each surface that has a sub-folder or files that start as it does."""
    found: dict[str, list[Path]] = {}
    for entry in sorted(folder.iterdir()):
        for name in (e for e in SURFACE_NAMES if re.match(rf"{e}(?![a-z])", list_words(entry))):
            if entry.is_dir():  # a download may unpack into folders of its own
                depths = (entry.glob("*" + "/*" * depth) for depth in range(_DEEPEST))
                found.setdefault(name, []).extend(chain(*map(sorted, depths)))
            elif entry.suffix.lower() in _PICTURES:
                found.setdefault(name, []).append(entry)
    return {
        name: [e for e in paths if e.suffix.lower() in _PICTURES and not e.name.startswith(".")]
        for name, paths in found.items()
    }


def texture_files(folder: str) -> list[Path]:
    """Return the files that may be read from the folder; none if it cannot be listed."""
    with suppress(OSError):
        if folder:
            pictures = [path for own in _pictures(Path(folder)).values() for path in own]
            return [Path(folder) / SIZES, *pictures]
    return []


def _by_role(name: str, paths: list[Path], folder: Path) -> dict[str, Path]:
    """Return the file to read for each role. Of a set's variations and sizes, that is the first."""
    paths = [path for path in paths if path.suffix.lower() in _SUFFIXES]
    names, found = {path: parse_map_name(path) for path in paths}, dict[str, Path]()
    if all(each.role != "color" for each in names.values()):
        names |= {path: MapName("color", name) for path in paths if list_words(path) == name}
    for roles in _PREFERRED:
        role = next((e for e in roles if any(own.role == e for own in names.values())), None)
        if not (own := [path for path in paths if names[path].role == role]):
            continue
        if other := next((path for path in own if names[path].stem != names[own[0]].stem), None):
            kind = str(role).partition("_")[0]
            raise InputError(
                f"{other}: {own[0].name} is the {kind} map of {name} already. Move one of them out."
            )
        found[str(role)] = min(own, key=lambda e: (len(e.parts), _SUFFIXES.index(e.suffix.lower())))
    if "color" not in found:
        raise InputError(
            f"{paths[0] if paths else folder / name}: {name} has no colour map. Add a PNG or JPEG "
            "whose name ends in color, albedo or diff."
        )
    return found


def _remark_on_unused(folder: Path, pictures: Iterable[Path], used: Collection[Path]) -> list[str]:
    seen = {path.relative_to(folder).parts[0] for path in pictures}
    others = [each for each in sorted(folder.glob("[!.]*")) if each.name not in seen]
    unnamed = [each.name for each in others if each.is_dir() or each.suffix.lower() in _PICTURES]
    spare = [path.name for path in pictures if path not in used]
    remarks = ("not named after a surface, so unused", unnamed), ("these maps are not used", spare)
    return [f"{folder.name}: {text}: {listed(names, 12)}" for text, names in remarks if names]


def read_map(path: Path, is_color: bool = False) -> Array:
    """Return a map as (channels, rows, columns), where 1 is white. A colour is linear."""
    raster = read_raster(path, Settings())
    values = np.moveaxis(raster.values, -1, 0)
    if raster.full_scale is None:  # floats, which are linear
        return np.nan_to_num(values.astype(np.float32), posinf=1, neginf=0)
    if not is_color:
        return values / np.float32(raster.full_scale)
    table = to_linear(np.linspace(0, 1, round(raster.full_scale) + 1, dtype=np.float32))
    return table.take(values.astype(np.uint16, copy=False), mode="clip")


@lru_cache(maxsize=64)
def _hashed(path: Path, stamp: object) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def _digest(files: Mapping[str, Path]) -> str:
    whole = hashlib.sha256()
    for role, path in files.items():
        read_start(path, 1)
        whole.update(role.encode() + _hashed(path, (path.stat().st_mtime_ns, path.stat().st_size)))
    return whole.hexdigest()[:16]


@lru_cache(maxsize=32)
def _mean(path: Path, digest: str) -> Color:
    light = read_map(path, is_color=True).clip(0, 1).mean(axis=(1, 2), dtype=float)
    red, green, blue = (max(round(255 * each), 1) for each in to_srgb(np.resize(light, 3)))
    return red, green, blue


def read_textures(name: str, known: OwnTextures | None) -> tuple[OwnTextures, list[str]]:
    """Return the folder's textures by surface, and remarks.

    `known` are those that a terrain was built with from it. They spare decoding files that have
    not changed, and stand in if the folder is gone.
    """
    folder, found = Path(name), {}
    if known is not None and not os.path.isdir(name):  # noqa: PTH112 - Path's can raise
        return known, [f"{name}: this folder is gone, so the textures packed in the file are used"]
    try:
        pictures = _pictures(folder)
    except OSError as error:
        raise InputError(
            f"{folder}: cannot read this folder ({error.strerror}). Choose the folder that holds "
            "the textures, or clear look.textures."
        ) from None
    if not pictures:
        raise InputError(
            f"{folder}: it holds no surface's textures. Put each set in a sub-folder named one of "
            f"{', '.join(SURFACE_NAMES)}."
        )
    stated = read_toml(path) if (path := folder / SIZES).exists() else {}
    stated.pop("format", None)
    sizes = check_table(with_plain_keys(stated, str(path)), _SIZE_OPTIONS, str(path))
    for surface, paths in pictures.items():
        files, before = _by_role(surface, paths, folder), (known or {}).get(surface)
        digest = _digest(files)
        same = before.mean if before and before.digest == digest else None
        roles = tuple((role, str(each)) for role, each in files.items())
        mean = same or _mean(files["color"], digest)
        found[surface] = OwnTexture(roles, sizes[surface], mean, digest)
    used = {Path(path) for texture in found.values() for _, path in texture.files}
    return found, _remark_on_unused(folder, [*chain(*pictures.values())], used)
