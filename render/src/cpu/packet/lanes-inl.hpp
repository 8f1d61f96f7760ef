// The counterparts of ray/maths.hpp and ray/ray.hpp with one ray in each lane. A part of kernels.cpp.

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::Vec<hn::ScalableTag<float>>;
using Ints = hn::Vec<hn::ScalableTag<std::int32_t>>;
using Mask = hn::Mask<hn::ScalableTag<float>>;

constexpr hn::ScalableTag<float> floats;
constexpr hn::ScalableTag<std::int32_t> ints;
constexpr int lanes = static_cast<int>(hn::MaxLanes(floats));

HWY_INLINE Floats all(float x) { return hn::Set(floats, x); }
HWY_INLINE Floats all(int x) { return all(static_cast<float>(x)); }
HWY_INLINE bool any(Mask mask) { return !hn::AllFalse(floats, mask); }
HWY_INLINE int count_of(Mask mask) { return static_cast<int>(CountTrue(floats, mask)); }
/// For whole numbers from 0 to 2^23; quicker than `ConvertTo`, which guards against overflow.
HWY_INLINE Ints to_ints(Floats whole) { return BitCast(ints, whole + all(0x1p23F)) - BitCast(ints, all(0x1p23F)); }
HWY_INLINE Floats clamp(Floats x, Floats low, Floats high) { return Min(Max(x, low), high); }
HWY_INLINE Floats mix(Floats a, Floats b, Floats share) { return MulAdd(b - a, share, a); }

/// One number for each lane, in memory.
template <class T>
struct alignas(sizeof(Floats)) PerLane {
  T of[lanes];

  [[nodiscard]] HWY_INLINE auto load() const { return Load(hn::ScalableTag<T>(), of); }
};

/// For a base from 0 to 1, and an exponent that is not negative. Its distance from 1 is right to four digits, which
/// faint material needs. A base of 0 counts as 2^-127.
HWY_INLINE Floats power(Floats base, Floats exponent) {
  constexpr int mantissa_bits = 23;
  constexpr std::int32_t root_of_half = 0x3F3504F3;
  const Ints octave = hn::ShiftRight<mantissa_bits>(BitCast(ints, base) - Set(ints, root_of_half));
  const Floats mantissa = BitCast(floats, BitCast(ints, base) - hn::ShiftLeft<mantissa_bits>(octave));
  // The series of log2((1 + s) / (1 - s)), and then that of 2^f.
  const Floats s = (mantissa - all(1)) / (mantissa + all(1));
  const Floats series = MulAdd(MulAdd(s * s, all(0.5770780F), all(0.9617967F)), s * s, all(2.8853901F));
  const Floats logarithm = Max(MulAdd(series, s, ConvertTo(floats, octave)) * exponent, all(-60));
  const Floats whole = Round(logarithm);
  const Floats f = logarithm - whole;
  const Floats rest =
      MulAdd(MulAdd(MulAdd(f, all(0.0096181F), all(0.0555041F)), f, all(0.2402265F)), f, all(0.6931472F));
  return BitCast(floats, BitCast(ints, MulAdd(rest, f, all(1))) + hn::ShiftLeft<mantissa_bits>(ConvertTo(ints, whole)));
}

struct Points {
  Floats x;
  Floats y;
  Floats z;
};

HWY_INLINE Points all(ray::Float3 p) { return {all(p.x), all(p.y), all(p.z)}; }
HWY_INLINE Points plus(const Points& a, const Points& b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
HWY_INLINE Points times(const Points& a, Floats s) { return {a.x * s, a.y * s, a.z * s}; }
HWY_INLINE Floats dot(const Points& a, const Points& b) { return MulAdd(a.x, b.x, MulAdd(a.y, b.y, a.z * b.z)); }

/// `a * s + b`.
HWY_INLINE Points times_plus(const Points& a, Floats s, const Points& b) {
  return {MulAdd(a.x, s, b.x), MulAdd(a.y, s, b.y), MulAdd(a.z, s, b.z)};
}

/// Steps are counted in floats, which is exact as far as a ray reaches.
struct Rays {
  [[nodiscard]] HWY_INLINE Points at(Floats time) const { return times_plus(step, time, origin); }
  [[nodiscard]] HWY_INLINE Floats node(Floats k) const { return clamp(k, begin, end); }
  [[nodiscard]] HWY_INLINE Floats middle_of(Floats k) const { return all(0.5F) * (node(k) + node(k + all(1))); }

  Points origin;
  Points step;
  Floats begin;
  Floats end;
};
