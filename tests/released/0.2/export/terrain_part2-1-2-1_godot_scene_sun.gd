extends DirectionalLight3D
## The Compatibility renderer adds a light that casts shadows after it has converted to sRGB, which
## makes it far too bright. This dims the sun there when the game starts.

@export var compatibility_share := 0.23


func _ready() -> void:
	if shadow_enabled and RenderingServer.get_rendering_device() == null:
		light_energy *= compatibility_share
