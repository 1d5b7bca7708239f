"""What all export targets share: the source, the folder, meshes, masks and textures.

Meshes and pictures are written straight from arrays, because Blender's exporters need every
instance as an object. Only FBX goes through Blender.
"""
