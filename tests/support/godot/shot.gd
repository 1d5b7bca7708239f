extends SceneTree
## Saves a picture from each of job.eyes: x, y, z and the heading, as Blender's Eye Camera would see
## it. With job.as_player it has the player's lens, and there are no shadows.

func _initialize() -> void:
	var job: Dictionary = JSON.parse_string(FileAccess.get_file_as_string("res://job.json"))
	var scene: Node = load(job.scene).instantiate()
	root.add_child(scene)
	var camera := Camera3D.new()
	camera.near = 0.25
	camera.far = 40000
	camera.fov = 60
	if job.get("as_player"):
		scene.get_node("Sun").shadow_enabled = false
	else:
		camera.keep_aspect = Camera3D.KEEP_WIDTH
		camera.fov = rad_to_deg(2 * atan(18.0 / 28))
	root.add_child(camera)
	RenderingServer.render_loop_enabled = false  # a frame takes seconds without a GPU
	root.disable_3d = true
	for n in 2:  # in which the far trees' pictures are taken
		await process_frame
		RenderingServer.force_draw()
	root.disable_3d = false
	camera.make_current()
	var found := {"triangles": [], "calls": [], "renderer": RenderingServer.get_current_rendering_method()}
	for eye: Array in job.eyes:
		camera.position = Vector3(eye[0], eye[2], -eye[1])
		camera.rotation.y = deg_to_rad(eye[3] - 90)
		for n in 3:
			await physics_frame
			await process_frame
		RenderingServer.force_draw()
		root.get_texture().get_image().save_png(job.picture % found.calls.size())
		found.triangles.append(Performance.get_monitor(Performance.RENDER_TOTAL_PRIMITIVES_IN_FRAME))
		found.calls.append(Performance.get_monitor(Performance.RENDER_TOTAL_DRAW_CALLS_IN_FRAME))
	print("found ", JSON.stringify(found))
	quit()
