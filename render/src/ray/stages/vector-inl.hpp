// Arithmetic on points and colours. Like every file in this folder, it is included once for each lane type.

LAMINA_LANES Float3 operator+(const Float3& a, const Float3& b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
LAMINA_LANES Float3 operator-(const Float3& a, const Float3& b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
LAMINA_LANES Float3 operator*(const Float3& a, Float s) { return {a.x * s, a.y * s, a.z * s}; }
LAMINA_LANES Float3 operator*(const Float3& a, const Float3& b) { return {a.x * b.x, a.y * b.y, a.z * b.z}; }
LAMINA_LANES Rgba operator+(const Rgba& a, const Rgba& b) { return {a.r + b.r, a.g + b.g, a.b + b.b, a.a + b.a}; }
LAMINA_LANES Rgba operator*(const Rgba& a, Float s) { return {a.r * s, a.g * s, a.b * s, a.a * s}; }
LAMINA_LANES Float dot(const Float3& a, const Float3& b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
LAMINA_LANES Float3 normalized(const Float3& a) { return a * inverse_root(dot(a, a)); }

/// NaN becomes `low`.
LAMINA_LANES Float clamp(Float x, Float low, Float high) { return lesser(greater(low, x), high); }
LAMINA_LANES Float round_up(Float x) { return -round_down(-x); }
LAMINA_LANES Float mix(Float a, Float b, Float share) { return a + (b - a) * share; }
LAMINA_LANES Float3 mix(const Float3& a, const Float3& b, Float share) { return a + (b - a) * share; }

/// Of a whole circle for each turn. It is right to three digits, and the same on every back end.
LAMINA_LANES Float sine_of_turns(Float turns) {
  const Float near_zero = turns - round_down(turns + 0.5F);
  const Float parabola = near_zero * (8.0F - 16.0F * magnitude(near_zero));
  return parabola * (0.775F + 0.225F * magnitude(parabola));
}

LAMINA_LANES Float3 select(Bool condition, const Float3& a, const Float3& b) {
  return {select(condition, a.x, b.x), select(condition, a.y, b.y), select(condition, a.z, b.z)};
}
LAMINA_LANES Rgba select(Bool condition, const Rgba& a, const Rgba& b) {
  return {select(condition, a.r, b.r), select(condition, a.g, b.g), select(condition, a.b, b.b),
          select(condition, a.a, b.a)};
}

LAMINA_LANES Bool is_within(const Float3& p, const Float3& low, const Float3& high) {
  return p.x >= low.x && p.x <= high.x && p.y >= low.y && p.y <= high.y && p.z >= low.z && p.z <= high.z;
}

/// The product of a matrix, given by its columns, and a vector.
LAMINA_LANES Float3 multiply(const ray::Float3 (&columns)[3], const Float3& v) {
  return splat(columns[0]) * v.x + splat(columns[1]) * v.y + splat(columns[2]) * v.z;
}
LAMINA_LANES Float3 multiply_transposed(const ray::Float3 (&columns)[3], const Float3& v) {
  return {dot(splat(columns[0]), v), dot(splat(columns[1]), v), dot(splat(columns[2]), v)};
}

LAMINA_LANES Rgba premultiplied(const Float3& color, Float alpha) {
  return {color.x * alpha, color.y * alpha, color.z * alpha, alpha};
}
LAMINA_LANES Float3 rgb_of(const Rgba& color) { return {color.r, color.g, color.b}; }
/// Porter and Duff's "over", for premultiplied colours.
LAMINA_LANES Rgba over(const Rgba& front, const Rgba& back) { return front + back * (1.0F - front.a); }

/// Of a colour voxel. The weights are exact in floats, so every back end finds the same number.
LAMINA_LANES Float brightness(const Float3& rgb) { return 0.25F * rgb.x + 0.625F * rgb.y + 0.125F * rgb.z; }
