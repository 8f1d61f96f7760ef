// Encodes JPEG with libjpeg-turbo: `write_jpeg` for files, and `encode_quick_jpeg` in parallel bands for streaming.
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

// The side of a minimum coded unit (MCU) with 4:2:0 chroma subsampling, in pixels.
constexpr int mcu_side = 16;
constexpr int max_restart_interval = 65'535;

// Compresses one picture or band. No exception may cross libjpeg's C frames, so its errors longjmp back to `encode`.
class JpegEncoder {
 public:
  // `band_mcus` is 0 for a whole file. For one band of `encode_quick_jpeg`, it is the restart interval.
  JpegEncoder(int quality, int band_mcus, int dpi = 0) : quality_(quality), band_mcus_(band_mcus), dpi_(dpi) {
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
    const bool quick = band_mcus_ > 0;
    jpeg_create_compress(&jpeg_);
    jpeg_.image_width = size.width;
    jpeg_.image_height = size.height;
    jpeg_.input_components = quick ? 4 : 3;
    jpeg_.in_color_space = quick ? JCS_EXT_RGBX : JCS_RGB;
    jpeg_set_defaults(&jpeg_);
    jpeg_set_quality(&jpeg_, quality_, TRUE);
    if (dpi_ > 0) {
      jpeg_.density_unit = 1;  // inches
      jpeg_.X_density = jpeg_.Y_density = dpi_;
    }
    jpeg_.restart_interval = band_mcus_;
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
      if (!quick) detail::composite_over_black(rgba.subspan(y * row_bytes, row_bytes), row);
      jpeg_write_scanlines(&jpeg_, &row, 1);
    }
    jpeg_finish_compress(&jpeg_);
    bytes_ = growing_bytes_;
  }

  int quality_;
  int band_mcus_;
  int dpi_;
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
std::size_t patch_header_height(std::vector<std::byte>& band, int height) {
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
  detail::write_jpeg_file(path, size, rgba, {.quality = quality});
}

void detail::write_jpeg_file(const std::filesystem::path& path, Size size, std::span<const std::uint8_t> rgba,
                             const PictureFileOptions& options) {
  check_jpeg(size, rgba, options.quality);
  OutputFile file(path);
  file.write(
      JpegEncoder(options.quality, 0, static_cast<int>(options.dpi.value_or(0))).encode(size, rgba, path.string()));
  file.commit();
}

// A restart marker resets all of the coder's state, so bands that share their tables join into one picture.
std::vector<std::byte> detail::encode_quick_jpeg(Size size, std::span<const std::uint8_t> rgba, int threads) {
  constexpr int quality = 85;
  check_jpeg(size, rgba, quality);
  if (std::max(size.width, size.height) > JPEG_MAX_DIMENSION)
    throw InvalidArgument(detail::text("a JPEG has at most ", JPEG_MAX_DIMENSION, " pixels along a side"));
  const int mcus_across = (size.width + mcu_side - 1) / mcu_side;
  const int mcu_rows = std::clamp(1024 / mcus_across, 1, max_restart_interval / mcus_across);
  const int rows = mcu_rows * mcu_side;
  const std::size_t row_bytes = std::size_t{4} * size.width;
  std::vector<std::vector<std::byte>> bands((size.height + rows - 1) / rows);
  detail::parallel_for(
      bands.size(),
      [&](std::size_t i) {
        const Size band{size.width, std::min<int>(rows, size.height - i * rows)};
        bands[i] =
            JpegEncoder(quality, mcu_rows * mcus_across).encode(band, rgba.subspan(i * rows * row_bytes), "a JPEG");
      },
      threads);
  std::vector<std::byte> jpeg;
  for (std::size_t i = 0; i < bands.size(); ++i) {
    const std::size_t pixels = patch_header_height(bands[i], size.height);
    // The marker that ends the band before becomes a restart.
    if (i > 0) jpeg.back() = static_cast<std::byte>(JPEG_RST0 + (i - 1) % 8);
    jpeg.insert(jpeg.end(), bands[i].begin() + (i > 0 ? pixels : 0), bands[i].end());
  }
  return jpeg;
}

}  // namespace lamina
