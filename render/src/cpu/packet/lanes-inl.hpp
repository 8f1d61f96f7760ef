// The lane type of a vector of rays, with the functions that ray/maths.hpp has for one ray. A part of kernels.cpp.

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> floats;
constexpr hn::ScalableTag<std::int32_t> ints;
constexpr int lanes = static_cast<int>(hn::MaxLanes(floats));

struct Float {
  Float() = default;
  // These are implicit, so that the stages can mix lanes and plain numbers.
  HWY_INLINE Float(hn::Vec<decltype(floats)> vector) : raw(vector) {}  // NOLINT(google-explicit-constructor)
  HWY_INLINE Float(float x) : raw(hn::Set(floats, x)) {}               // NOLINT(google-explicit-constructor)

  hn::Vec<decltype(floats)> raw;
};

// On Arm, an implicit default constructor would lack the instruction set to call Highway's.
struct Bool {
  Bool() = default;
  HWY_INLINE Bool(hn::Mask<decltype(floats)> mask) : raw(mask) {}  // NOLINT(google-explicit-constructor)

  hn::Mask<decltype(floats)> raw;
};

struct Int {
  Int() = default;
  HWY_INLINE Int(hn::Vec<decltype(ints)> vector) : raw(vector) {}  // NOLINT(google-explicit-constructor)

  hn::Vec<decltype(ints)> raw;
};

struct Float3 {
  Float x;
  Float y;
  Float z;
};

struct Rgba {
  Float r;
  Float g;
  Float b;
  Float a;
};

HWY_INLINE Float operator+(Float a, Float b) { return hn::Add(a.raw, b.raw); }
HWY_INLINE Float operator-(Float a, Float b) { return hn::Sub(a.raw, b.raw); }
HWY_INLINE Float operator*(Float a, Float b) { return hn::Mul(a.raw, b.raw); }
HWY_INLINE Float operator/(Float a, Float b) { return hn::Div(a.raw, b.raw); }
HWY_INLINE Float operator-(Float a) { return hn::Neg(a.raw); }
HWY_INLINE Bool operator<(Float a, Float b) { return {hn::Lt(a.raw, b.raw)}; }
HWY_INLINE Bool operator>(Float a, Float b) { return {hn::Gt(a.raw, b.raw)}; }
HWY_INLINE Bool operator<=(Float a, Float b) { return {hn::Le(a.raw, b.raw)}; }
HWY_INLINE Bool operator>=(Float a, Float b) { return {hn::Ge(a.raw, b.raw)}; }
HWY_INLINE Bool operator==(Float a, Float b) { return {hn::Eq(a.raw, b.raw)}; }
HWY_INLINE Bool operator!=(Float a, Float b) { return {hn::Not(hn::Eq(a.raw, b.raw))}; }
HWY_INLINE Bool operator&&(Bool a, Bool b) { return {hn::And(a.raw, b.raw)}; }
HWY_INLINE Bool operator||(Bool a, Bool b) { return {hn::Or(a.raw, b.raw)}; }
HWY_INLINE Bool operator!(Bool a) { return {hn::Not(a.raw)}; }

template <class... Bools>
HWY_INLINE Bool all_hold(Bools... conditions) {
  return (conditions && ...);
}

HWY_INLINE Bool splat(bool condition) { return {hn::FirstN(floats, condition ? lanes : 0)}; }
HWY_INLINE Int splat(std::uint32_t bits) { return {hn::Set(ints, static_cast<std::int32_t>(bits))}; }
HWY_INLINE Float3 splat(const ray::Float3& v) { return {v.x, v.y, v.z}; }
HWY_INLINE Rgba splat(const ray::Rgba& color) { return {color.r, color.g, color.b, color.a}; }

