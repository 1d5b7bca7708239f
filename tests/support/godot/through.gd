extends SceneTree
## Walks the level's own player along job.line, and prints how far it came and what was overhead.


func _initialize() -> void:
	var job: Dictionary = JSON.parse_string(FileAccess.get_file_as_string("res://job.json"))
	var level: Node = load(job.scene).instantiate()
	root.add_child(level)
	await physics_frame
	var player: CharacterBody3D = level.find_child("Player")
	player.set_physics_process(false)
	var line: Array = job.line.map(func(p: Array) -> Vector3: return Vector3(p[0], p[2], -p[1]))
	player.position = line[0] + Vector3.UP * 0.5
	var found := {"frames": 0, "roofed": 0, "in_the_air": 0}
	var next := 1
	while next < line.size() and found.frames < 60 * line.size():
		var way: Vector3 = (line[next] - player.position) * Vector3(1, 0, 1)
		next += int(way.length() < 0.7)
		player.velocity = way.normalized() * 5 + Vector3.UP * (player.velocity.y - 9.8 / 60)
		player.move_and_slide()
		await physics_frame
		var up := PhysicsRayQueryParameters3D.create(player.position + Vector3.UP, player.position + Vector3.UP * 12)
		up.exclude = [player.get_rid()]
		found.frames += 1
		found.roofed += int(not player.get_world_3d().direct_space_state.intersect_ray(up).is_empty())
		found.in_the_air += int(not player.is_on_floor())
	found.short = player.position.distance_to(line[-1])
	print("found ", JSON.stringify(found))
	quit()
