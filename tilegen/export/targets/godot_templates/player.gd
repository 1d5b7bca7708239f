extends CharacterBody3D
## W A S D or the arrows walk, Shift runs and Space jumps. A click takes the mouse to look round,
## and Esc frees it. It swims in deep water, and needs nothing in the project's input map.

@export var walking_speed := 3.0
@export var running_speed := 8.0
@export var swimming_speed := 2.0
@export var jump_speed := 4.5
@export var radians_per_pixel := 0.0025

const FALL := 2000.0
const STEP := 0.5
const WATER := 1 << 5
## Water up to here lifts it.
const CHEST := 1.3

@onready var _camera: Camera3D = $Camera
@onready var _start := position


func _unhandled_input(event: InputEvent) -> void:
	if event is InputEventMouseButton and event.pressed:
		Input.mouse_mode = Input.MOUSE_MODE_CAPTURED
	elif event.is_action_pressed("ui_cancel"):
		Input.mouse_mode = Input.MOUSE_MODE_VISIBLE
	elif event is InputEventMouseMotion and Input.mouse_mode == Input.MOUSE_MODE_CAPTURED:
		rotate_y(-event.relative.x * radians_per_pixel)
		_camera.rotation.x = clampf(_camera.rotation.x - event.relative.y * radians_per_pixel, -1.5, 1.5)


func _held(key: Key, other: Key) -> float:
	return float(Input.is_physical_key_pressed(key) or Input.is_physical_key_pressed(other))


func _is_under_water(height: float) -> bool:
	var query := PhysicsPointQueryParameters3D.new()
	query.position = global_position + Vector3.UP * height
	query.collision_mask = WATER
	query.collide_with_areas = true
	return not get_world_3d().direct_space_state.intersect_point(query, 1).is_empty()


## Climbs what is in the way, if that is low and has gentle ground on top.
func _step_up(ahead: Vector3) -> void:
	var up := Vector3.UP * STEP
	var raised := global_transform.translated(up)
	var landing := KinematicCollision3D.new()
	if test_move(global_transform, up) or test_move(raised, ahead):
		return
	if test_move(raised.translated(ahead), -up, landing) and landing.get_angle() <= floor_max_angle:
		if landing.get_travel().y > 0.05 - STEP:
			global_position += up + ahead + landing.get_travel()


func _physics_process(delta: float) -> void:
	var right := _held(KEY_D, KEY_RIGHT) - _held(KEY_A, KEY_LEFT)
	var back := _held(KEY_S, KEY_DOWN) - _held(KEY_W, KEY_UP)
	var speed := running_speed if Input.is_physical_key_pressed(KEY_SHIFT) else walking_speed
	var is_swimming := _is_under_water(CHEST - 0.15)
	if is_swimming:
		speed *= swimming_speed / walking_speed
	var way := global_basis * Vector3(right, 0, back).normalized() * speed
	velocity = Vector3(way.x, velocity.y, way.z)
	if is_swimming:
		velocity.y = move_toward(velocity.y, 1.0 if _is_under_water(CHEST) else 0.0, 20 * delta)
	elif not is_on_floor():
		velocity += get_gravity() * delta
	elif Input.is_physical_key_pressed(KEY_SPACE):
		velocity.y = jump_speed
	if is_on_floor() and is_on_wall() and way:
		_step_up(way.normalized() * 0.4)
	move_and_slide()
	if position.y < _start.y - FALL:  # off the edge of the map
		position = _start
		velocity = Vector3.ZERO
