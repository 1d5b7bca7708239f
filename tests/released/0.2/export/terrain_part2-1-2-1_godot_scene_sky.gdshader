// A clear sky with one layer of clouds, which fades into the haze at the horizon.
shader_type sky;

uniform vec3 zenith : source_color;
uniform vec3 low_sky : source_color;
uniform vec3 haze : source_color;
uniform vec3 cloud_light : source_color;
uniform vec3 cloud_shade : source_color;
uniform float cloud_cover : hint_range(0.0, 1.0) = 0.47;

float chance(vec2 cell) {
	vec3 mixed = fract(cell.xyx * 0.1031);
	mixed += dot(mixed, mixed.yzx + 33.33);
	return fract((mixed.x + mixed.y) * mixed.z);
}

float noise(vec2 place) {
	vec2 cell = floor(place);
	vec2 share = smoothstep(0.0, 1.0, place - cell);
	vec2 left = vec2(chance(cell), chance(cell + vec2(0.0, 1.0)));
	vec2 right = vec2(chance(cell + vec2(1.0, 0.0)), chance(cell + 1.0));
	vec2 both = mix(left, right, share.x);
	return mix(both.x, both.y, share.y) - 0.5;
}

void sky() {
	float up = max(EYEDIR.y, 0.0);
	vec2 overhead = EYEDIR.xz / (up + 0.13) * 1.3 + 40.0;
	float thick = 0.5 * cloud_cover;
	float strength = 0.3;
	for (int n = 0; n < 6; n++) {
		thick += strength * noise(overhead);
		overhead = mat2(vec2(1.6, 1.2), vec2(-1.2, 1.6)) * overhead;
		strength *= 0.58;
	}
	vec3 color = mix(zenith, low_sky, exp(-3.5 * up));
	if (LIGHT0_ENABLED) {
		float towards = max(dot(EYEDIR, LIGHT0_DIRECTION), 0.0);
		color = mix(color, cloud_light, 0.35 * pow(towards, 12.0) + smoothstep(0.9997, 0.9999, towards));
	}
	vec3 cloud = mix(cloud_light, cloud_shade, smoothstep(0.3, 0.5, thick));
	color = mix(color, cloud, smoothstep(0.26, 0.38, thick) * smoothstep(0.01, 0.16, up));
	COLOR = mix(haze, color, smoothstep(-0.03, 0.16, EYEDIR.y));
}
