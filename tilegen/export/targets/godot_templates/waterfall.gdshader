// Curtains, foam and spray. The picture's bands give their shapes, and lace runs over them.
shader_type spatial;
render_mode cull_disabled, depth_draw_never, diffuse_lambert, specular_disabled;

#include "common"

uniform sampler2D shapes : filter_linear, repeat_enable;
uniform sampler2D ripples : filter_linear_mipmap_anisotropic, repeat_enable;

void fragment() {
	float along = (1.0 - UV.y) * BANDS;
	int band = clamp(int(along), 0, 2);
	float shape = texture(shapes, UV).a;
	vec2 place = vec2(UV.x * LACE_ACROSS[band], along * LACE_ALONG[band] - TIME * LACE_SPEEDS[band]);
	float lace = texture(ripples, flipped(place)).a;
	float white = ramp(LACE_EDGES.x, LACE_EDGES.y, shape + lace) * ramp(0.0, 0.15, shape);
	// A dome's outline fades, so that it looks like a cloud.
	float spray = SPRAY_COVER * shape * (0.5 + lace) * ramp(0.1, 0.95, abs(dot(NORMAL, VIEW)));
	ALPHA = band == 2 ? spray : white;
	ALBEDO = shown(FOAM, OUTPUT_IS_SRGB);
	// Light is scattered all through it, so it has no shaded side.
	NORMAL = mat3(VIEW_MATRIX) * vec3(0.0, 1.0, 0.0);
}
