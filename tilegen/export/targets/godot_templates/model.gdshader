// tilegen's realistic models. UV2 holds the sky's light at each point, and 1 on plants.
shader_type spatial;
render_mode cull_disabled, diffuse_lambert, specular_disabled;

#include "common"

uniform sampler2D picture : filter_linear_mipmap, repeat_enable;

// The metres at which this form takes over from the last, and gives way to the next.
uniform vec2 range = vec2(0.0, 1e9);
uniform bool is_portrait = false;

varying vec2 chances;
varying vec2 faded;

void vertex() {
	faded = fades(distance(MODEL_MATRIX[3].xyz, MAIN_CAM_INV_VIEW_MATRIX[3].xyz), range);
	VERTEX *= float(faded.x > faded.y);
	// By place, so that an item and its light version agree.
	vec3 mixed = fract(MODEL_MATRIX[3].xzx * vec3(0.1031, 0.103, 0.0973));
	mixed += dot(mixed, mixed.yzx + 33.33);
	chances = is_portrait ? vec2(0.5) : fract((mixed.xx + mixed.yz) * mixed.zy);
}

void fragment() {
	vec4 own = texture(picture, UV);
	float leaf = UV.x < LEAVES_END ? UV2.y : 0.0;
	vec3 hue = mix(vec3(0.92, 0.97, 1.08), vec3(1.25, 1.08, 0.92), chances.y);
	float green = to_linear(own.rgb).b < SNOW_FROM ? leaf : 0.0;
	vec3 color = to_linear(own.rgb) * UV2.x * (0.82 + 0.36 * chances.x) * mix(vec3(1.0), hue, green);
	ALPHA = thickened(own.a, fwidth(UV * vec2(textureSize(picture, 0)))) * dithered(FRAGCOORD.xy, faded);
	ALPHA_SCISSOR_THRESHOLD = 0.4;
	ALBEDO = shown(color, OUTPUT_IS_SRGB);
	ROUGHNESS = 1.0;
	// Leaves face out from the crown on both sides. They glow, since Godot bounces no light in it.
	NORMAL = FRONT_FACING || leaf < 0.5 ? NORMAL : -NORMAL;
	BACKLIGHT = leaf * mix(vec3(0.3), vec3(0.68, 0.66, 0.4), green);
	AO = is_portrait ? 1.0 : 1.0 + 0.9 * green;
}
