"""Exporting a small world region by region."""

from tilegen.cli import main

SMALL = ["--set", "export.region=3", "--set", "grid.resolution=12", "--set", "export.scatter=none"]


def export(source, folder, *more, target="heightmap"):
    return main([str(source), "--export", target, "--export-dir", str(folder), *more])


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}