HWY_INLINE Int operator+(Int a, Int b) { return {hn::Add(a.raw, b.raw)}; }
HWY_INLINE Int operator*(Int a, std::uint32_t b) { return {hn::Mul(a.raw, splat(b).raw)}; }
HWY_INLINE Int operator&(Int a, Int b) { return {hn::And(a.raw, b.raw)}; }
HWY_INLINE Int operator|(Int a, Int b) { return {hn::Or(a.raw, b.raw)}; }
HWY_INLINE Int operator^(Int a, Int b) { return {hn::Xor(a.raw, b.raw)}; }
HWY_INLINE Int operator<<(Int a, unsigned bits) { return {hn::ShiftLeftSame(a.raw, static_cast<int>(bits))}; }
HWY_INLINE Int operator>>(Int a, unsigned bits) {
  return {hn::BitCast(
      ints, hn::ShiftRightSame(hn::BitCast(hn::ScalableTag<std::uint32_t>(), a.raw), static_cast<int>(bits)))};
}

HWY_INLINE Float select(Bool condition, Float a, Float b) { return hn::IfThenElse(condition.raw, a.raw, b.raw); }
HWY_INLINE Int select(Bool condition, Int a, Int b) {
  return {hn::IfThenElse(hn::RebindMask(ints, condition.raw), a.raw, b.raw)};
}
HWY_INLINE Bool has_any_bit(Int bits, std::uint32_t wanted) {
  return {hn::RebindMask(floats, hn::Gt((bits & splat(wanted)).raw, hn::Zero(ints)))};
}

// x86 returns its second operand if either is NaN, and Arm the one that is a number.
HWY_INLINE Float lesser(Float a, Float b) { return hn::Min(b.raw, a.raw); }
HWY_INLINE Float greater(Float a, Float b) { return hn::Max(b.raw, a.raw); }
HWY_INLINE Float saturated(Float x) { return lesser(greater(0.0F, x), 1.0F); }
HWY_INLINE Float magnitude(Float x) { return hn::Abs(x.raw); }
HWY_INLINE Float quotient(Float a, Float b) { return a / b; }
HWY_INLINE Float square_root(Float x) { return hn::Sqrt(x.raw); }
HWY_INLINE Float inverse_root(Float x) { return 1.0F / square_root(x); }
HWY_INLINE Float round_down(Float x) { return hn::Floor(x.raw); }
HWY_INLINE Float floor_positive(Float x) { return hn::Floor(x.raw); }
HWY_INLINE Bool is_nan(Float x) { return {hn::IsNaN(x.raw)}; }
HWY_INLINE Bool is_finite(Float x) { return magnitude(x) < infinity; }
HWY_INLINE Float to_float(Int x) { return hn::ConvertTo(floats, x.raw); }
/// Quicker than `ConvertTo`, which guards against overflow.
HWY_INLINE Int to_int(Float whole) {
  return {hn::And(hn::BitCast(ints, (whole + 0x1p23F).raw), hn::Set(ints, 0x7FFFFF))};
}
HWY_INLINE Int floor_to_int(Float x) { return to_int(floor_positive(x)); }

/// For a base from 0 to 1, and an exponent that is not negative. Its distance from 1 is right to four digits, which
/// faint material needs.
HWY_INLINE Float power(Float base, Float exponent) {
  constexpr int mantissa_bits = 23;
  constexpr std::int32_t root_of_half = 0x3F3504F3;
  const auto bits = hn::BitCast(ints, base.raw);
  const auto octave = hn::ShiftRight<mantissa_bits>(hn::Sub(bits, hn::Set(ints, root_of_half)));
  const Float mantissa = hn::BitCast(floats, hn::Sub(bits, hn::ShiftLeft<mantissa_bits>(octave)));
  // The series of log2((1 + s) / (1 - s)), and then that of 2^f.
  const Float s = (mantissa - 1.0F) / (mantissa + 1.0F);
  const Float series = (s * s * 0.5770780F + 0.9617967F) * (s * s) + 2.8853901F;
  const Float logarithm = greater(-60.0F, select(base > 0.0F, series * s + to_float({octave}), -1e30F) * exponent);
  const Float whole = hn::Round(logarithm.raw);
  const Float f = logarithm - whole;
  const Float rest = ((f * 0.0096181F + 0.0555041F) * f + 0.2402265F) * f + 0.6931472F;
  const auto scale = hn::ShiftLeft<mantissa_bits>(hn::BitCast(ints, (whole + 0x1.8p23F).raw));
  return hn::BitCast(floats, hn::Add(hn::BitCast(ints, (rest * f + 1.0F).raw), scale));
}

