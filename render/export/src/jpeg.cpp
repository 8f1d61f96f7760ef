#include <array>
#include <csetjmp>
#include <cstdio>
#include <cstdlib>

// This header needs <cstdio> before it.
#include <jpeglib.h>

#include "lamina/bitmap.hpp"
#include "lamina/detail/text.hpp"
#include "lamina/error.hpp"
#include "lamina/output_file.hpp"
#include "pixels.hpp"

namespace lamina {
namespace {

// No exception may cross libjpeg's C frames, so its errors jump back to `write`.
class JpegWriter {
 public:
  explicit JpegWriter(const std::filesystem::path& path) : path_(path), file_(path) {
    jpeg_.err = jpeg_std_error(&errors_);
    jpeg_.client_data = this;
    errors_.error_exit = [](j_common_ptr jpeg) { std::longjmp(static_cast<JpegWriter*>(jpeg->client_data)->exit_, 1); };
    // libjpeg's own handler prints.
    errors_.output_message = [](j_common_ptr) {};
  }
  ~JpegWriter() {
    jpeg_destroy_compress(&jpeg_);
    std::free(bytes_);
  }
  JpegWriter(const JpegWriter&) = delete;
  JpegWriter& operator=(const JpegWriter&) = delete;

  void write(Size size, std::span<const std::uint8_t> rgba, int quality) {
    row_.resize(std::size_t{3} * size.width);
    if (setjmp(exit_) != 0) {
      std::array<char, JMSG_LENGTH_MAX> message{};
      errors_.format_message(reinterpret_cast<j_common_ptr>(&jpeg_), message.data());
      throw FileError(detail::text("cannot write ", path_.string(), ": libjpeg: ", message.data()));
    }
    encode(size, rgba, quality);
    file_.write(std::as_bytes(std::span(bytes_, byte_count_)));
    file_.commit();
  }

 private:
  // An error jumps out of this function, so nothing in it may need a destructor.
  void encode(Size size, std::span<const std::uint8_t> rgba, int quality) {
    jpeg_create_compress(&jpeg_);
    jpeg_.image_width = size.width;
    jpeg_.image_height = size.height;
    jpeg_.input_components = 3;
    jpeg_.in_color_space = JCS_RGB;
    jpeg_set_defaults(&jpeg_);
    jpeg_set_quality(&jpeg_, quality, TRUE);
    // Colour at half resolution would smear a label's outline.
    jpeg_.comp_info[0].h_samp_factor = jpeg_.comp_info[0].v_samp_factor = 1;
    jpeg_.optimize_coding = TRUE;
    jpeg_mem_dest(&jpeg_, &growing_bytes_, &byte_count_);
    jpeg_start_compress(&jpeg_, TRUE);
    const std::size_t row_bytes = std::size_t{4} * size.width;
    for (int y = 0; y < size.height; ++y) {
      JSAMPROW row = row_.data();
      detail::flatten(rgba.subspan(y * row_bytes, row_bytes), row);
      jpeg_write_scanlines(&jpeg_, &row, 1);
    }
    jpeg_finish_compress(&jpeg_);
    bytes_ = growing_bytes_;
  }

  std::filesystem::path path_;
  OutputFile file_;
  std::vector<std::uint8_t> row_;
  jpeg_compress_struct jpeg_{};
  jpeg_error_mgr errors_{};
  std::jmp_buf exit_{};
  unsigned char* growing_bytes_ = nullptr;  // may dangle until the compression is finished
  unsigned char* bytes_ = nullptr;
  unsigned long byte_count_ = 0;
};

}  // namespace

void write_jpeg(const std::filesystem::path& path, Size size, std::span<const std::uint8_t> rgba, int quality) {
  detail::check_pixel_count(size, rgba.size(), 4);
  if (quality < 1 || quality > 100) {
    throw InvalidArgument(detail::text("a JPEG's quality is from 1 to 100, not ", quality));
  }
  JpegWriter(path).write(size, rgba, quality);
}

}  // namespace lamina
