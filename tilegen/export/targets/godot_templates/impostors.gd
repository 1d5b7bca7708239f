@tool
extends Node3D
## Far plants as flat pictures. Those are taken from the models when the scene starts.

const PIXELS := 128
## The side of a group, which is drawn or skipped as a whole.
const GROUP := 1024.0

## By the models' file, so that all regions share one.
static var _atlases := {}

var _groups := {}
var _squares := {}
var _material := ShaderMaterial.new()


## Takes each model's mesh and material by its name.
func set_up(file: String, models: Dictionary, shader: Shader, from: float) -> void:
	var side := ceili(sqrt(models.size()))
	for model: String in models:
		var box: AABB = models[model][0].get_aabb()
		var size := 1.08 * maxf(box.size.y, 2 * maxf(-box.position.x, box.end.x))
		var n := _squares.size()
		_squares[model] = PackedFloat32Array([n % side, floori(float(n) / side), box.get_center().y, size])
	if Engine.is_editor_hint() or not _atlases.has(file):
		_atlases[file] = ImageTexture.create_from_image(Image.create_empty(1, 1, false, Image.FORMAT_RGBA8))
		if DisplayServer.get_name() != "headless":
			_take_pictures(models, side, _atlases[file])
	_material.shader = shader
	_material.set_shader_parameter("atlas", _atlases[file])
	_material.set_shader_parameter("squares", side)
	_material.set_shader_parameter("range", Vector2(from, 1e9))


func _take_pictures(models: Dictionary, side: int, atlas: ImageTexture) -> void:
	var studio := SubViewport.new()
	studio.size = Vector2i.ONE * side * PIXELS
	studio.own_world_3d = true
	studio.transparent_bg = true
	studio.render_target_update_mode = SubViewport.UPDATE_ALWAYS
	var camera := Camera3D.new()
	camera.set_orthogonal(side, 0.1, 20)
	camera.position = Vector3(side / 2.0, -side / 2.0, 10)
	camera.environment = Environment.new()
	camera.environment.ambient_light_source = Environment.AMBIENT_SOURCE_COLOR
	camera.environment.ambient_light_color = Color.WHITE
	studio.add_child(camera)
	for model: String in models:
		var square: PackedFloat32Array = _squares[model]
		var sitter := MeshInstance3D.new()
		sitter.mesh = models[model][0]
		sitter.material_override = models[model][1]
		sitter.scale /= square[3]
		sitter.position = Vector3(square[0] + 0.5, -square[1] - 0.5 - square[2] / square[3], 0)
		studio.add_child(sitter)
	add_child(studio)
	await get_tree().process_frame
	await RenderingServer.frame_post_draw
	var image := studio.get_texture().get_image()
	image.convert(Image.FORMAT_RGBA8)
	image.generate_mipmaps()
	atlas.set_image(image)
	studio.queue_free()


## Takes the twelve numbers of an item's transform.
func add_item(model: String, placing: PackedFloat32Array) -> void:
	if _squares.has(model):
		var key := Vector2i((Vector2(placing[3], placing[11]) / GROUP).floor())
		if not _groups.has(key):
			_groups[key] = PackedFloat32Array()
		_groups[key].append_array(placing + _squares[model])


func show_items() -> void:
	var quad := QuadMesh.new()
	for key: Vector2i in _groups:
		var node := MultiMeshInstance3D.new()
		node.name = "far_%d_%d" % [key.x, key.y]
		node.multimesh = MultiMesh.new()
		node.multimesh.transform_format = MultiMesh.TRANSFORM_3D
		node.multimesh.use_custom_data = true
		node.multimesh.mesh = quad
		node.multimesh.instance_count = roundi(_groups[key].size() / 16.0)
		node.multimesh.buffer = _groups[key]
		node.material_override = _material
		node.extra_cull_margin = 50.0
		add_child(node)
	_groups.clear()
