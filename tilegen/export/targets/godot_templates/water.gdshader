// Clear in the shallows, with ripples that the current carries, and foam.
// UV is the depth in metres, and 1 on the sea. UV2 is the current in metres a second, east and north.
shader_type spatial;
render_mode cull_disabled, diffuse_lambert;

#include "common"

uniform sampler2D ripples : filter_linear_mipmap_anisotropic, repeat_enable;

varying vec2 position;

void vertex() {
	position = z_up((MODEL_MATRIX * vec4(VERTEX, 1.0)).xyz).xy;
}

// A tilt, and a lacy pattern for the foam.
vec3 read(vec2 place, float size) {
	return texture(ripples, flipped(place) / (size * sqrt(LANDSCAPE_SCALE))).rga - vec3(0.5, 0.5, 0.0);
}

void fragment() {
	float depth = max(UV.x / sqrt(LANDSCAPE_SCALE), 0.0);
	float speed = length(UV2);
	vec2 drift = (UV2 + vec2(0.09, 0.05)) * CYCLE;
	vec2 phases = fract(TIME / CYCLE + vec2(0.25, 0.75));
	vec3 swell = read(position + TIME * vec2(0.5, 0.3), RIPPLE_SIZES.z);
	vec3 waves = mix(read(position - drift * phases.x, RIPPLE_SIZES.x),
			read(position - drift * phases.y, RIPPLE_SIZES.y), abs(2.0 * phases.x - 1.0));
	vec2 tilt = (waves.xy + 0.6 * swell.xy) * (CHOP * (0.35 + UV.y) + 0.2 * speed);
	float ice = FROST * (1.0 - UV.y) * ramp(FREEZES.x, FREEZES.y, speed);
	NORMAL = normalize(NORMAL + mat3(VIEW_MATRIX) * y_up(vec3(tilt * (1.0 - ice), 0.0)));

	// From below it is a pale film, whatever its depth.
	float above = FRONT_FACING ? 1.0 : 0.0;
	vec3 hidden = 1.0 - pow(CLEARNESS, vec3(mix(0.3, depth, above)));
	vec3 body = mix(SHALLOW, DEEP, ramp(1.0, DEEP_FROM, depth)) * hidden;
	float mirrored = above * (0.02 + 0.75 * pow(1.0 - clamp(dot(NORMAL, VIEW), 0.0, 1.0), 5.0));
	float cover = mix(dot(hidden, vec3(1.0 / 3.0)), 1.0, mirrored);
	// Foam thins out towards the banks, and behind a fall, where only wet rock should show.
	vec3 face = mat3(INV_VIEW_MATRIX) * normalize(cross(dFdx(VERTEX), dFdy(VERTEX)));
	float rapids = RAPIDS_FOAM * ramp(RAPIDS.x, RAPIDS.y, speed) * ramp(0.0, SHORE, depth);
	float white = max(rapids * ramp(LEVEL_ENOUGH.x, LEVEL_ENOUGH.y, abs(face.y)), 0.36 * ramp(SHORE, 0.0, depth));
	// Waves break over the shallows and run in.
	float wander = 0.5 * (read(position, 190.0).z - 0.55);
	float behind = fract(2.6 * sqrt(depth) + 1.5 * wander + 0.14 * TIME);
	float crest = ramp(0.0, 0.04, behind) * ramp(0.8, 0.0, behind);
	white = max(white, 0.62 * UV.y * crest * ramp(SURF, 0.3, depth + 2.5 * wander));
	float foam = above * ramp(0.9, 1.12, white + 0.7 * waves.z + 0.3 * swell.z);

	float lace = 0.8 * texture(ripples, flipped(position) / (3.0 * RIPPLE_SIZES.z)).a
			+ 0.2 * texture(ripples, flipped(position) / RIPPLE_SIZES.y).a;
	float drifts = ramp(ICE_DRIFTS.x, ICE_DRIFTS.y, lace);
	// Godot adds the sky's reflection to the ice, and takes nothing off for it.
	vec3 color = mix(mix(body * (1.0 - mirrored), FOAM, foam), mix(0.62 * ICE, FOAM, drifts), ice);

	ALPHA = max(mix(mix(cover, 1.0, foam), 1.0, ice), 0.001);
	ALBEDO = shown(color / ALPHA, OUTPUT_IS_SRGB);
	ROUGHNESS = mix(mix(0.07, 1.0, foam), 0.2 + 0.6 * drifts, ice);
	SPECULAR = 0.35;
}
