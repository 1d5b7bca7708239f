extends SceneTree
## Asks job.scene's level about play. Points are x, y and z as in Blender.
## job.walks are points that the player then goes to from its start, along the navigation mesh.

var level: Node3D
var player: CharacterBody3D


func _initialize() -> void:
	var job: Dictionary = JSON.parse_string(FileAccess.get_file_as_string("res://job.json"))
	var scene: Node = load(job.scene).instantiate()
	root.add_child(scene)
	if scene.has_node("Grass"):
		scene.get_node("Grass").queue_free()
	level = scene.get_node("Level")
	player = scene.get_node("Player")
	var start := player.position
	var map := root.world_3d.navigation_map
	while not NavigationServer3D.map_get_iteration_id(map):
		await physics_frame
	# The map is built in threads, a few regions at a time.
	for region: NavigationRegion3D in level.get_node("Navigation").get_children():
		var mesh := region.navigation_mesh
		var corner := mesh.vertices[mesh.get_polygon(0)[0]]
		while NavigationServer3D.map_get_closest_point(map, corner).distance_to(corner) > 0.5:
			await physics_frame
	var found := {"start": listed(start), "markers": level.get_node("Markers").get_children().map(
			func(each: Marker3D) -> Array: return [each.name, listed(each.position), listed(-each.basis.z)])}
	found.ways = job.get("pairs", []).map(func(pair: Array) -> Array:
		return listed(level.find_way(placed(pair[0]), placed(pair[1]))[-1]))
	found.views = job.get("views", []).map(is_clear.bind(level.Layer.GROUND | level.Layer.BUILT | level.Layer.ITEMS))
	found.unwalled = job.get("walled", []).map(is_clear.bind(level.Layer.WALLS))
	found.surfaces = job.get("places", []).map(func(at: Array) -> String: return level.surface_at(placed(at)))
	found.loops = level.find_children("*", "Path3D").map(func(each: Path3D) -> bool: return each.curve.closed)
	found.walked = []
	for goal: Array in job.get("walks", []):
		player.position = start
		await walk(level.find_way(start, placed(goal)))
		found.walked.append(listed(player.position))
	if job.has("dive"):
		player.position = placed(job.dive)
		for n in 600:
			await physics_frame
		found.afloat = listed(player.position)
	print("found ", JSON.stringify(found))
	quit()


func placed(point: Array) -> Vector3:
	return Vector3(point[0], point[2], -point[1])


func listed(point: Vector3) -> Array:
	return [point.x, -point.z, point.y]


func is_clear(ends: Array, mask: int) -> bool:
	var ray := PhysicsRayQueryParameters3D.create(placed(ends[0]), placed(ends[1]), mask)
	return root.world_3d.direct_space_state.intersect_ray(ray).is_empty()


func hold(key: Key, is_pressed: bool) -> void:
	var event := InputEventKey.new()
	event.physical_keycode = key
	event.pressed = is_pressed
	Input.parse_input_event(event)


## It steers as a keyboard would, and steps aside and jumps where it gets no further.
func walk(way: PackedVector3Array) -> void:
	hold(KEY_W, true)
	hold(KEY_SHIFT, true)
	for goal in way:
		var stuck := 0
		var nearest := INF
		while nearest > 0.6 and stuck < 600:
			var away := Vector2(player.position.x - goal.x, player.position.z - goal.z)
			stuck = 0 if away.length() < nearest - 0.01 else stuck + 1
			nearest = minf(nearest, away.length())
			player.rotation.y = atan2(away.x, away.y) + (1.2 * sin(stuck / 12.0) if stuck > 10 else 0.0)
			hold(KEY_SPACE, stuck > 40)
			await physics_frame
		if stuck >= 600:
			break
	for key: Key in [KEY_W, KEY_SHIFT, KEY_SPACE]:
		hold(key, false)
