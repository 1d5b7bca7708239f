// Ten surfaces. Each one's share is (weight x prominence) ^ SHARPNESS, over the sum of all.
shader_type spatial;
render_mode diffuse_lambert;

#include "common"

// One pixel to a vertex. Three layers of weights, whose last channel is the share of `baked`;
// the root of the earth's tint, with the wetness; and the root of the stone's tint.
uniform sampler2DArray vertices : filter_linear, repeat_disable;
uniform sampler2D baked : filter_linear_mipmap, repeat_disable;
// A layer for each surface: colour with height, and normal with roughness.
uniform sampler2DArray colors : filter_linear_mipmap_anisotropic, repeat_enable;
uniform sampler2DArray normals : filter_linear_mipmap_anisotropic, repeat_enable;
uniform sampler2D broad_noise : filter_linear_mipmap, repeat_enable;
uniform sampler2D ripples : filter_linear_mipmap, repeat_enable;
uniform float sea = -1e9;

varying vec3 position;
varying vec3 facing;
varying float over_sea;

struct Plane {
	vec3 across;
	vec3 up;
	vec2 place;
	vec2 dx;
	vec2 dy;
};

void vertex() {
	position = z_up((MODEL_MATRIX * vec4(VERTEX, 1.0)).xyz);
	facing = z_up(MODEL_NORMAL_MATRIX * NORMAL);
	over_sea = (VERTEX.y - sea) / LANDSCAPE_SCALE;
}

// Bending the rows keeps repeats from lining up.
vec2 bend(vec2 place) {
	return 0.5 + 0.11 * (sin(place.yx * 2.9 + 1.3 * sin(place * 1.7)) + sin(place * 2.3 + place.yx));
}

// Each point takes the one plane that it faces most, so nothing is read three times.
Plane plane_of(vec3 at, vec3 way, float level_from) {
	bool is_steep = way.z < level_from;
	vec3 across = is_steep && way.x > way.y ? vec3(0.0, 1.0, 0.0) : vec3(1.0, 0.0, 0.0);
	vec3 up = is_steep ? vec3(0.0, 0.0, 1.0) : vec3(0.0, 1.0, 0.0);
	vec3 dx = dFdx(at);
	vec3 dy = dFdy(at);
	vec2 place = vec2(dot(at, across), dot(at, up)) + bend(0.07 * (at.xy + at.z)) * vec2(3.0, 2.0);
	return Plane(across, up, flipped(place), vec2(dot(dx, across), -dot(dx, up)),
			vec2(dot(dy, across), -dot(dy, up)));
}

void read(int layer, Plane plane, float size, vec2 shift, out vec4 color, out vec4 normal) {
	vec3 at = vec3(plane.place / size + shift, float(layer));
	color = textureGrad(colors, at, plane.dx / size, plane.dy / size);
	color.rgb = to_linear(color.rgb);
	normal = textureGrad(normals, at, plane.dx / size, plane.dy / size) - vec4(0.5, 0.5, 0.5, 0.0);
}

void fragment() {
	vec2 at = on_pixels(UV, textureSize(vertices, 0).xy);
	vec4 weights[3] = {
		texture(vertices, vec3(at, 0.0)),
		texture(vertices, vec3(at, 1.0)),
		texture(vertices, vec3(at, 2.0))
	};
	vec4 tint = texture(vertices, vec3(at, 3.0));
	// Only in caves and round their mouths is there a second UV: how bare, and how dark.
	float bare = UV2.x;
	float on_floor = ramp(FLOOR_FROM.x, FLOOR_FROM.y, normalize(facing).z);
	tint = mix(tint, vec4(vec3(inversesqrt(MOST_TINT)), 0.0), bare);
	weights[2].a *= 1.0 - bare;
	vec3 stone = texture(vertices, vec3(at, 4.0)).rgb;
	vec3 tints[3] = { tint.rgb * tint.rgb * MOST_TINT, stone * stone * MOST_TINT, vec3(1.0) };

	vec2 leaning = flipped(position.xy / PATCH_SIZES.x + position.z * PATCH_LEAN.xy);
	vec4 near = texture(broad_noise, leaning) - 0.5;
	vec4 patches = near + texture(broad_noise, leaning * PATCH_SIZES.x / PATCH_SIZES.y) - 0.5;
	vec3 normal = normalize(facing);
	vec3 way = abs(normal + near.xyz * vec3(0.7, 0.7, 0.3));
	Plane earth = plane_of(position, way, LEVEL_FROM.x);
	Plane rock = plane_of(position, way, LEVEL_FROM.y);

	vec3 color = vec3(0.0);
	vec3 tilt = vec3(0.0);
	float roughness = 0.0;
	float total = 1e-30;
	for (int n = 0; n < SURFACES; n++) {
		float weight = mix(weights[n / 4][n % 4], mix(float(n == ROCK), FLOOR[n], on_floor), bare);
		if (weight < 0.004) {
			continue;
		}
		Plane plane = earth;
		if (n == ROCK) {
			plane = rock;
		}
		vec4 own;
		vec4 face;
		read(n, plane, SIZES[n], vec2(0.0), own, face);
		if (n == ROCK) { // larger for across a valley, and smaller for at arm's length
			vec4 more;
			vec4 turn;
			float size = SIZES[n] * CRAGS * sqrt(LANDSCAPE_SCALE);
			read(n, plane, size, bend(0.6 * plane.place / size) * vec2(1.2, -0.35), more, turn);
			own = vec4(own.rgb * more.rgb / ROCK_COLOR, own.a + 2.0 * more.a - 1.0);
			face.xy += turn.xy;
			read(n, plane, SIZES[n] / GRAIN, vec2(0.0), more, turn);
			own.rgb *= 0.5 + 0.5 * more.rgb / ROCK_COLOR;
			face.xy += 0.5 * turn.xy;
		}
		float prominence = own.a + 0.5 + PATCH_SIGNS[n] * PATCHINESS * patches[PATCH_CHANNELS[n]];
		float share = pow(weight * max(prominence, LEAST), SHARPNESS);
		color += share * own.rgb * tints[TINTS[n]];
		tilt += share * (face.x * plane.across + face.y * plane.up);
		roughness += share * face.a;
		total += share;
	}
	color *= (1.0 + SPECKLE * patches.a) / total;

	float damp = ramp(0.15 * DAMP, 0.85 * DAMP, tint.a * (1.0 + 0.8 * patches.y));
	float puddle = ramp(DAMP + 0.2, 0.9, tint.a);
	float over = over_sea + 0.06 * patches.x;
	float band = ramp(SWASH.x, SWASH.y, over) * ramp(SWASH.z, 0.0, over);
	float lace = texture(ripples, earth.place / RIPPLE_SIZES.x).a;
	color *= mix(1.0, DAMP_SHADE, damp);
	color = mix(mix(color, FOAM, band * ramp(0.95, 1.15, lace + 0.5 * band)), PUDDLE, puddle);
	vec3 painted = to_linear(texture(baked, on_pixels(UV, textureSize(baked, 0))).rgb);

	float dry = (1.0 - puddle) / total;
	ALBEDO = shown(mix(color, painted, weights[2].a), OUTPUT_IS_SRGB);
	ROUGHNESS = mix(roughness * dry * (0.95 - 0.55 * damp) + 0.05, 0.95, weights[2].a);
	SPECULAR = 0.12 + 0.3 * damp;
	AO = 1.0 - 0.9 * UV2.y;
	NORMAL = normalize(mat3(VIEW_MATRIX) * y_up(normal + 2.0 * dry * tilt));
}
