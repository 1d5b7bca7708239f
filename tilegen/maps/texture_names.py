"""What a texture's file is a map of, by the names that their makers give them."""

import re
from pathlib import Path
from typing import NamedTuple

_ROLES = {
    "normal_dx": r"(normal|norm?|nrm|nml|n)_?(dx|direct_?x)",
    "normal_gl": r"(normal|norm?|nrm|nml|n)_?(open_?|o)?gl",
    "normal": r"normals?|norm?|nrm(16)?|nml",
    "color": r"(base_?)?colou?r|col|albedo(_?transparency)?|alb|diff(use)?|base_?map",
    "roughness": r"rough(ness)?|rgh",
    "gloss": r"gloss(iness)?|smoothness",
    "orm": r"arm|orm|occlusion_?roughness_?metallic|metallic_?roughness",
    "ord": r"ordp?",
    "dpr": r"dpr",
    "height": r"height|disp(16|lacement)?|displace",
    "bump": r"bump(16)?",
    "": r"(ambient_?)?occlusion|ao|metal(lic|ness)|spec(ular)?|refl|opacity|preview|cavity",
}
"""The last are maps that the ground has no use for."""
_LETTERS = {"d": "color", "b": "color", "bc": "color", "n": "normal", "r": "roughness"}
_LETTERS |= {"h": "height", "dp": "height", "g": "gloss"}
"""As Megascans and Unreal abbreviate them. They count only where no word does."""
_AFTER = r"(_(\d+(k|bits?|px)?|\d+x\d+|hires|lod\d|var_?\d+|map|jpe?g|png|tiff?|exr|raw|s?rgb))*"
_SIZE = r"_\d+k$"
_WORKFLOW = r"(?<=\dk)_(metalness|specular)$"
"""Poliigon ends every name of a set with that, after its size."""
_COLOR_SPACE = r"_utility_(raw|srgb_texture)$"
"""As Substance names them when it manages colour."""


class MapName(NamedTuple):
    role: str
    """Empty if it is not known, or of no use."""
    stem: str
    """The words before the role, which are those of its set."""


def list_words(path: Path) -> str:
    return re.sub(r"[\W_]+", "_", path.stem.lower())


def parse_map_name(path: Path) -> MapName:
    """Its last word decides, sizes and the like aside, as in rough_bark_diff_2k."""
    words = re.sub(f"{_WORKFLOW}|{_COLOR_SPACE}", "", list_words(path))
    # The longest of the words that end it, so that a normal_gl is no mere normal.
    found = (
        (match.start(), role)
        for role, pattern in _ROLES.items()
        if (match := re.search(rf"(^|_)({pattern}){_AFTER}$", words))
    )
    if best := min(found, default=None):
        return MapName(best[1], re.sub(_SIZE, "", words[: best[0]]))
    if match := re.search(rf"_({'|'.join(_LETTERS)}){_AFTER}$", words):
        return MapName(_LETTERS[match[1]], re.sub(_SIZE, "", words[: match.start()]))
    return MapName("", words)
