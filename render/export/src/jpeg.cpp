#include <algorithm>
#include <array>
#include <csetjmp>
#include <cstdio>
#include <cstdlib>

// This header needs <cstdio> before it.
#include <jpeglib.h>

#include "lamina/bitmap.hpp"
#include "lamina/detail/text.hpp"
#include "lamina/detail/workers.hpp"
#include "lamina/error.hpp"
#include "lamina/output_file.hpp"
#include "pixels.hpp"

namespace lamina {
namespace {

// With colour at half resolution, a JPEG is made of squares of this side.
constexpr int block_side = 16;
constexpr int most_blocks_between_restarts = 65'535;

// No exception may cross libjpeg's C frames, so its errors jump back to `encode`.
class JpegEncoder {
 public:
  // With a count of blocks between restarts, it makes one band of a quick JPEG.
  JpegEncoder(int quality, int band_blocks) : quality_(quality), band_blocks_(band_blocks) {
    jpeg_.err = jpeg_std_error(&errors_);
    jpeg_.client_data = this;
    errors_.error_exit = [](j_common_ptr jpeg) {
      std::longjmp(static_cast<JpegEncoder*>(jpeg->client_data)->exit_, 1);
    };
    // libjpeg's own handler prints.
    errors_.output_message = [](j_common_ptr) {};
  }
  ~JpegEncoder() {
    jpeg_destroy_compress(&jpeg_);
    std::free(bytes_);
  }
  JpegEncoder(const JpegEncoder&) = delete;
  JpegEncoder& operator=(const JpegEncoder&) = delete;

  std::vector<std::byte> encode(Size size, std::span<const std::uint8_t> rgba, std::string_view name) {
    row_.resize(std::size_t{3} * size.width);
    if (setjmp(exit_) != 0) {
      std::array<char, JMSG_LENGTH_MAX> message{};
      errors_.format_message(reinterpret_cast<j_common_ptr>(&jpeg_), message.data());
      throw FileError(detail::text("cannot write ", name, ": libjpeg: ", message.data()));
    }
    compress(size, rgba);
    const auto bytes = std::as_bytes(std::span(bytes_, byte_count_));
    return {bytes.begin(), bytes.end()};
  }

 private:
  // An error jumps out of this function, so nothing in it may need a destructor.
  void compress(Size size, std::span<const std::uint8_t> rgba) {
    const bool quick = band_blocks_ > 0;
    jpeg_create_compress(&jpeg_);
    jpeg_.image_width = size.width;
    jpeg_.image_height = size.height;
    jpeg_.input_components = quick ? 4 : 3;
    jpeg_.in_color_space = quick ? JCS_EXT_RGBX : JCS_RGB;
    jpeg_set_defaults(&jpeg_);
    jpeg_set_quality(&jpeg_, quality_, TRUE);
    jpeg_.restart_interval = band_blocks_;
    if (!quick) {
      // Colour at half resolution would smear a label's outline.
      jpeg_.comp_info[0].h_samp_factor = jpeg_.comp_info[0].v_samp_factor = 1;
      jpeg_.optimize_coding = TRUE;
    }
    jpeg_mem_dest(&jpeg_, &growing_bytes_, &byte_count_);
    jpeg_start_compress(&jpeg_, TRUE);
    const std::size_t row_bytes = std::size_t{4} * size.width;
    for (int y = 0; y < size.height; ++y) {
      JSAMPROW row = quick ? const_cast<std::uint8_t*>(&rgba[y * row_bytes]) : row_.data();
      if (!quick) detail::flatten(rgba.subspan(y * row_bytes, row_bytes), row);
      jpeg_write_scanlines(&jpeg_, &row, 1);
    }
    jpeg_finish_compress(&jpeg_);
    bytes_ = growing_bytes_;
  }

  int quality_;
  int band_blocks_;
  std::vector<std::uint8_t> row_;
  jpeg_compress_struct jpeg_{};
  jpeg_error_mgr errors_{};
  std::jmp_buf exit_{};
  unsigned char* growing_bytes_ = nullptr;  // may dangle until the compression is finished
  unsigned char* bytes_ = nullptr;
  unsigned long byte_count_ = 0;
};

void check_jpeg(Size size, std::span<const std::uint8_t> rgba, int quality) {
  detail::check_pixel_count(size, rgba.size(), 4);
  if (quality < 1 || quality > 100) {
    throw InvalidArgument(detail::text("a JPEG's quality is from 1 to 100, not ", quality));
  }
}

// Writes the whole picture's height into a band's header, and returns where the band's pixels begin.
std::size_t widen_header(std::vector<std::byte>& band, int height) {
  constexpr std::byte start_of_frame{0xC0};
  constexpr std::byte start_of_scan{0xDA};
  for (std::size_t at = 2;;) {
    const std::byte marker = band.at(at + 1);
    if (marker == start_of_frame) {
      band.at(at + 5) = static_cast<std::byte>(height >> 8);
      band.at(at + 6) = static_cast<std::byte>(height);
    }
    at += 2 + 256 * std::to_integer<int>(band.at(at + 2)) + std::to_integer<int>(band.at(at + 3));
    if (marker == start_of_scan) return at;
  }
}

}  // namespace

void write_jpeg(const std::filesystem::path& path, Size size, std::span<const std::uint8_t> rgba, int quality) {
  check_jpeg(size, rgba, quality);
  OutputFile file(path);
  file.write(JpegEncoder(quality, 0).encode(size, rgba, path.string()));
  file.commit();
}

// A restart marker resets all of the coder's state, so bands that share their tables join into one picture.
std::vector<std::byte> detail::encode_quick_jpeg(Size size, std::span<const std::uint8_t> rgba, int threads) {
  constexpr int quality = 85;
  check_jpeg(size, rgba, quality);
  if (std::max(size.width, size.height) > JPEG_MAX_DIMENSION)
    throw InvalidArgument(detail::text("a JPEG has at most ", JPEG_MAX_DIMENSION, " pixels along a side"));
  const int blocks_across = (size.width + block_side - 1) / block_side;
  const int block_rows = std::clamp(1024 / blocks_across, 1, most_blocks_between_restarts / blocks_across);
  const int rows = block_rows * block_side;
  const std::size_t row_bytes = std::size_t{4} * size.width;
  std::vector<std::vector<std::byte>> bands((size.height + rows - 1) / rows);
  detail::parallel_for(
      bands.size(),
      [&](std::size_t i) {
        const Size band{size.width, std::min<int>(rows, size.height - i * rows)};
        bands[i] =
            JpegEncoder(quality, block_rows * blocks_across).encode(band, rgba.subspan(i * rows * row_bytes), "a JPEG");
      },
      threads);
  std::vector<std::byte> jpeg;
  for (std::size_t i = 0; i < bands.size(); ++i) {
    const std::size_t pixels = widen_header(bands[i], size.height);
    // The marker that ends the band before becomes a restart.
    if (i > 0) jpeg.back() = static_cast<std::byte>(JPEG_RST0 + (i - 1) % 8);
    jpeg.insert(jpeg.end(), bands[i].begin() + (i > 0 ? pixels : 0), bands[i].end());
  }
  return jpeg;
}

}  // namespace lamina
