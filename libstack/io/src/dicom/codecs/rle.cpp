#include "dicom/codecs/rle.hpp"

#include <vector>

#include "binary_numbers.hpp"
#include "read_errors.hpp"

namespace lamina::detail {
namespace {

std::vector<std::string_view> rle_segments(std::string_view stream, const PixelLayout& layout) {
  constexpr std::size_t header_bytes = 64;
  const auto header = [&](std::size_t i) -> std::size_t { return read_uint(stream.substr(4 * i, 4)); };
  const std::size_t count = layout.channels * sample_bytes(layout.type);
  bool is_valid = stream.size() >= header_bytes && header(0) == count && header(1) == header_bytes;
  std::vector<std::string_view> segments;
  for (std::size_t i = 1; i <= count && is_valid; ++i) {
    const std::size_t end = i < count ? header(i + 1) : stream.size();
    is_valid = header(i) <= end && end <= stream.size();
    if (is_valid) segments.push_back(stream.substr(header(i), end - header(i)));
  }
  if (!is_valid) throw_damaged("has compressed pixels with a malformed header");
  return segments;
}

// Calls `take(offset, count, bytes)` for each PackBits run; a single byte stands for `count` copies. Stops at `wanted`
// bytes, as the rest may be padding, and skips a run that would overflow. Returns the runs' total length.
template <class Take>
std::size_t for_each_run(std::string_view segment, std::size_t wanted, const Take& take) {
  std::size_t length = 0;
  while (!segment.empty() && length < wanted) {
    const std::size_t code = static_cast<unsigned char>(segment.front());
    const std::size_t stored = code < 128 ? code + 1 : code > 128 ? 1 : 0;
    const std::size_t count = code > 128 ? 257 - code : stored;
    if (stored >= segment.size()) break;
    if (length + count <= wanted) take(length, count, segment.substr(1, stored));
    length += count;
    segment.remove_prefix(1 + stored);
  }
  return length;
}

// Some writers of one-bit images give each pixel a byte, and others pack eight into one.
bool has_packed_bits(const PixelLayout& layout, std::size_t length) {
  const std::size_t packed = (layout.pixel_count() + 7) / 8;
  return layout.kind == PixelLayout::Kind::bits && length != layout.pixel_count() &&
         (length == packed || length == packed + packed % 2);
}

void check_run_length(const PixelLayout& layout, std::size_t length) {
  if (length != layout.pixel_count() && !has_packed_bits(layout, length))
    throw_damaged("has runs for ", length, " pixels, but its header says ", layout.pixel_count());
}

}  // namespace

void check_rle(std::string_view stream, const PixelLayout& layout) {
  for (const std::string_view segment : rle_segments(stream, layout))
    check_run_length(layout, for_each_run(segment, layout.pixel_count(), [](auto...) {}));
}

void decode_rle(std::string_view stream, const PixelLayout& layout, std::span<std::byte> samples) {
  const std::vector<std::string_view> segments = rle_segments(stream, layout);
  const std::size_t stride = segments.size();
  const std::size_t size = sample_bytes(layout.type);
  for (std::size_t i = 0; i < segments.size(); ++i) {
    // A sample's most significant byte has the first segment.
    std::byte* const first = &samples[i / size * size + (size - 1 - i % size)];
    const std::size_t length = for_each_run(segments[i], layout.pixel_count(),
                                            [&](std::size_t offset, std::size_t count, std::string_view bytes) {
                                              const std::size_t step = bytes.size() == count ? 1 : 0;
                                              for (std::size_t j = 0; j < count; ++j)
                                                first[(offset + j) * stride] = static_cast<std::byte>(bytes[j * step]);
                                            });
    check_run_length(layout, length);
    if (!has_packed_bits(layout, length)) continue;
    // From the back, as the packed bits fill the front of the same memory.
    for (std::size_t j = samples.size(); j-- > 0;) samples[j] = samples[j / 8] >> j % 8 & std::byte{1};
  }
}

}  // namespace lamina::detail
