"""Finding the user's PBR textures in the `look.textures` folder, by the names that makers use."""

import hashlib
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..files.lenient_toml import read_toml, with_plain_keys
from ..files.text import read_start
from ..numerics.arrays import Array
from ..option import Option, check_table
from ..project.colors import Color, to_linear, to_srgb
from ..project.names import SURFACE_NAMES
from ..project.settings import Settings
from .formats import read_raster

SIZES = "sizes.toml"
_SIZE_OPTIONS = {name: Option(name, float, None, "", "m", 0.01, 10_000) for name in SURFACE_NAMES}
_SUFFIXES = (".png", ".jpg", ".jpeg", ".tga", ".tif", ".tiff", ".bmp", ".exr")
"""Of two files that differ only in these, the earlier is read."""
_ROLES = {
    "color": r"(base_?)?colou?r|col|albedo|diff(use)?",
    "normal": r"(normal|nor|nrm)(_?(open_?)?gl)?",
    "normal_dx": r"(normal|nor|nrm)_?(dx|direct_?x)",
    "roughness": r"rough(ness)?",
    "gloss": r"gloss(iness)?",
    "orm": r"arm|orm|occlusionroughnessmetallic",
    "height": r"height|disp(lacement)?",
    "bump": r"bump",
}
_STAND_INS = {"normal_dx": "normal", "gloss": "roughness", "orm": "roughness", "bump": "height"}
_AFTER_THE_ROLE = r"(_(\d+(k|bits?)?|lod\d|map|jpg|png|exr))*"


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


def _words(path: Path) -> str:
    return re.sub(r"[\W_]+", "_", path.stem.lower())


def _pictures(folder: Path) -> dict[str, list[Path]]:
    """Return the pictures of each surface that has a sub-folder or files that start as it does."""
    found: dict[str, list[Path]] = {}
    for entry in sorted(folder.iterdir()):
        for name in (each for each in SURFACE_NAMES if f"{_words(entry)}_".startswith(f"{each}_")):
            if entry.is_dir():  # a download may unpack into a folder of its own
                found.setdefault(name, []).extend(sorted([*entry.glob("*"), *entry.glob("*/*")]))
            elif entry.suffix.lower() in _SUFFIXES:
                found.setdefault(name, []).append(entry)
    return {
        name: [e for e in paths if e.suffix.lower() in _SUFFIXES and not e.name.startswith(".")]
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
    """Return the file to read for each role. Its last word decides, as in rough_bark_diff_2k."""
    found: dict[str, Path] = {}
    for role, pattern in _ROLES.items():
        own = [p for p in paths if re.search(rf"(^|_)({pattern}){_AFTER_THE_ROLE}$", _words(p))]
        if role == "color" and not own:
            own = [path for path in paths if _words(path) == name]
        if not own or _STAND_INS.get(role) in found:
            continue
        if other := next((path for path in own if _words(path) != _words(own[0])), None):
            raise InputError(
                f"{other}: {own[0].name} is the {role} map of {name} already. Move one of them out."
            )
        found[role] = min(own, key=lambda path: _SUFFIXES.index(path.suffix.lower()))
    if "color" not in found:
        raise InputError(
            f"{paths[0] if paths else folder / name}: {name} has no colour map. Add a PNG or JPEG "
            "whose name ends in color, albedo or diff."
        )
    return found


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
    used = {path.relative_to(folder).parts[0] for own in pictures.values() for path in own}
    others = [each.name for each in folder.glob("[!.]*") if each.is_dir() and each.name not in used]
    remark = f"{folder.name}: not named after a surface, so unused: {', '.join(sorted(others)[:5])}"
    return found, [remark] if others else []
