// Ground whose whole look is one picture.
shader_type spatial;
render_mode diffuse_lambert;

#include "common"

uniform sampler2D baked : source_color, filter_linear_mipmap_anisotropic, repeat_disable;
// Of caves, whose second UV tells how bare and how dark they are.
uniform vec3 rock : source_color;

void fragment() {
	ALBEDO = mix(texture(baked, on_pixels(UV, textureSize(baked, 0))).rgb, rock, UV2.x);
	AO = 1.0 - 0.9 * UV2.y;
	ROUGHNESS = 0.95;
	SPECULAR = 0.05;
}
