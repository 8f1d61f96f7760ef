// Reads uncompressed BMP pictures.
#include <algorithm>

#include "binary_numbers.hpp"
#include "channels.hpp"
#include "pictures/picture.hpp"
#include "read_errors.hpp"

namespace lamina::detail {
namespace {

constexpr std::size_t file_header_bytes = 14;
constexpr std::size_t min_header_bytes = 54;
constexpr std::size_t max_header_bytes = file_header_bytes + 124 + 4 * 256;

struct BmpHeader {
  explicit BmpHeader(const std::string& head) {
    if (head.size() < min_header_bytes) throw_short_header(head.size());
    const auto field = [&](std::size_t at, std::size_t count) {
      return read_uint(std::string_view(head).substr(std::min(at, head.size()), count));
    };
    offset = field(10, 4);
    const std::int64_t rows = static_cast<std::int32_t>(field(22, 4));
    size = {static_cast<int>(field(18, 4)), static_cast<int>(std::min<std::int64_t>(std::abs(rows), INT32_MAX))};
    is_bottom_up = rows > 0;
    bits = field(28, 2);
    const bool has_usual_masks = field(30, 4) == 3 && bits == 32 && field(54, 4) == 0xFF0000 && field(58, 4) == 0xFF00;
    if (field(30, 4) != 0 && !has_usual_masks) throw_unsupported("is a compressed BMP image");
    if (bits != 1 && bits != 4 && bits != 8 && bits != 24 && bits != 32)
      throw_unsupported("is a BMP image of ", bits, " bits");
    if (bits > 8) return;
    palette.resize(std::size_t{1} << bits);
    for (std::size_t i = 0; i < palette.size() && (i < field(46, 4) || field(46, 4) == 0); ++i) {
      palette[i] = rgb_of(field(file_header_bytes + field(14, 4) + 4 * i, 3));
    }
  }

  [[nodiscard]] std::uint64_t stride() const { return (static_cast<std::uint64_t>(size.width) * bits + 31) / 32 * 4; }
  [[nodiscard]] bool is_grey() const {
    return bits <= 8 && std::all_of(palette.begin(), palette.end(), [](Rgb8 c) { return c.r == c.g && c.r == c.b; });
  }

  [[nodiscard]] Rgb8 color_at(const std::byte* row, std::size_t x) const {
    if (bits <= 8) return palette[packed_index(row, x, bits)];
    const auto* pixel = reinterpret_cast<const std::uint8_t*>(row) + x * bits / 8;
    return {pixel[2], pixel[1], pixel[0]};
  }

  std::uint64_t offset;
  Size size;
  bool is_bottom_up;
  unsigned bits;
  std::vector<Rgb8> palette;
};

}  // namespace

bool is_bmp(std::string_view head) {
  if (!head.starts_with("BM") || head.size() < 18) return false;
  const std::uint32_t size = read_uint(head.substr(file_header_bytes, 4));
  return size == 40 || size == 52 || size == 56 || size == 108 || size == 124;
}

PictureShape read_bmp(const InputFile& file, const PixelRequest& request) {
  const BmpHeader header(file.head(max_header_bytes));
  PictureShape shape{.size = header.size,
                     .type = header.is_grey() ? SampleType::uint8 : SampleType::rgb8,
                     .is_indexed = header.bits <= 8};
  shape.check_size(file.size(), 24);
  const std::uint64_t promised = header.stride() * header.size.height;
  if (file.size() < header.offset + promised)
    throw_short_pixels(file.size() - std::min(file.size(), header.offset), promised);
  if (!request.wants_pixels(shape)) return shape;
  if (request.palette != nullptr) *request.palette = header.palette;

  const std::string bytes = file.bytes(header.offset, promised);
  if (bytes.size() < promised) throw_changed();
  const std::size_t channels = sample_bytes(shape.type);
  std::byte* next = request.samples.data();
  for (int y = 0; y < header.size.height; ++y) {
    const auto* row = reinterpret_cast<const std::byte*>(
        &bytes[(header.is_bottom_up ? header.size.height - 1 - y : y) * header.stride()]);
    for (int x = 0; x < header.size.width; ++x) {
      if (request.palette != nullptr) {
        *next++ = std::byte{packed_index(row, x, header.bits)};
        continue;
      }
      const Rgb8 color = header.color_at(row, x);
      next = std::copy_n(reinterpret_cast<const std::byte*>(&color), channels, next);
    }
  }
  return shape;
}

}  // namespace lamina::detail
