"""Paint three tiny maps, get a seamless landscape of editable tiles.

The names in `__all__` are the public interface; the modules inside the package are not.
"""

from .api import build, read_height_map
from .errors import InputError
from .surface.terrain import Terrain

__all__ = ["InputError", "Terrain", "build", "read_height_map", "register", "unregister"]


def register() -> None:
    """Add the panel and the `bpy.ops.tilegen` operators to Blender."""
    from .ui import registration

    registration.register()


def unregister() -> None:
    from .ui import registration

    registration.unregister()
