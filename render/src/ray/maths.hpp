#pragma once

#include <bit>
#include <cmath>
#include <limits>

#include "lamina/detail/host_device.hpp"

// Keeps a loop with a large body from being copied out on the GPU.
#ifdef __CUDA_ARCH__
#define LAMINA_KEEP_ROLLED _Pragma("unroll 1")
#else
#define LAMINA_KEEP_ROLLED
#endif

// The arithmetic of rays, in floats, for the host and the GPU.
namespace lamina::ray {

inline constexpr float infinity = std::numeric_limits<float>::infinity();
inline constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();

struct Float3 {
  float x = 0;
  float y = 0;
  float z = 0;

  bool operator==(const Float3&) const = default;
};

struct Int3 {
  int x = 0;
  int y = 0;
  int z = 0;

  bool operator==(const Int3&) const = default;
};

struct alignas(16) Rgba {
  float r = 0;
  float g = 0;
  float b = 0;
  float a = 0;

  bool operator==(const Rgba&) const = default;
};

/// A closed range of values; empty by default.
struct alignas(8) Range {
  float low = infinity;
  float high = -infinity;

  bool operator==(const Range&) const = default;
};

LAMINA_HD Float3 operator+(Float3 a, Float3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
LAMINA_HD Float3 operator-(Float3 a, Float3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
LAMINA_HD Float3 operator*(Float3 a, float s) { return {a.x * s, a.y * s, a.z * s}; }
LAMINA_HD Float3 operator*(Float3 a, Float3 b) { return {a.x * b.x, a.y * b.y, a.z * b.z}; }
LAMINA_HD Rgba operator+(Rgba a, Rgba b) { return {a.r + b.r, a.g + b.g, a.b + b.b, a.a + b.a}; }
LAMINA_HD float dot(Float3 a, Float3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

// These return `a` if `b` is NaN. On the host, unlike fminf and fmaxf, they are one instruction.
#ifdef __CUDA_ARCH__
LAMINA_HD float lesser(float a, float b) { return fminf(a, b); }
LAMINA_HD float greater(float a, float b) { return fmaxf(a, b); }
// CUDA's own fast functions spend three more instructions each on numbers below 1e-38.
#define LAMINA_APPROXIMATE(operation, x) asm(operation ".approx.ftz.f32 %0, %0;" : "+f"(x))
LAMINA_HD float binary_logarithm(float x) {
  LAMINA_APPROXIMATE("lg2", x);
  return x;
}
LAMINA_HD float power_of_two(float x) {
  LAMINA_APPROXIMATE("ex2", x);
  return x;
}
LAMINA_HD float inverse_root(float x) {
  LAMINA_APPROXIMATE("rsqrt", x);
  return x;
}
LAMINA_HD float quotient(float a, float b) {
  LAMINA_APPROXIMATE("rcp", b);
  return a * b;
}
LAMINA_HD float saturated(float x) { return __saturatef(x); }
LAMINA_HD int bits_of(float x) { return __float_as_int(x); }
LAMINA_HD float sine(float x) { return __sinf(x); }
LAMINA_HD float cosine(float x) { return __cosf(x); }
#else
LAMINA_HD float lesser(float a, float b) { return b < a ? b : a; }
LAMINA_HD float greater(float a, float b) { return b > a ? b : a; }
LAMINA_HD float binary_logarithm(float x) { return std::log2(x); }
LAMINA_HD float power_of_two(float x) { return std::exp2(x); }
LAMINA_HD float inverse_root(float x) { return 1 / std::sqrt(x); }
LAMINA_HD float quotient(float a, float b) { return a / b; }
LAMINA_HD float saturated(float x) { return lesser(greater(0.0F, x), 1.0F); }
LAMINA_HD int bits_of(float x) { return std::bit_cast<int>(x); }
LAMINA_HD float sine(float x) { return std::sin(x); }
LAMINA_HD float cosine(float x) { return std::cos(x); }
#endif
/// For an exponent above 0.
LAMINA_HD float power(float base, float exponent) { return power_of_two(binary_logarithm(base) * exponent); }
LAMINA_HD int lesser(int a, int b) { return b < a ? b : a; }
LAMINA_HD int greater(int a, int b) { return b > a ? b : a; }

/// The least `k` of the rays that a GPU runs side by side at this point. Neighbours that keep to the same step meet a
/// surface together, and so share its cost; the extra steps that some take are empty. Elsewhere it is `k` itself.
LAMINA_HD int least_together(int k) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  return __reduce_min_sync(__activemask(), k);
#else
  return k;
#endif
}

/// As `&&`, without the branches that nvcc makes of it.
template <class... Conditions>
LAMINA_HD bool all_hold(Conditions... conditions) {
  return (static_cast<int>(conditions) & ...) != 0;
}

/// NaN becomes `low`.
template <class Number>
LAMINA_HD Number clamp(Number x, Number low, Number high) {
  return lesser(greater(low, x), high);
}

LAMINA_HD float mix(float a, float b, float share) { return a + (b - a) * share; }
LAMINA_HD Float3 mix(Float3 a, Float3 b, float share) { return a + (b - a) * share; }
LAMINA_HD Float3 normalized(Float3 a) { return a * inverse_root(dot(a, a)); }

LAMINA_HD bool is_within(Float3 p, Float3 low, Float3 high) {
  return p.x >= low.x && p.x <= high.x && p.y >= low.y && p.y <= high.y && p.z >= low.z && p.z <= high.z;
}

/// For numbers that fit an int. Baseline x86-64 has no instruction for floorf.
LAMINA_HD int floor_to_int(float x) {
#ifdef __CUDA_ARCH__
  return __float2int_rd(x);
#else
  const int truncated = static_cast<int>(x);
  return truncated - (x < static_cast<float>(truncated) ? 1 : 0);
#endif
}

LAMINA_HD int ceil_to_int(float x) {
#ifdef __CUDA_ARCH__
  return __float2int_ru(x);
#else
  return -floor_to_int(-x);
#endif
}

/// How many of `count` items, sorted so that those come first, satisfy `is_before`.
template <class Predicate>
LAMINA_HD int count_leading(int count, const Predicate& is_before) {
  int low = 0;
  while (low < count) {
    const int middle = (low + count) / 2;
    if (is_before(middle)) {
      low = middle + 1;
    } else {
      count = middle;
    }
  }
  return low;
}

}  // namespace lamina::ray
