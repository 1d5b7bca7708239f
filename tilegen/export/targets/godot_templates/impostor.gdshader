// A far item as a picture that faces the camera. INSTANCE_CUSTOM holds its square of the atlas, the
// height of its middle and its size.
shader_type spatial;
render_mode cull_disabled, diffuse_lambert, specular_disabled, world_vertex_coords;

#include "common"

uniform sampler2D atlas : filter_linear_mipmap, repeat_disable, hint_default_transparent;
uniform float squares = 1.0;
uniform vec2 range;

varying vec2 faded;
varying float shade;

void vertex() {
	vec3 foot = MODEL_MATRIX[3].xyz;
	faded = fades(distance(foot, MAIN_CAM_INV_VIEW_MATRIX[3].xyz), range);
	shade = 0.7 + 0.3 * fract(dot(foot.xz, vec2(0.731, 0.373)));
	vec2 corner = vec2(UV.x - 0.5, 0.5 - UV.y);
	vec3 aside = INV_VIEW_MATRIX[0].xyz * corner.x * length(MODEL_MATRIX[0].xyz);
	vec3 up = INV_VIEW_MATRIX[1].xyz * corner.y * length(MODEL_MATRIX[1].xyz);
	VERTEX = foot + MODEL_MATRIX[1].xyz * INSTANCE_CUSTOM.z;
	VERTEX += (aside + up) * INSTANCE_CUSTOM.w * float(faded.x > faded.y);
	// For a shadow it faces the sun, and steps back so as not to shade itself.
	float is_for_shadow = float(distance(INV_VIEW_MATRIX[2], MAIN_CAM_INV_VIEW_MATRIX[2]) > 1e-3);
	VERTEX -= 0.3 * is_for_shadow * INSTANCE_CUSTOM.w * length(MODEL_MATRIX[1].xyz) * INV_VIEW_MATRIX[2].xyz;
	// It is lit as a ball is.
	NORMAL = normalize(mat3(INV_VIEW_MATRIX) * vec3(1.5 * corner, 0.35) + vec3(0.0, 0.5, 0.0));
	UV = (INSTANCE_CUSTOM.xy + UV) / squares;
}

void fragment() {
	vec4 own = texture(atlas, UV);
	ALPHA = thickened(own.a, fwidth(UV * vec2(textureSize(atlas, 0)))) * dithered(FRAGCOORD.xy, faded);
	ALPHA_SCISSOR_THRESHOLD = 0.4;
	vec3 color = to_linear(own.rgb / max(own.a, 0.01));  // the atlas is black where it is clear
	float green = smoothstep(0.0, 0.3, 1.0 - color.b / max(color.g, 1e-3));
	ALBEDO = shown(color * shade, OUTPUT_IS_SRGB);
	ROUGHNESS = 1.0;
	NORMAL = FRONT_FACING ? NORMAL : -NORMAL;
	BACKLIGHT = green * vec3(0.68, 0.66, 0.4);
	AO = 1.0 + 0.9 * green;
}
