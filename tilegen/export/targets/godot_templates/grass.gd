extends Node3D
## Strews grass and flowers round the camera while the game runs. It finds the ground with rays, so
## none grows on a road or under a house.

## Holds grasses from short to tall, and then flowers.
@export var patches: PackedScene
@export var shader: Shader
## Patches to a square metre at the camera.
@export var density := 4.0
@export var reach := 45.0

const SIDE := 6.0
const HALVED_AT := 10.0
const GRASSES := 3
const FLOATS := 16
## The radians by which the camera may turn before other grass is chosen. None is drawn behind it.
const TURN := 0.1

var _multimeshes: Array[MultiMesh] = []
var _cells := {}
var _eye := Vector3.INF
var _facing := Vector3.ZERO
var _cast_from := INF
var _drifts := FastNoiseLite.new()


## Its patches always come in the same order, so a moving camera adds or removes some but moves none.
class Cell:
	var luck := RandomNumberGenerator.new()
	var tried := 0
	var buffers := {}


func _ready() -> void:
	top_level = true
	global_transform = Transform3D.IDENTITY
	_drifts.frequency = 0.05
	var scene := patches.instantiate()
	var material := ShaderMaterial.new()
	material.shader = shader
	material.set_shader_parameter("reach", reach)
	for patch in scene.find_children("*", "MeshInstance3D"):
		material.set_shader_parameter("picture", patch.mesh.surface_get_material(0).albedo_texture)
		var node := MultiMeshInstance3D.new()
		node.multimesh = MultiMesh.new()
		node.multimesh.transform_format = MultiMesh.TRANSFORM_3D
		node.multimesh.use_custom_data = true
		node.multimesh.mesh = patch.mesh
		node.material_override = material
		node.cast_shadow = GeometryInstance3D.SHADOW_CASTING_SETTING_OFF
		node.extra_cull_margin = 2.0
		add_child(node)
		_multimeshes.append(node.multimesh)
	scene.free()


## Reads the ground's picture at a point. Its upper half is the tint, with how well grass grows as
## alpha, and its lower half is half the grass's height.
func _cover(ground: Node3D, point: Vector3, half: int) -> Color:
	var image: Image = ground.get_meta("cover")
	var at: Vector3 = ground.get_meta("to_pixels") * ground.to_local(point)
	var x := clampi(floori(at.x), 0, image.get_width() - 2)
	var rows := image.get_height() >> 1
	var row := clampi(floori(at.z), 0, rows - 2)
	var y := row + half * rows
	var north := image.get_pixel(x, y).lerp(image.get_pixel(x + 1, y), at.x - x)
	var south := image.get_pixel(x, y + 1).lerp(image.get_pixel(x + 1, y + 1), at.x - x)
	return north.lerp(south, at.z - row)


func _plant(key: Vector2i, cell: Cell) -> void:
	var luck := PackedFloat32Array()
	for n in 6:
		luck.append(cell.luck.randf())
	var top := Vector3((key.x + luck[0]) * SIDE, _cast_from + 2 * reach, (key.y + luck[1]) * SIDE)
	var ray := PhysicsRayQueryParameters3D.create(top, top + Vector3.DOWN * 4 * reach)
	var hit := get_world_3d().direct_space_state.intersect_ray(ray)
	if hit and hit.collider is CharacterBody3D:
		ray.exclude = [hit.rid]
		hit = get_world_3d().direct_space_state.intersect_ray(ray)
	if not hit or not hit.collider is Node or not hit.collider.get_parent().has_meta("cover"):
		return
	var at: Vector3 = hit.position
	var cover := _cover(hit.collider.get_parent(), at, 0)
	if luck[2] >= cover.a:
		return
	var drift := _drifts.get_noise_2d(at.x, at.z)
	var kind := clampi(int(0.6 + 2.5 * drift + 1.6 * luck[3]), 0, GRASSES - 1)
	if luck[4] < 0.04:
		kind = GRASSES + posmod(int(4 * drift + 4), _multimeshes.size() - GRASSES)
	var turn := Basis(Quaternion(Vector3.UP, hit.normal)) * Basis(Vector3.UP, 400 * luck[3])
	turn.y *= (0.65 + 0.65 * luck[5]) * (0.55 + 0.45 * cover.a)
	turn.y *= 2 * _cover(hit.collider.get_parent(), at, 1).a
	if not cell.buffers.has(kind):
		cell.buffers[kind] = PackedFloat32Array()
	cell.buffers[kind].append_array([
		turn.x.x, turn.y.x, turn.z.x, at.x,
		turn.x.y, turn.y.y, turn.z.y, at.y,
		turn.x.z, turn.y.z, turn.z.z, at.z,
		cover.r, cover.g, cover.b, smoothstep(-0.3, 0.7, _drifts.get_noise_2d(3 * at.z, 3 * at.x)),
	])


func _physics_process(_delta: float) -> void:
	var camera := get_viewport().get_camera_3d()
	if camera == null:
		return
	var facing := -camera.global_basis.z
	if camera.global_position.distance_to(_eye) < SIDE / 3 and facing.angle_to(_facing) < TURN:
		return
	_eye = camera.global_position
	_facing = facing
	var corner := camera.project_ray_normal(Vector2.ZERO).angle_to(facing) + 2 * TURN
	var is_flat := camera.projection == Camera3D.PROJECTION_ORTHOGONAL
	var sides := PI if is_flat or absf(facing.y) > 0.4 else corner * (1 + absf(facing.y))
	if absf(_eye.y - _cast_from) > reach:  # their rays may have missed the ground
		_cast_from = _eye.y
		_cells = {}
	var here := Vector2(_eye.x, _eye.z) / SIDE
	var span := ceili(reach / SIDE)
	var kept := {}
	var wholes := _multimeshes.map(func(_each: MultiMesh) -> Variant: return PackedFloat32Array())
	for x in range(floori(here.x) - span, floori(here.x) + span + 1):
		for y in range(floori(here.y) - span, floori(here.y) + span + 1):
			var key := Vector2i(x, y)
			var away := here.distance_to(Vector2(x + 0.5, y + 0.5)) * SIDE
			var wanted := int(density * SIDE * SIDE / (1 + pow(away / HALVED_AT, 2)))
			if away > reach or wanted < 1:
				continue
			var cell: Cell = _cells.get(key)
			if cell == null:
				cell = Cell.new()
				cell.luck.seed = hash(key)
			while cell.tried < wanted:
				_plant(key, cell)
				cell.tried += 1
			kept[key] = cell
			var bearing := (Vector2(x + 0.5, y + 0.5) - here).angle_to(Vector2(facing.x, facing.z))
			if away > SIDE and absf(bearing) > sides + asin(0.8 * SIDE / away):
				continue
			for kind: int in cell.buffers:
				var count := roundi(float(cell.buffers[kind].size()) / FLOATS * wanted / cell.tried)
				wholes[kind].append_array(cell.buffers[kind].slice(0, count * FLOATS))
	_cells = kept
	for kind in wholes.size():
		_multimeshes[kind].instance_count = roundi(float(wholes[kind].size()) / FLOATS)
		if wholes[kind]:
			_multimeshes[kind].buffer = wholes[kind]
