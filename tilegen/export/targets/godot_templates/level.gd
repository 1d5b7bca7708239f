extends Node3D
## What a game asks of the level.

## The collision layers. All but the water are also on the first.
enum Layer { SOLID = 1, GROUND = 2, BUILT = 4, ITEMS = 8, WALLS = 16, WATER = 32 }

## The surfaces' names, by their numbers in the ground's pictures.
@export var surfaces: PackedStringArray


func _ready() -> void:
	var layers := {"Ground": Layer.GROUND, "Roads": Layer.BUILT, "Objects": Layer.BUILT, "Water": Layer.BUILT, "Scatter": Layer.ITEMS}
	for part: String in layers:
		for body: StaticBody3D in get_node(part).find_children("*", "StaticBody3D", true, false):
			body.collision_layer = Layer.SOLID | layers[part]


## The name of what lies under a point, such as "grass" or "road". It is "" where there is no ground.
func surface_at(point: Vector3) -> String:
	var ray := PhysicsRayQueryParameters3D.create(point + Vector3.UP * 0.5, point + Vector3.DOWN * 1e4)
	ray.collision_mask = Layer.GROUND | Layer.BUILT
	var hit := get_world_3d().direct_space_state.intersect_ray(ray)
	while hit:
		var mesh: Node = hit.collider.get_parent()
		if mesh.name.begins_with("caves") and hit.collider.collision_layer & Layer.GROUND:
			var up := PhysicsRayQueryParameters3D.create(hit.position + Vector3.UP, hit.position + Vector3.UP * 1e4, Layer.GROUND)
			if get_world_3d().direct_space_state.intersect_ray(up):
				return "rock"
			mesh = mesh.get_parent().get_node("lod0")  # the open ground round a mouth
		if mesh.has_meta("surfaces"):
			var image: Image = mesh.get_meta("surfaces")
			var at: Vector3 = mesh.get_meta("to_pixels") * mesh.to_local(hit.position)
			var pixel := Vector2i(roundi(at.x), roundi(at.z)).clamp(Vector2i.ZERO, image.get_size() - Vector2i.ONE)
			return surfaces[image.get_pixelv(pixel).r8]
		if mesh.name.begins_with("roads"):
			return "road"
		if mesh.name.begins_with("ice_"):
			return "ice"
		ray.exclude += [hit.rid]
		hit = get_world_3d().direct_space_state.intersect_ray(ray)
	return ""


## The way on foot between two points, however long. If there is none, it ends as near as it can.
func find_way(from: Vector3, to: Vector3) -> PackedVector3Array:
	var query := NavigationPathQueryParameters3D.new()
	var result := NavigationPathQueryResult3D.new()
	query.map = get_world_3d().navigation_map
	query.start_position = from
	query.target_position = to
	query.set("path_search_max_polygons", 0)  # which Godot has from 4.5
	NavigationServer3D.query_path(query, result)
	return result.path
