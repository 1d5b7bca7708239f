"""Erosion on the tiles in the scene, and its recording."""
