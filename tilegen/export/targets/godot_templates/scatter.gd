@tool
extends Node3D
## Fills MultiMeshes and collision from scatter lists, in the editor and in the game.
## What it adds is never saved with the scene.

## The lists' names. They lie beside this script.
@export var lists: PackedStringArray
## Holds full_NAME_mesh for each model. It may hold light_NAME_mesh, solid_NAME_mesh, and
## far_NAME_empty if a picture can stand in for it.
@export var models: PackedScene
## For tilegen's realistic models.
@export var shader: Shader
@export var impostors: Script
@export var impostor_shader: Shader
@export var collision := true
## Items further from the camera than this many metres show their light version.
@export var full_within := 45.0
## And beyond this their picture.
@export var light_within := 200.0
## An item with no picture ends at so many times its own size.
@export var sizes_away := 150.0

const CELL := 32.0
const BODY := 1024.0  # along the side of one body's items
const LARGEST := 12.0  # metres that an item's size counts for
const FLOATS := 12
## A form comes in over the last tenth before its range, as the shaders have it.
const FADE := 0.9
const MOST_MICROSECONDS := 2000  # in a frame, unless the camera has leapt

var _meshes := {}
var _cells := {}  # by model, and then by place
var _forms: Array[Form] = []


## One model's items within one range of distances.
class Form:
	var cells: Dictionary
	var multimesh: MultiMesh
	var from: float
	var to: float
	## How far the camera may move before other items are chosen.
	var slack: float
	var eye := Vector3.INF


class Cell:
	var buffer := PackedFloat32Array()
	var box: AABB


func _ready() -> void:
	if models == null:
		push_error("The scatter has no models. Export again.")
		return
	var pictured := _read_models()
	var far: Node3D = impostors.new()
	far.name = "Far"
	add_child(far)
	if pictured and light_within < 1e5:
		far.set_up(models.resource_path, pictured, impostor_shader, light_within)
	_read_items(far)
	far.show_items()
	for model: String in _cells:
		var size: float = _meshes["full_" + model].get_aabb().get_longest_axis_size()
		if model.begins_with("outcrop_"):  # which the slope behind it stands in for
			size = minf(size, LARGEST) / 2
		var end := light_within if pictured.has(model) else maxf(light_within, minf(size, LARGEST) * sizes_away)
		var has_light := _meshes.has("light_" + model)
		_add_form("full", model, 0, full_within if has_light else end, not has_light)
		if has_light:
			_add_form("light", model, full_within, end, true)


## Returns the mesh and material of each model that a picture can stand in for.
func _read_models() -> Dictionary:
	var scene := models.instantiate()
	var pictured := {}
	for node in scene.find_children("*", "MeshInstance3D"):
		_meshes[node.name.trim_suffix("_mesh")] = node.mesh
	for node in scene.find_children("far_*_empty"):
		var model := node.name.trim_prefix("far_").trim_suffix("_empty")
		var mesh: ArrayMesh = _meshes["full_" + model]
		pictured[model] = [mesh, _make_material(mesh, "is_portrait", true)]
	scene.free()
	return pictured


## Returns null for a model that keeps its own materials.
func _make_material(mesh: ArrayMesh, key: String, value: Variant) -> ShaderMaterial:
	if not mesh.surface_get_format(0) & Mesh.ARRAY_FORMAT_TEX_UV2:
		return null
	var material := ShaderMaterial.new()
	material.shader = shader
	material.set_shader_parameter("picture", mesh.surface_get_material(0).albedo_texture)
	material.set_shader_parameter(key, value)
	return material


func _read_lines() -> PackedStringArray:
	var lines := PackedStringArray()
	for list in lists:
		var path: String = get_script().resource_path.get_base_dir().path_join(list)
		if not FileAccess.file_exists(path):
			push_error("Cannot read %s. Export again." % path)
		lines += FileAccess.get_file_as_string(path).split("\n", false).slice(1)
	return lines


