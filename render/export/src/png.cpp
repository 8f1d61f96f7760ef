// libpng compresses on one thread, which takes a hundred times as long as a GPU takes to draw the picture. So bands of
// rows are deflated apart, and joined into one stream.
#include "lamina/png.hpp"

#include <zlib.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <new>

#include "lamina/detail/text.hpp"
#include "lamina/detail/workers.hpp"
#include "lamina/error.hpp"
#include "pixels.hpp"

namespace lamina {
namespace {

using Bytes = std::vector<std::uint8_t>;

// Readers that use libpng refuse more.
constexpr int max_png_side = 1'000'000;
constexpr std::size_t png_band_bytes = 256 << 10;

void append_big_endian(Bytes& bytes, std::uint32_t number) {
  for (const int shift : {24, 16, 8, 0}) bytes.push_back(static_cast<std::uint8_t>(number >> shift));
}

Bytes chunk_of(std::string_view name, const Bytes& content) {
  Bytes chunk;
  chunk.reserve(content.size() + 12);
  append_big_endian(chunk, content.size());
  chunk.insert(chunk.end(), name.begin(), name.end());
  chunk.insert(chunk.end(), content.begin(), content.end());
  append_big_endian(chunk, crc32_z(0, &chunk[4], chunk.size() - 4));
  return chunk;
}

// Applies PNG's "Up" filter: each row is the filter's number, and then its difference from the row above.
template <std::size_t Channels>
Bytes filtered_rows(std::span<const std::uint8_t> rgba, std::size_t width, std::size_t first, std::size_t count) {
  constexpr std::uint8_t up_filter = 2;
  const Bytes black(first == 0 ? 4 * width : 0);
  Bytes rows(count * (1 + Channels * width));
  std::uint8_t* out = rows.data();
  for (std::size_t y = first; y < first + count; ++y) {
    const std::uint8_t* row = &rgba[4 * width * y];
    const std::uint8_t* above = y > 0 ? row - 4 * width : black.data();
    *out++ = up_filter;
    for (std::size_t x = 0; x < 4 * width; x += 4) {
      for (std::size_t channel = 0; channel < Channels; ++channel) *out++ = row[x + channel] - above[x + channel];
    }
  }
  return rows;
}

// Ends on a byte's boundary, so that another band can follow.
Bytes deflated_band(Bytes& rows, bool is_last) {
  z_stream stream{};
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, -MAX_WBITS, 8, Z_DEFAULT_STRATEGY) != Z_OK)
    throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_streamp)> ending(&stream, deflateEnd);
  constexpr std::size_t flush_bytes = 16;
  Bytes packed(deflateBound(&stream, rows.size()) + flush_bytes);
  stream.next_in = rows.data();
  stream.avail_in = rows.size();
  stream.next_out = packed.data();
  stream.avail_out = packed.size();
  deflate(&stream, is_last ? Z_FINISH : Z_SYNC_FLUSH);
  packed.resize(stream.total_out);
  return packed;
}

// Returns the file as consecutive buffers: the signature, and then each chunk.
std::vector<Bytes> png_pieces(Size size, std::span<const std::uint8_t> rgba, int threads) {
  detail::check_pixel_count(size, rgba.size(), 4);
  if (std::max(size.width, size.height) > max_png_side)
    throw InvalidArgument(detail::text("a PNG has at most ", max_png_side, " pixels along a side"));
  const bool opaque = detail::is_opaque(rgba);
  Bytes header;
  append_big_endian(header, size.width);
  append_big_endian(header, size.height);
  header.insert(header.end(), {8, static_cast<std::uint8_t>(opaque ? 2 : 6), 0, 0, 0});
  std::vector<Bytes> pieces{
      {0x89, 'P', 'N', 'G', '\r', '\n', 0x1A, '\n'}, chunk_of("IHDR", header), chunk_of("IDAT", {0x78, 0x01})};

  const std::size_t height = size.height;
  const std::size_t band_rows = 1 + png_band_bytes / 4 / size.width;
  std::vector<std::pair<uLong, std::size_t>> sums_and_lengths((height + band_rows - 1) / band_rows);
  const std::size_t first_band = pieces.size();
  pieces.resize(first_band + sums_and_lengths.size());
  const auto compress_band = [&](std::size_t band) {
    const std::size_t first = band * band_rows;
    const std::size_t count = std::min(band_rows, height - first);
    Bytes rows = (opaque ? filtered_rows<3> : filtered_rows<4>)(rgba, size.width, first, count);
    sums_and_lengths[band] = {adler32_z(1, rows.data(), rows.size()), rows.size()};
    pieces[first_band + band] = chunk_of("IDAT", deflated_band(rows, first + count == height));
  };
  detail::parallel_for(sums_and_lengths.size(), compress_band, threads);

  uLong whole_sum = 1;
  for (const auto& [sum, length] : sums_and_lengths)
    whole_sum = adler32_combine(whole_sum, sum, static_cast<z_off_t>(length));
  Bytes trailer;
  append_big_endian(trailer, whole_sum);
  pieces.push_back(chunk_of("IDAT", trailer));
  pieces.push_back(chunk_of("IEND", {}));
  return pieces;
}

}  // namespace

void write_png(const std::filesystem::path& path, Size size, std::span<const std::uint8_t> rgba, int threads) {
  detail::write_png_file(path, size, rgba, {.threads = threads});
}

void detail::write_png_file(const std::filesystem::path& path, Size size, std::span<const std::uint8_t> rgba,
                            const PictureFileOptions& options) {
  std::vector<Bytes> pieces = png_pieces(size, rgba, options.threads);
  if (options.dpi) {
    constexpr double metres_per_inch = 0.0254;
    constexpr std::uint8_t unit_is_metre = 1;
    Bytes resolution;
    for (int axis = 0; axis < 2; ++axis) append_big_endian(resolution, std::lround(*options.dpi / metres_per_inch));
    resolution.push_back(unit_is_metre);
    // After the signature and the header.
    pieces.insert(pieces.begin() + 2, chunk_of("pHYs", resolution));
  }
  OutputFile file(path);
  for (const Bytes& piece : pieces) file.write(std::as_bytes(std::span(piece)));
  file.commit();
}

std::vector<std::byte> encode_png(Size size, std::span<const std::uint8_t> rgba, int threads) {
  std::vector<std::byte> png;
  for (const Bytes& piece : png_pieces(size, rgba, threads)) {
    const auto bytes = std::as_bytes(std::span(piece));
    png.insert(png.end(), bytes.begin(), bytes.end());
  }
  return png;
}

void write_png(const std::filesystem::path& path, const Frame& frame) { write_png(path, frame.size(), frame.pixels()); }

}  // namespace lamina
