#include <cstdio>
// After <cstdio>, which it needs.
#include <jpeglib.h>
// After jpeglib.h, likewise.
#include <jerror.h>

#include <array>
#include <csetjmp>

#include "pictures/picture.hpp"
#include "refusal.hpp"
#include "strings.hpp"

namespace lamina::detail {
namespace {

class JpegReader {
 public:
  explicit JpegReader(const InputFile& file) : bytes_(file.whole()) {
    jpeg_.err = jpeg_std_error(&errors_);
    jpeg_.client_data = this;
    errors_.error_exit = on_error;
    // libjpeg only warns where it makes pixels up.
    errors_.emit_message = [](j_common_ptr jpeg, int level) {
      const int code = jpeg->err->msg_code;
      if (level < 0 && code != JWRN_EXTRANEOUS_DATA && code != JWRN_JFIF_MAJOR && code != JWRN_NOT_SEQUENTIAL)
        on_error(jpeg);
    };
  }
  ~JpegReader() { jpeg_destroy_decompress(&jpeg_); }
  JpegReader(const JpegReader&) = delete;
  JpegReader& operator=(const JpegReader&) = delete;

  PictureShape read_header() {
    guarded([&] {
      jpeg_create_decompress(&jpeg_);
      jpeg_mem_src(&jpeg_, reinterpret_cast<const unsigned char*>(bytes_.data()), bytes_.size());
      jpeg_read_header(&jpeg_, TRUE);
    });
    if (jpeg_.num_components != 1 && jpeg_.num_components != 3)
      throw_unsupported("is a JPEG image of ", jpeg_.num_components, " channels");
    const PictureShape shape{.size = {static_cast<int>(jpeg_.image_width), static_cast<int>(jpeg_.image_height)},
                             .type = jpeg_.num_components == 1 ? SampleType::uint8 : SampleType::rgb8};
    // A block of 8 x 8 pixels takes a bit at least, unless arithmetic coding is used.
    shape.check_size(bytes_.size(), jpeg_.arith_code != 0 ? 1e9 : 64 * 8 * 3);
    return shape;
  }

  void read_pixels(const PictureShape& shape, std::span<std::byte> samples) {
    guarded([&] {
      jpeg_start_decompress(&jpeg_);
      while (jpeg_.output_scanline < jpeg_.output_height) {
        auto* row = reinterpret_cast<JSAMPROW>(&samples[jpeg_.output_scanline * shape.row_bytes()]);
        jpeg_read_scanlines(&jpeg_, &row, 1);
      }
    });
  }

 private:
  // libjpeg leaves by longjmp, so `calls` must own nothing.
  template <class Calls>
  void guarded(const Calls& calls) {
    if (setjmp(way_back_) != 0) throw FileError(text("cannot be read as JPEG: ", printable(cause_.data())));
    calls();
  }

  [[noreturn]] static void on_error(j_common_ptr jpeg) {
    auto& self = *static_cast<JpegReader*>(jpeg->client_data);
    jpeg->err->format_message(jpeg, self.cause_.data());
    std::longjmp(self.way_back_, 1);
  }

  std::string bytes_;
  jpeg_decompress_struct jpeg_{};
  jpeg_error_mgr errors_{};
  std::jmp_buf way_back_{};
  std::array<char, JMSG_LENGTH_MAX> cause_{};
};

}  // namespace

PictureShape read_jpeg(const InputFile& file, std::span<std::byte> samples) {
  JpegReader reader(file);
  const PictureShape shape = reader.read_header();
  if (wants_pixels(shape, samples)) reader.read_pixels(shape, samples);
  return shape;
}

}  // namespace lamina::detail
