#include "dicom/pixels.hpp"

#include <cstdint>
#include <cstring>
#include <type_traits>
#include <vector>

#include "dicom/codecs.hpp"
#include "refusal.hpp"
#include "strings.hpp"

namespace lamina::detail {
namespace {

// The bits around the stored ones may hold an overlay, or anything.
template <class Sample>
void keep_stored_bits(const PixelLayout& layout, std::span<std::byte> samples) {
  using Bits = std::make_unsigned_t<Sample>;
  if (layout.bits_stored == 8 * sizeof(Sample)) return;
  const int low_bit = layout.low_bit;
  const auto mask = static_cast<Bits>((1U << layout.bits_stored) - 1);
  const auto sign = static_cast<Bits>(std::is_signed_v<Sample> ? 1U << (layout.bits_stored - 1) : 0);
  for (Bits& bits : std::span(reinterpret_cast<Bits*>(samples.data()), samples.size() / sizeof(Bits))) {
    bits = static_cast<Bits>((((bits >> low_bit) & mask) ^ sign) - sign);
  }
}

void keep_stored_bits(const PixelLayout& layout, std::span<std::byte> samples) {
  switch (layout.type) {
    case SampleType::int8: return keep_stored_bits<std::int8_t>(layout, samples);
    case SampleType::uint16: return keep_stored_bits<std::uint16_t>(layout, samples);
    case SampleType::int16: return keep_stored_bits<std::int16_t>(layout, samples);
    case SampleType::uint32: return keep_stored_bits<std::uint32_t>(layout, samples);
    case SampleType::int32: return keep_stored_bits<std::int32_t>(layout, samples);
    default: return keep_stored_bits<std::uint8_t>(layout, samples);
  }
}

void copy_native(const DicomFraming& framing, const PixelLayout& layout, std::span<std::byte> samples) {
  if (layout.planar) {
    const std::size_t count = layout.pixel_count();
    for (std::size_t i = 0; i < samples.size(); ++i) {
      samples[i] = static_cast<std::byte>(framing.native[i % 3 * count + i / 3]);
    }
    return;
  }
  std::memcpy(samples.data(), framing.native.data(), samples.size());
  if (framing.encoding.big_endian) swap_bytes(layout.type, samples);
}

bool is_native_syntax(std::string_view uid) {
  return uid.empty() || uid == "1.2.840.10008.1.2" || uid == "1.2.840.10008.1.2.1" || uid == "1.2.840.10008.1.2.1.99" ||
         uid == "1.2.840.10008.1.2.2";
}

}  // namespace

void check_pixels(const DicomFraming& framing, const PixelLayout& layout) {
  if (framing.pixels == DicomFraming::Pixels::encapsulated) return check_compressed(framing, layout);
  if (!is_native_syntax(framing.transfer_syntax)) {
    throw_unsupported("has plain pixels in the transfer syntax ", excerpt(framing.transfer_syntax));
  }
  if (framing.encoding.big_endian && framing.in_words && sample_bytes(layout.type) != 2) {
    throw_unsupported("packs pixels of another size into big-endian 16-bit words");
  }
  // A whole row too many is no padding, but a header that is wrong about the size.
  const std::size_t row_bytes = layout.size.width * sample_bytes(layout.type);
  if (framing.native_bytes < layout.bytes() || framing.native_bytes > layout.bytes() + row_bytes) {
    throw_damaged("has ", framing.native_bytes, " pixel bytes, but ", layout.size.width, " x ", layout.size.height,
                  " pixels take ", layout.bytes());
  }
}

bool decode_pixels(const DicomFraming& framing, const PixelLayout& layout, std::span<std::byte> voxels) {
  std::vector<std::byte> wide_samples(layout.type > SampleType::rgb8 ? layout.bytes() : 0);
  const std::span<std::byte> samples = wide_samples.empty() ? voxels : wide_samples;
  if (framing.pixels == DicomFraming::Pixels::encapsulated) {
    decompress(framing, layout, samples);
  } else {
    copy_native(framing, layout, samples);
  }
  keep_stored_bits(layout, samples);
  return wide_samples.empty() || convert_samples(layout.type, samples, voxels);
}

}  // namespace lamina::detail
