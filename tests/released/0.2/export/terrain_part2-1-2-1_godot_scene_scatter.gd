@tool
extends Node3D
## Fills MultiMeshes and collision from a scatter list, in the editor and in the game.
## What it adds is never saved with the scene.

## The list's name. It lies beside this script.
@export var list := ""
## Holds full_NAME_mesh for each model, and may hold light_NAME_mesh and solid_NAME_mesh.
@export var models: PackedScene
## For tilegen's realistic models.
@export var shader: Shader
@export var collision := true
## Items further from the camera than about this many metres show their light version.
@export var full_within := 130.0
## The side of a group, which is drawn or skipped as a whole.
@export var group_size := 1024.0

const CELLS := 16  # along a group's side

var _meshes := {}
var _groups := {}
var _eye := Vector3.INF


## One model's items in one square.
class Group:
	var cells := {}  # of MultiMesh buffers
	var near_cells := []
	var full: MultiMesh
	var light: MultiMesh


func _ready() -> void:
	var path: String = get_script().resource_path.get_base_dir().path_join(list)
	var file := FileAccess.open(path, FileAccess.READ)
	if file == null or models == null:
		push_error("Cannot read %s or its models. Export again." % path)
		return
	_read_models()
	_read_items(file)
	for key: Array in _groups:
		var group: Group = _groups[key]
		group.full = _add_multimesh("full", key)
		if _meshes.has("light_%s_mesh" % key[0]):
			group.light = _add_multimesh("light", key)
		_fill(group.light if group.light else group.full, group.cells.values())


func _read_models() -> void:
	var scene := models.instantiate()
	var materials := {}
	for node in scene.find_children("*", "MeshInstance3D"):
		var mesh: ArrayMesh = node.mesh
		if mesh.surface_get_format(0) & Mesh.ARRAY_FORMAT_TEX_UV2:
			var plain: BaseMaterial3D = mesh.surface_get_material(0)
			if not materials.has(plain):
				materials[plain] = ShaderMaterial.new()
				materials[plain].shader = shader
				materials[plain].set_shader_parameter("picture", plain.albedo_texture)
			_meshes[String(node.name)] = [mesh, materials[plain]]
		else:
			_meshes[String(node.name)] = [mesh, null]
	scene.free()


func _read_items(file: FileAccess) -> void:
	var shapes := {}
	var bodies := {}
	for title: String in _meshes:
		if collision and title.begins_with("solid_") and not Engine.is_editor_hint():
			var shape: ConcavePolygonShape3D = _meshes[title][0].create_trimesh_shape()
			shapes[title.trim_prefix("solid_").trim_suffix("_mesh")] = shape
	for line in file.get_as_text().split("\n", false).slice(1):
		var model := line.get_slice(",", 0)
		var row := line.split_floats(",")
		var turn := Basis(Quaternion(row[4], row[5], row[6], row[7]).normalized())
		var at := Vector3(row[1], row[2], row[3])
		turn *= Basis.from_scale(Vector3(row[8], row[9], row[10]))
		var place := Vector2(at.x, at.z) / group_size
		var square := Vector2i(place.floor())
		var cell := Vector2i((place * CELLS).floor())
		var key := [model, square]
		if not _groups.has(key):
			_groups[key] = Group.new()
		var cells: Dictionary = _groups[key].cells
		if not cells.has(cell):
			cells[cell] = PackedFloat32Array()
		cells[cell].append_array([
			turn.x.x, turn.y.x, turn.z.x, at.x,
			turn.x.y, turn.y.y, turn.z.y, at.y,
			turn.x.z, turn.y.z, turn.z.z, at.z,
		])
		if shapes.has(model) and not is_zero_approx(turn.determinant()):
			if not bodies.has(square):
				bodies[square] = StaticBody3D.new()
			var body: StaticBody3D = bodies[square]
			var holder := body.create_shape_owner(body)
			body.shape_owner_set_transform(holder, Transform3D(turn, at))
			body.shape_owner_add_shape(holder, shapes[model])
	# Last, since a body in the tree is rebuilt for every shape that it gets.
	for square: Vector2i in bodies:
		bodies[square].name = "solid_%d_%d" % [square.x, square.y]
		add_child(bodies[square])


func _add_multimesh(kind: String, key: Array) -> MultiMesh:
	var node := MultiMeshInstance3D.new()
	var model: Array = _meshes["%s_%s_mesh" % [kind, key[0]]]
	node.name = "%s_%s_%d_%d" % [kind, key[0], key[1].x, key[1].y]
	node.multimesh = MultiMesh.new()
	node.multimesh.transform_format = MultiMesh.TRANSFORM_3D
	node.multimesh.mesh = model[0]
	node.material_override = model[1]
	add_child(node)
	return node.multimesh


func _fill(multimesh: MultiMesh, buffers: Array) -> void:
	var whole := PackedFloat32Array()
	for buffer: PackedFloat32Array in buffers:
		whole.append_array(buffer)
	multimesh.instance_count = roundi(whole.size() / 12.0)
	if whole:
		multimesh.buffer = whole


func _camera() -> Camera3D:
	if Engine.is_editor_hint():
		return Engine.get_singleton("EditorInterface").get_editor_viewport_3d(0).get_camera_3d()
	return get_viewport().get_camera_3d()


func _process(_delta: float) -> void:
	var camera := _camera()
	var side := group_size / CELLS
	if camera == null or to_local(camera.global_position).distance_to(_eye) < side / 4:
		return
	_eye = to_local(camera.global_position)
	for key: Array in _groups:
		var group: Group = _groups[key]
		var middle := (Vector2(key[1]) + Vector2(0.5, 0.5)) * group_size
		var is_far := middle.distance_to(Vector2(_eye.x, _eye.z)) > group_size + full_within
		if group.light == null or (is_far and group.near_cells.is_empty()):
			continue
		var near := group.cells.keys().filter(func(cell: Vector2i) -> bool:
			var centre := Vector3((cell.x + 0.5) * side, group.cells[cell][7], (cell.y + 0.5) * side)
			return centre.distance_to(_eye) < full_within)
		if near != group.near_cells:
			group.near_cells = near
			var far := group.cells.duplicate()
			for cell: Vector2i in near:
				far.erase(cell)
			_fill(group.full, near.map(func(cell: Vector2i) -> Variant: return group.cells[cell]))
			_fill(group.light, far.values())
