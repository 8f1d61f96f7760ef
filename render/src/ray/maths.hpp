#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

#include "lamina/detail/host_device.hpp"

// The lane type of one ray, for the GPU and for scalar code on the host. The stages in ray/stages/ are written over
// `Float`, `Bool` and `Int` and the functions below; cpu/packet/lanes-inl.hpp defines the same for a vector of rays.

// A small function of the stages, and a large one that is compiled once instead of into each caller. A call costs a GPU
// its registers, so a file of kernels that leave most code out defines LAMINA_INLINE_STAGES.
#define LAMINA_LANES LAMINA_HD
#ifdef LAMINA_INLINE_STAGES
#define LAMINA_LANES_ONCE LAMINA_HD
#else
#define LAMINA_LANES_ONCE LAMINA_HD_ONCE
#endif

// These keep a loop with a large body from being unrolled on the GPU.
#ifdef __CUDA_ARCH__
#define LAMINA_PRAGMA(text) _Pragma(#text)
#define LAMINA_UNROLL_UNLESS(is_large) LAMINA_PRAGMA(unroll((is_large) ? 1 : 8))
#else
#define LAMINA_UNROLL_UNLESS(is_large)
#endif
#define LAMINA_KEEP_ROLLED LAMINA_UNROLL_UNLESS(true)

namespace lamina::ray {

using Float = float;
using Bool = bool;
using Int = std::uint32_t;

#ifdef __CUDA_ARCH__
inline constexpr bool is_device_code = true;
#else
inline constexpr bool is_device_code = false;
#endif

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

// `lesser` and `greater` return `a` if `b` is NaN. On the host, unlike fminf and fmaxf, they are one instruction.
// `floor_positive`, `floor_to_int` and `to_int` take numbers from 0 to 2^23, and `to_int` only whole ones.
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
LAMINA_HD float round_down(float x) { return floorf(x); }
// Floats from 2^23 on are whole, and their low bits count up. Adding 2^23 is four times as fast as a conversion.
LAMINA_HD float floor_positive(float x) { return __fadd_rd(x, 0x1p23F) - 0x1p23F; }
LAMINA_HD Int floor_to_int(float x) { return __float_as_uint(__fadd_rd(x, 0x1p23F)) - 0x4B000000U; }
#else
LAMINA_HD float lesser(float a, float b) { return b < a ? b : a; }
LAMINA_HD float greater(float a, float b) { return b > a ? b : a; }
LAMINA_HD float binary_logarithm(float x) { return std::log2(x); }
LAMINA_HD float power_of_two(float x) { return std::exp2(x); }
LAMINA_HD float inverse_root(float x) { return 1 / std::sqrt(x); }
LAMINA_HD float quotient(float a, float b) { return a / b; }
LAMINA_HD float saturated(float x) { return lesser(greater(0.0F, x), 1.0F); }
// Baseline x86-64 has no instruction for floorf.
LAMINA_HD float round_down(float x) {
  if (!(std::fabs(x) < 0x1p23F)) return x;
  const auto truncated = static_cast<float>(static_cast<int>(x));
  return x < truncated ? truncated - 1 : truncated;
}
LAMINA_HD float floor_positive(float x) { return static_cast<float>(static_cast<int>(x)); }
LAMINA_HD Int floor_to_int(float x) { return static_cast<int>(x); }
#endif

LAMINA_HD int lesser(int a, int b) { return b < a ? b : a; }
LAMINA_HD int greater(int a, int b) { return b > a ? b : a; }
LAMINA_HD Int to_int(float whole) { return floor_to_int(whole); }
LAMINA_HD float to_float(Int x) { return static_cast<float>(x); }
LAMINA_HD float magnitude(float x) { return std::fabs(x); }
LAMINA_HD float square_root(float x) { return std::sqrt(x); }
LAMINA_HD bool is_nan(float x) { return std::isnan(x); }
LAMINA_HD bool is_finite(float x) { return std::isfinite(x); }

/// For an exponent that is not negative. The logarithm stays finite, so that 0 to the power of 0 is not NaN.
LAMINA_HD float power(float base, float exponent) {
  return power_of_two(greater(-1e30F, binary_logarithm(base)) * exponent);
}

LAMINA_HD float select(bool condition, float a, float b) { return condition ? a : b; }
LAMINA_HD Int select(bool condition, Int a, Int b) { return condition ? a : b; }
LAMINA_HD bool has_any_bit(Int bits, std::uint32_t wanted) { return (bits & wanted) != 0; }

/// `&&` with no short circuit, for a hot loop. nvcc keeps the outcome of a short circuit in a register, at the cost of
/// four instructions.
template <class... Bools>
LAMINA_HD bool all_hold(Bools... conditions) {
  return (static_cast<int>(conditions) & ...) != 0;
}

/// From one value to all lanes. As a template it gives way to the functions of another lane type.
template <class Value>
LAMINA_HD Value splat(Value value) {
  return value;
}

// From the active lanes to one value.
LAMINA_HD bool any(bool condition) { return condition; }
LAMINA_HD float least(float x, bool /*active*/) { return x; }
LAMINA_HD std::uint32_t union_of(Int bits, bool /*active*/) { return bits; }

LAMINA_HD float gather(const float* table, Int index) { return table[index]; }
LAMINA_HD Int gather(const std::uint32_t* table, Int index) { return table[index]; }
/// The table has three spare bytes at its end, as a vector of rays reads four bytes for each.
LAMINA_HD Int gather(const std::uint8_t* table, Int index) { return table[index]; }

/// Whether a thread is ready, and no other of its warp at this point is behind it or has yet to get ready at its place.
/// Places are rounded down, and lie within ±2^22. On the host, a thread is alone.
LAMINA_HD bool leads_warp([[maybe_unused]] float place, bool is_ready) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  const unsigned own = 2 * __float_as_uint(__fadd_rd(place, 0x1.8p23F));
  return __reduce_min_sync(__activemask(), is_ready ? own : own - 1) >= own;
#else
  return is_ready;
#endif
}

/// Binary search: how many of `count` items satisfy `is_before`, which holds for all items up to some point.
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

#include "ray/stages/vector-inl.hpp"

}  // namespace lamina::ray
