#include "dicom/pixels/stored_values.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "binary_numbers.hpp"

namespace lamina::detail {
namespace {

// Calls `visit` with the samples in their own type, unless they are floats.
template <class Byte, class Visit>
void visit_integers(SampleType type, std::span<Byte> bytes, const Visit& visit) {
  const auto as = [&]<class Plain>(Plain) {
    using Sample = std::conditional_t<std::is_const_v<Byte>, const Plain, Plain>;
    visit(std::span(reinterpret_cast<Sample*>(bytes.data()), bytes.size() / sizeof(Sample)));
  };
  switch (type) {
    case SampleType::uint8: return as(std::uint8_t{});
    case SampleType::int8: return as(std::int8_t{});
    case SampleType::uint16: return as(std::uint16_t{});
    case SampleType::int16: return as(std::int16_t{});
    case SampleType::uint32: return as(std::uint32_t{});
    case SampleType::int32: return as(std::int32_t{});
    default: return;
  }
}

// A stored value outside all ranges follows the range below it, or else the lowest.
double value_in_ranges(const LookupTable& table, std::string_view attributes, std::int64_t stored) {
  const LookupTable::Range& range =
      *std::prev(std::ranges::upper_bound(table.ranges.begin() + 1, table.ranges.end(), stored, {},
                                          [](const auto& one) { return std::int64_t{one.first}; }));
  if (range.count == 0) return static_cast<double>(stored) * range.slope + range.intercept;
  const std::size_t index =
      std::clamp<std::int64_t>(stored - range.first, 0, static_cast<std::int64_t>(range.count) - 1);
  return read_double(attributes.substr(range.offset + index * sizeof(double)), table.big_endian);
}

}  // namespace

void keep_stored_bits(const PixelLayout& layout, std::span<std::byte> samples) {
  visit_integers(layout.type, samples, [&]<class Sample>(std::span<Sample> all) {
    using Bits = std::make_unsigned_t<Sample>;
    if (layout.bits_stored == 8 * sizeof(Sample)) return;
    const int low_bit = layout.low_bit;
    const auto mask = static_cast<Bits>((1U << layout.bits_stored) - 1);
    const auto sign = static_cast<Bits>(std::is_signed_v<Sample> ? 1U << (layout.bits_stored - 1) : 0);
    for (Sample& sample : all)
      sample = static_cast<Sample>((((static_cast<Bits>(sample) >> low_bit) & mask) ^ sign) - sign);
  });
}

void unify_padding(const PixelLayout& layout, std::span<std::byte> samples) {
  if (!layout.padding_limit) return;
  const std::int64_t padding = layout.padding_value.value();
  const std::int64_t least = std::min<std::int64_t>(padding, *layout.padding_limit);
  const std::int64_t greatest = std::max<std::int64_t>(padding, *layout.padding_limit);
  visit_integers(layout.type, samples, [&]<class Sample>(std::span<Sample> all) {
    if (static_cast<Sample>(padding) != padding) return;
    std::ranges::replace_if(
        all, [&](Sample sample) { return sample >= least && sample <= greatest; }, static_cast<Sample>(padding));
  });
}

int used_bits(const PixelLayout& layout, std::span<const std::byte> samples) {
  std::uint32_t greatest = 0;
  visit_integers(layout.type, samples,
                 [&](auto all) { greatest = static_cast<std::uint32_t>(+std::ranges::max(all)); });
  return static_cast<int>(std::bit_width(greatest));
}

void reduce_to_8_bits(const PixelLayout& layout, std::span<const std::byte> samples, std::span<std::byte> rgb) {
  const double scale = 255.0 / static_cast<double>((std::uint64_t{1} << layout.bits_stored) - 1);
  visit_integers(layout.type, samples, [&](auto all) {
    std::ranges::transform(all, rgb.begin(), [&](auto sample) { return std::byte(std::lround(sample * scale)); });
  });
}

void look_up(const PixelLayout& layout, const LookupTable& table, std::string_view attributes,
             std::span<const std::byte> samples, std::span<std::byte> voxels) {
  const std::string_view entries = attributes.substr(table.offset);
  const auto last = static_cast<std::int64_t>(table.count - 1);
  visit_integers(layout.type, samples, [&](auto all) {
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (!table.ranges.empty()) {
        const auto value = static_cast<float>(value_in_ranges(table, attributes, all[i]));
        std::memcpy(&voxels[i * sizeof value], &value, sizeof value);
        continue;
      }
      std::size_t index = std::clamp<std::int64_t>(std::int64_t{all[i]} - table.first, 0, last);
      // A big-endian file has swapped packed entries in pairs.
      if (table.entry_bytes == 1 && table.big_endian) index ^= 1U;
      const std::string_view entry = entries.substr(index * table.entry_bytes, table.entry_bytes);
      if (table.entry_bytes == sizeof(double)) {
        const auto value = static_cast<float>(read_double(entry, table.big_endian));
        std::memcpy(&voxels[i * sizeof value], &value, sizeof value);
      } else {
        const auto value = static_cast<std::uint16_t>(read_uint(entry, table.big_endian));
        std::memcpy(&voxels[i * sizeof value], &value, sizeof value);
      }
    }
  });
}

}  // namespace lamina::detail
