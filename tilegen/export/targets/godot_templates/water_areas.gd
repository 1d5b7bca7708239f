extends Area3D
## All water that is over the ankles, as boxes from its bed to its surface.

## Two opposite corners of each box.
@export var corners: PackedVector3Array


func _enter_tree() -> void:
	if get_shape_owners():
		return
	# An area in the world is rebuilt for every shape that it gets.
	PhysicsServer3D.area_set_space(get_rid(), RID())
	for n in range(0, corners.size(), 2):
		var box := BoxShape3D.new()
		box.size = (corners[n + 1] - corners[n]).abs()
		var holder := create_shape_owner(self)
		shape_owner_set_transform(holder, Transform3D(Basis(), (corners[n] + corners[n + 1]) / 2))
		shape_owner_add_shape(holder, box)
	PhysicsServer3D.area_set_space(get_rid(), get_world_3d().space)
