// tilegen's realistic models. UV2 holds the sky's light at each point, and 1 on plants.
shader_type spatial;
render_mode cull_disabled, diffuse_lambert, specular_disabled;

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

uniform sampler2D picture : filter_linear_mipmap, repeat_enable;

varying vec2 chances;

void vertex() {
	// By place, so that an item and its light version agree.
	vec3 mixed = fract(MODEL_MATRIX[3].xzx * vec3(0.1031, 0.103, 0.0973));
	mixed += dot(mixed, mixed.yzx + 33.33);
	chances = fract((mixed.xx + mixed.yz) * mixed.zy);
}

void fragment() {
	vec4 own = texture(picture, UV);
	float leaf = UV.x < LEAVES_END ? UV2.y : 0.0;
	vec3 hue = mix(vec3(0.92, 0.97, 1.08), vec3(1.25, 1.08, 0.92), chances.y);
	vec3 color = to_linear(own.rgb) * UV2.x * (0.82 + 0.36 * chances.x) * mix(vec3(1.0), hue, leaf);
	// Smaller mipmaps blur thin leaves away.
	float pixels = length(fwidth(UV * vec2(textureSize(picture, 0))));
	ALPHA = own.a * (1.0 + 0.12 * log2(max(pixels, 1.0)));
	ALPHA_SCISSOR_THRESHOLD = 0.4;
	ALBEDO = shown(color, OUTPUT_IS_SRGB);
	ROUGHNESS = 1.0;
	// Leaves face out from the crown on both sides. They glow, since Godot bounces no light in it.
	NORMAL = FRONT_FACING || leaf < 0.5 ? NORMAL : -NORMAL;
	BACKLIGHT = leaf * vec3(0.68, 0.66, 0.4);
	AO = 1.0 + 0.9 * leaf;
}
