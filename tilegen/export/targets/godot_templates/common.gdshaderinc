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

// How far an item's form has come in, and how far the next has. Each takes the last tenth before it.
vec2 fades(float away, vec2 range) {
	return clamp((away - 0.9 * range + 0.01) / (0.1 * range + 0.01), 0.0, 1.0);
}

// Smaller mipmaps blur thin leaves away. `pixels` is how far the picture moves from one to the next.
float thickened(float alpha, vec2 pixels) {
	return alpha * (1.0 + 0.12 * log2(max(length(pixels), 1.0)));
}

// 1 on the pixels that are this form's. Two forms share none, and leave none out.
float dithered(vec2 pixel, vec2 faded) {
	float luck = fract(52.9829 * fract(dot(pixel, vec2(0.067111, 0.005837))));
	return float(luck < faded.x && luck >= faded.y);
}
