"""The package's folders and root files stand in the one order that the architecture page lists."""

import ast
import graphlib
import re
import runpy

import pytest
from samples import ROOT

PACKAGE = ROOT / "tilegen"
SOURCES = sorted(PACKAGE.rglob("*.py"))
PAGE = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
ORDER = re.findall(r"^\| `([\w/.]+)` \|", PAGE.partition("## Folders")[2].split("\n## ")[0], re.M)
# It stands in for a missing OpenImageIO, and imports bpy only then.
BPY_BELOW_BLENDER = PACKAGE / "files" / "blender_images.py"


def place_of(path):
    """Its row in the table: a folder, or a file of the root."""
    return (
        path.name if path.parent == PACKAGE else f"{path.parent.relative_to(PACKAGE).as_posix()}/"
    )


def imports(path):
    nodes = ast.walk(ast.parse(path.read_text(encoding="utf-8")))
    return [node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]


def imported_files(path):
    for node in (each for each in imports(path) if getattr(each, "level", 0)):
        base = path.parents[node.level - 1].joinpath(*(node.module or "").split("."))
        for alias in node.names:
            choices = (base / f"{alias.name}.py", base.with_suffix(".py"), base / "__init__.py")
            yield next(each for each in choices if each in SOURCES)


def test_every_folder_and_root_file_has_one_place():
    assert sorted(ORDER) == sorted({place_of(path) for path in SOURCES})


@pytest.mark.parametrize("place", ORDER)
def test_nothing_imports_from_later_in_the_order(place):
    earlier = ORDER[: ORDER.index(place) + 1]
    own = (path for path in SOURCES if place_of(path) == place)
    pairs = ((path, other) for path in own for other in imported_files(path))
    assert [(path.name, other) for path, other in pairs if place_of(other) not in earlier] == []


def test_no_files_import_each_other():
    graph = {path: set(imported_files(path)) - {path} for path in SOURCES}
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(SOURCES)


def test_imports_are_relative_and_the_core_has_no_bpy():
    for path in SOURCES:
        absolute = (node for node in imports(path) if not getattr(node, "level", 0))
        tops = {(getattr(n, "module", None) or n.names[0].name).split(".")[0] for n in absolute}
        assert "tilegen" not in tops, path
        if ORDER.index(place_of(path)) < ORDER.index("blender/") and path != BPY_BELOW_BLENDER:
            assert not tops & {"bpy", "bmesh", "mathutils", "gpu"}, path


def test_the_add_on_is_whole_without_the_command_line_and_has_threads_in_one_file():
    packed = runpy.run_path(ROOT / "tools/build_zip.py")["contents"]([]).values()
    add_on = set(SOURCES).intersection(packed)
    assert {place_of(path) for path in set(SOURCES) - add_on} == {"batch/", "cli/"}
    for path in add_on:
        assert set(imported_files(path)) <= add_on, path
        tops = {(getattr(n, "module", "") or n.names[0].name).split(".")[0] for n in imports(path)}
        tops -= {"threading", "concurrent"} if path.name == "threads.py" else set()
        assert not tops & {"threading", "multiprocessing", "concurrent", "distributed"}, path