/// One number for each lane, in memory.
template <class T>
struct alignas(sizeof(Float)) PerLane {
  T of[lanes];
};

HWY_INLINE Float load_lanes(const float* from) { return hn::LoadU(floats, from); }
HWY_INLINE void store_lanes(Float numbers, float* to) { hn::StoreU(numbers.raw, floats, to); }
HWY_INLINE void store_lanes(Int numbers, std::int32_t* to) { hn::StoreU(numbers.raw, ints, to); }

/// Each lane's own number, counted from `first`.
HWY_INLINE Float lane_numbers(int first) { return Float(hn::Iota(floats, 0)) + static_cast<float>(first); }

/// Reads a `Word` into one lane, and into all if that is the first. A load into all lanes and a blend cost less than an
/// insertion.
template <class Word>
HWY_INLINE void read_into(Int& to, int lane, const void* from) {
  Word word;
  std::memcpy(&word, from, sizeof word);
  const Int all{hn::Set(ints, word)};
  const auto is_lane = hn::RebindMask(floats, hn::Eq(hn::Iota(ints, 0), hn::Set(ints, lane)));
  to = lane == 0
           ? all
           : Int{hn::BitCast(ints, hn::IfThenElse(is_lane, hn::BitCast(floats, all.raw), hn::BitCast(floats, to.raw)))};
}

/// Bit i is set if lane i is.
HWY_INLINE std::uint32_t bits_of(Bool condition) {
  std::uint8_t bytes[8] = {};
  hn::StoreMaskBits(floats, condition.raw, bytes);
  return lanes > 8 ? bytes[0] | bytes[1] << 8U : bytes[0];
}

HWY_INLINE bool any(Bool condition) { return !hn::AllFalse(floats, condition.raw); }
HWY_INLINE int count_of(Bool condition) { return static_cast<int>(hn::CountTrue(floats, condition.raw)); }
HWY_INLINE float least(Float x, Bool active) {
  return hn::GetLane(hn::MinOfLanes(floats, select(active, x, largest_value).raw));
}

HWY_INLINE std::uint32_t union_of(Int bits, Bool active) {
  PerLane<std::int32_t> each;
  store_lanes(select(active, bits, splat(0U)), each.of);
  std::int32_t all = 0;
  for (const std::int32_t lane : each.of) all |= lane;
  return all;
}

/// Four bytes from `table[index]` on. On many processors a gather instruction is slower than these loads.
template <class T>
HWY_INLINE Int gather_words(const T* table, Int index) {
  PerLane<std::int32_t> places;
  store_lanes(index, places.of);
  // Keeps the compiler from taking the lanes out of their register one by one.
  asm("" : "+m"(places));
  Int found;
  HWY_UNROLL(16)
  for (int lane = 0; lane < lanes; ++lane) read_into<std::int32_t>(found, lane, table + places.of[lane]);
  return found;
}

HWY_INLINE Float gather(const float* table, Int index) { return hn::BitCast(floats, gather_words(table, index).raw); }
HWY_INLINE Int gather(const std::uint32_t* table, Int index) { return gather_words(table, index); }
HWY_INLINE Int gather(const std::uint8_t* table, Int index) { return gather_words(table, index) & splat(0xFFU); }

HWY_NOINLINE Float exact_slice_coordinate(const StackLayout& layout, Float z) {
  PerLane<float> each;
  store_lanes(z, each.of);
  for (float& lane : each.of) lane = ray::exact_slice_coordinate(layout, lane);
  return load_lanes(each.of);
}
