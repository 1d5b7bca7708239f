extends SceneTree
## Drives a VehicleBody3D along the path job.road at job.speed, and prints what its wheels met.
## It keeps job.margin from the ends of a road that is no loop.

const WHEELBASE := 2.7
const LOOK_AHEAD := 14.0


func _initialize() -> void:
	var job: Dictionary = JSON.parse_string(FileAccess.get_file_as_string("res://job.json"))
	var level: Node = load(job.scene).instantiate()
	root.add_child(level)
	await physics_frame
	level.find_child("Player").queue_free()
	var path: Path3D = level.find_child(job.road)
	var whole := path.curve.get_baked_length()
	var length: float = whole - job.get("margin", 0) * 2
	var at := func(station: float) -> Vector3:
		return path.to_global(path.curve.sample_baked(fposmod(station + job.get("margin", 0), whole)))
	var car := make_car()
	root.add_child(car)
	car.look_at_from_position(at.call(0) + Vector3.UP * 0.7, at.call(3) + Vector3.UP * 0.7, Vector3.UP, true)
	for n in 60:
		await physics_frame
	var side := PhysicsRayQueryParameters3D.create(car.position, car.position + 20 * car.basis.x)
	side.exclude = [car.get_rid()]
	var rail := car.get_world_3d().direct_space_state.intersect_ray(side)
	var found := {"slowest": INF, "wheels_off": 0, "rail_within": car.position.distance_to(rail.position) if rail else 99}
	car.linear_velocity = car.basis.z * job.speed
	var station := 0.0
	var touched := {}
	for frame in int(90 * length / job.speed):
		# Along the path, since it crosses itself.
		var way: Vector3 = (at.call(station + 1) - at.call(station - 1)).normalized()
		station += way.dot(car.position - at.call(station))
		if station >= length:
			break
		var goal := car.to_local(at.call(station + LOOK_AHEAD))
		car.steering = atan(2 * WHEELBASE * goal.x / goal.length_squared())
		car.engine_force = clampf(4000 * (job.speed + 0.3 - car.linear_velocity.length()), -4000, 4000)
		await physics_frame
		found.slowest = minf(found.slowest, car.linear_velocity.length())
		for wheel: VehicleWheel3D in car.find_children("*", "VehicleWheel3D", false, false):
			if wheel.is_in_contact():
				touched[String(wheel.get_contact_body().get_parent().name).trim_suffix("_mesh")] = true
			else:
				found.wheels_off += 1
	found.share = station / length
	found.under_wheels = touched.keys()
	print("found ", JSON.stringify(found))
	quit()


func make_car() -> VehicleBody3D:
	var car := VehicleBody3D.new()
	car.mass = 1200
	car.center_of_mass_mode = RigidBody3D.CENTER_OF_MASS_MODE_CUSTOM
	car.center_of_mass = Vector3.DOWN * 0.3
	var body := CollisionShape3D.new()
	body.shape = BoxShape3D.new()
	body.shape.size = Vector3(1.7, 0.6, 4.2)
	body.position.y = 0.2
	car.add_child(body)
	for corner: Vector2 in [Vector2(1, 1), Vector2(-1, 1), Vector2(1, -1), Vector2(-1, -1)]:
		var wheel := VehicleWheel3D.new()
		wheel.position = Vector3(0.85 * corner.x, -0.1, WHEELBASE / 2 * corner.y)
		wheel.use_as_steering = corner.y > 0
		wheel.use_as_traction = true
		wheel.wheel_radius = 0.33
		wheel.wheel_rest_length = 0.25
		wheel.suspension_stiffness = 40
		wheel.suspension_max_force = 20000
		wheel.damping_compression = 3
		wheel.damping_relaxation = 4
		car.add_child(wheel)
	return car
