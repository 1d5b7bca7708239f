"""Ground that stands: how it is held, saved, and brought up to date with its maps.

Carving is chaotic. One pixel raised by a metre moves valleys all over the map, so the maps cannot
give a level again. Ground that stands is therefore data. It is carved afresh only on request.

A `StoredLand` is that data without Blender. A project's folder of land, a .blend's earlier lands
and `tilegen.build` all use it. A scene's tiles offer the same layers, so that `plan.py`,
`patches.py` and `grading.py` serve the scene's Update too.
"""
