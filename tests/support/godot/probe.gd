extends SceneTree
## Loads job.scene, and prints what it holds and where rays from above meet it.
## job.more names other scenes to put beside it. job.field is a height field to load in its place.
## With job.road, the scene's own player then runs along that path, steered as by a keyboard.

var level: Node
var found := {}


func _initialize() -> void:
	var job: Dictionary = JSON.parse_string(FileAccess.get_file_as_string("res://job.json"))
	level = height_field(job.field) if job.has("field") else load(job.scene).instantiate()
	root.add_child(level)
	for file: String in job.get("more", []):
		root.add_child(load("res://" + file).instantiate())
	for n in 60:
		await physics_frame
	found.seconds = Time.get_ticks_msec() / 1000.0
	found.nodes = get_node_count()
	found.project = ProjectSettings.get_setting("application/config/name")
	found.paths = {}
	for path: Path3D in level.find_children("*", "Path3D", true, false):
		found.paths[path.name] = [path.get_meta("feature"), listed(path.to_global(path.curve.get_point_position(0)))]
	found.items = {"full": 0, "light": 0, "far": 0}
	for node: Node in level.find_children("*", "MultiMeshInstance3D", true, false):
		if node.get_parent().name in ["Scatter", "Far"]:
			found.items[node.name.get_slice("_", 0)] += node.multimesh.instance_count
	found.children = level.get_children().map(func(each: Node) -> String: return each.name)
	var player: CharacterBody3D = level.find_child("Player")
	found.standing = player and player.is_on_floor()
	var others := level.find_children("*", "PhysicsBody3D", true, false).filter(
			func(body: Node) -> bool: return "/Ground/" not in str(body.get_path()))
	found.ground = job.get("places", []).map(height.bind(others))
	found.tops = job.get("tops", []).map(height.bind([]))
	found.sides = job.get("sides", []).map(radius)
	if job.has("road"):
		await walk(player, level.find_child(job.road))
	print("found ", JSON.stringify(found))
	quit()


## A body with a HeightMapShape3D, from a manifest's numbers and an EXR or a file of floats.
func height_field(field: Dictionary) -> StaticBody3D:
	var shape := HeightMapShape3D.new()
	shape.map_width = field.size[0]
	shape.map_depth = field.size[1]
	var file := ProjectSettings.globalize_path("res://" + field.height)
	if file.ends_with(".exr"):
		var image := Image.load_from_file(file)
		image.convert(Image.FORMAT_RF)
		shape.map_data = image.get_data().to_float32_array()
	else:
		shape.map_data = FileAccess.get_file_as_bytes(file).to_float32_array()
	var collider := CollisionShape3D.new()
	collider.shape = shape
	var body := StaticBody3D.new()
	body.add_child(collider)
	body.position = Vector3(field.position[0], field.position[1], field.position[2])
	body.scale = Vector3(field.scale[0], field.scale[1], field.scale[2])
	return body


func listed(point: Vector3) -> Array:
	return [point.x, -point.z, point.y]


func height(place: Array, others: Array) -> Variant:
	var ray := PhysicsRayQueryParameters3D.create(Vector3(place[0], 900, -place[1]), Vector3(place[0], -200, -place[1]))
	ray.exclude = others.map(func(body: PhysicsBody3D) -> RID: return body.get_rid())
	var hit := root.world_3d.direct_space_state.intersect_ray(ray)
	return hit.position.y if hit else null


## How far from a point on the ground a level ray meets something, 2 m up.
func radius(point: Array) -> Variant:
	var to := Vector3(point[0], point[2] + 2, -point[1])
	var hit := root.world_3d.direct_space_state.intersect_ray(PhysicsRayQueryParameters3D.create(to + Vector3.RIGHT, to))
	return hit.position.distance_to(to) if hit else null


func walk(player: CharacterBody3D, road: Path3D) -> void:
	if grass_is_there():
		found.grass = true
		level.get_node("Grass").queue_free()
	for key: Key in [KEY_W, KEY_SHIFT]:
		var press := InputEventKey.new()
		press.physical_keycode = key
		press.pressed = true
		Input.parse_input_event(press)
	found.track = []
	for n in road.curve.point_count:
		var goal := road.to_global(road.curve.get_point_position(n))
		var frames := 0
		while Vector2(goal.x - player.position.x, goal.z - player.position.z).length() > 0.3:
			player.rotation.y = atan2(player.position.x - goal.x, player.position.z - goal.z)
			await physics_frame
			frames += 1
			if frames > 300:
				return
		found.track.append(listed(player.position))


func grass_is_there() -> bool:
	return level.has_node("Grass") and level.get_node("Grass").get_children().any(
			func(each: MultiMeshInstance3D) -> bool: return each.multimesh.instance_count > 20)