func _read_items(far: Node3D) -> void:
	var shapes := {}
	var bodies := {}
	for title: String in _meshes:
		if collision and title.begins_with("solid_") and not Engine.is_editor_hint():
			shapes[title.trim_prefix("solid_")] = _meshes[title].create_trimesh_shape()
	for line in _read_lines():
		var model := line.get_slice(",", 0)
		var row := line.split_floats(",")
		var turn := Basis(Quaternion(row[4], row[5], row[6], row[7]).normalized())
		var at := Vector3(row[1], row[2], row[3])
		turn *= Basis.from_scale(Vector3(row[8], row[9], row[10]))
		var placing := PackedFloat32Array([
			turn.x.x, turn.y.x, turn.z.x, at.x,
			turn.x.y, turn.y.y, turn.z.y, at.y,
			turn.x.z, turn.y.z, turn.z.z, at.z,
		])
		far.add_item(model, placing)
		var cells: Dictionary = _cells.get_or_add(model, {})
		var key := _find_square(at, CELL)
		if not cells.has(key):
			cells[key] = Cell.new()
			cells[key].box.position = at
		cells[key].buffer.append_array(placing)
		cells[key].box = cells[key].box.expand(at)
		if shapes.has(model) and not is_zero_approx(turn.determinant()):
			var square := _find_square(at, BODY)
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


func _find_square(at: Vector3, side: float) -> Vector2i:
	return Vector2i((Vector2(at.x, at.z) / side).floor())


func _add_form(kind: String, model: String, from: float, to: float, is_last: bool) -> void:
	var node := MultiMeshInstance3D.new()
	var mesh: ArrayMesh = _meshes["%s_%s" % [kind, model]]
	var form := Form.new()
	form.cells = _cells[model]
	form.from = from
	form.to = to
	form.slack = 0.08 * maxf(from if from else minf(to, light_within), 20)
	node.name = "%s_%s" % [kind, model]
	node.material_override = _make_material(mesh, "range", Vector2(from, to))
	if node.material_override:
		form.from = FADE * from - form.slack
		form.to += form.slack
	elif is_last:
		mesh = mesh.duplicate()
		for n in mesh.get_surface_count():
			var material: BaseMaterial3D = mesh.surface_get_material(n).duplicate()
			material.distance_fade_mode = BaseMaterial3D.DISTANCE_FADE_OBJECT_DITHER
			material.distance_fade_min_distance = to
			material.distance_fade_max_distance = FADE * to
			mesh.surface_set_material(n, material)
		form.to += form.slack
	if node.material_override == null and _meshes.has("light_" + model):
		form.slack = 0.08 * maxf(full_within, 20)  # both forms change at once
	form.multimesh = MultiMesh.new()
	form.multimesh.transform_format = MultiMesh.TRANSFORM_3D
	form.multimesh.mesh = mesh
	node.multimesh = form.multimesh
	add_child(node)
	_forms.append(form)


func _list_near_cells(form: Form) -> Array:
	var span := ceili(form.to / CELL)
	if 4.0 * span * span > form.cells.size():
		return form.cells.values()
	var here := _find_square(form.eye, CELL)
	var near := []
	for x in range(here.x - span, here.x + span + 1):
		for y in range(here.y - span, here.y + span + 1):
			if form.cells.has(Vector2i(x, y)):
				near.append(form.cells[Vector2i(x, y)])
	return near


func _fill(form: Form) -> void:
	var whole := PackedFloat32Array()
	for cell: Cell in _list_near_cells(form):
		var away := cell.box.get_center().distance_to(form.eye)
		var radius := cell.box.size.length() / 2
		if away - radius >= form.from and away + radius < form.to:
			whole.append_array(cell.buffer)
		elif away + radius >= form.from and away - radius < form.to:
			for n in range(0, cell.buffer.size(), FLOATS):
				away = Vector3(cell.buffer[n + 3], cell.buffer[n + 7], cell.buffer[n + 11]).distance_to(form.eye)
				if away >= form.from and away < form.to:
					whole.append_array(cell.buffer.slice(n, n + FLOATS))
	form.multimesh.instance_count = roundi(float(whole.size()) / FLOATS)
	if whole:
		form.multimesh.buffer = whole


func _camera() -> Camera3D:
	if Engine.is_editor_hint():
		return Engine.get_singleton("EditorInterface").get_editor_viewport_3d(0).get_camera_3d()
	return get_viewport().get_camera_3d()


func _process(_delta: float) -> void:
	var camera := _camera()
	if camera == null:
		return
	var eye := to_local(camera.global_position)
	var deadline := Time.get_ticks_usec() + MOST_MICROSECONDS
	var last: Form
	for form in _forms:
		var moved := eye.distance_to(form.eye) / form.slack
		var is_twin := last and last.eye == eye and is_same(last.cells, form.cells)
		if moved > 1 or (moved > 0.7 and (is_twin or Time.get_ticks_usec() < deadline)):
			form.eye = eye
			_fill(form)
		last = form
