// Clear in the shallows, with ripples that the current carries, and foam.
// UV is the depth in metres, and 1 on the sea. UV2 is the current in metres a second, east and north.
shader_type spatial;
render_mode cull_disabled, diffuse_lambert;

const float SHARPNESS = float(9.0);
const float PATCHINESS = float(2.6);
const float LEAST = float(0.05);
const vec2 PATCH_SIZES = vec2(41.0, 263.0);
const vec3 PATCH_LEAN = vec3(0.017, -0.013, 0.0);
const float SPECKLE = float(0.8);
const float DAMP = float(0.5);
const float DAMP_SHADE = float(0.55);
const vec3 PUDDLE = vec3(0.042311, 0.068478, 0.072272);
const float CRAGS = float(11.3);
const float GRAIN = float(6.1);
const vec2 LEVEL_FROM = vec2(0.62, 0.87);
const vec3 CLEARNESS = vec3(0.42, 0.66, 0.62);
const vec3 SHALLOW = vec3(0.025187, 0.097587, 0.088656);
const vec3 DEEP = vec3(0.003677, 0.031896, 0.084376);
const vec3 FOAM = vec3(0.760525, 0.806952, 0.806952);
const float DEEP_FROM = float(14.0);
const float SHORE = float(0.3);
const vec2 RAPIDS = vec2(1.5, 3.6);
const vec3 RIPPLE_SIZES = vec3(5.3, 7.1, 47.0);
const float CHOP = float(0.5);
const vec3 SWASH = vec3(-0.35, -0.04, 0.02);
const float CYCLE = float(1.6);
const float SURF = float(2.6);
const int SURFACES = int(10);
const float SIZES[10] = {3.0, 3.0, 3.0, 2.5, 7.0, 4.5, 4.0, 7.0, 4.0, 3.0};
const int TINTS[10] = {2, 2, 2, 2, 2, 2, 2, 2, 0, 2};
const int PATCH_CHANNELS[10] = {0, 1, 0, 0, 2, 2, 0, 2, 2, 0};
const float PATCH_SIGNS[10] = {1.0, -1.0, -1.0, 1.0, 1.0, 1.0, -1.0, -1.0, -1.0, 1.0};
const int ROCK = int(4);
const vec3 ROCK_COLOR = vec3(0.165132, 0.144128, 0.119538);
const int ROAD = int(9);
const vec3 USUAL_ROAD = vec3(0.254152, 0.212231, 0.14996);
const float VERGE = float(0.1);
const float MOST_TINT = float(8.0);
const float LANDSCAPE_SCALE = float(1.0);
const float LEAVES_END = float(0.75);

// The Compatibility renderer wants sRGB where the others want linear colour. So textures are read
// as they are stored, and converted here.
vec3 to_linear(vec3 color) {
	return color * (color * (color * 0.305306 + 0.682171) + 0.012523);
}

vec3 shown(vec3 color, bool is_srgb) {
	return is_srgb ? max(1.055 * pow(max(color, 0.0), vec3(1.0 / 2.4)) - 0.055, 0.0) : color;
}

// As smoothstep, but it may fall.
float ramp(float from, float to, float value) {
	return smoothstep(0.0, 1.0, (value - from) / (to - from));
}

// Patterns are laid out in Blender's axes, so that they fall on the same places.
vec3 z_up(vec3 way) {
	return vec3(way.x, -way.z, way.y);
}

vec3 y_up(vec3 way) {
	return vec3(way.x, way.z, -way.y);
}

vec2 flipped(vec2 place) {
	return vec2(place.x, -place.y);
}

// A chunk's outermost pixels lie on its edges, so that neighbours show the same there.
vec2 on_pixels(vec2 share, ivec2 size) {
	return (share * vec2(size - 1) + 0.5) / vec2(size);
}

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
	NORMAL = normalize(NORMAL + mat3(VIEW_MATRIX) * y_up(vec3(tilt, 0.0)));

	// From below it is a pale film, whatever its depth.
	float above = FRONT_FACING ? 1.0 : 0.0;
	vec3 hidden = 1.0 - pow(CLEARNESS, vec3(mix(0.3, depth, above)));
	vec3 body = mix(SHALLOW, DEEP, ramp(1.0, DEEP_FROM, depth)) * hidden;
	float mirrored = above * (0.02 + 0.75 * pow(1.0 - clamp(dot(NORMAL, VIEW), 0.0, 1.0), 5.0));
	float cover = mix(dot(hidden, vec3(1.0 / 3.0)), 1.0, mirrored);
	float white = max(0.8 * ramp(RAPIDS.x, RAPIDS.y, speed), 0.36 * ramp(SHORE, 0.0, depth));
	// Waves break over the shallows and run in.
	float wander = 0.5 * (read(position, 190.0).z - 0.55);
	float behind = fract(2.6 * sqrt(depth) + 1.5 * wander + 0.14 * TIME);
	float crest = ramp(0.0, 0.04, behind) * ramp(0.8, 0.0, behind);
	white = max(white, 0.62 * UV.y * crest * ramp(SURF, 0.3, depth + 2.5 * wander));
	float foam = above * ramp(0.9, 1.12, white + 0.7 * waves.z + 0.3 * swell.z);

	ALPHA = max(mix(cover, 1.0, foam), 0.001);
	ALBEDO = shown(mix(body * (1.0 - mirrored), FOAM, foam) / ALPHA, OUTPUT_IS_SRGB);
	ROUGHNESS = mix(0.07, 1.0, foam);
	SPECULAR = 0.35;
}
