#include "lamina/png.hpp"

#include <png.h>

#include <csetjmp>
#include <cstddef>
#include <exception>
#include <functional>
#include <new>

#include "lamina/detail/text.hpp"
#include "lamina/error.hpp"
#include "pixels.hpp"

namespace lamina {
namespace {

using detail::text;

constexpr std::size_t pixel_bytes = 4;

bool is_opaque(std::span<const std::uint8_t> rgba) {
  for (std::size_t alpha = 3; alpha < rgba.size(); alpha += pixel_bytes) {
    if (rgba[alpha] != 255) return false;
  }
  return true;
}

// No exception may cross libpng's C frames, so the callbacks keep theirs and jump back to `encode`.
class PngWriter {
 public:
  using Sink = std::function<void(std::span<const std::byte>)>;

  PngWriter(std::string name, Sink sink)
      : name_(std::move(name)),
        sink_(std::move(sink)),
        png_(png_create_write_struct(PNG_LIBPNG_VER_STRING, this, on_error, on_warning)),
        info_(png_create_info_struct(png_)) {}
  ~PngWriter() { png_destroy_write_struct(&png_, &info_); }
  PngWriter(const PngWriter&) = delete;
  PngWriter& operator=(const PngWriter&) = delete;

  void write(Size size, std::span<const std::uint8_t> rgba) {
    if (info_ == nullptr) throw std::bad_alloc();
    if (setjmp(png_jmpbuf(png_)) != 0) std::rethrow_exception(failure_);
    encode(size, rgba);
  }

 private:
  // An error jumps out of this function, so nothing in it may need a destructor.
  void encode(Size size, std::span<const std::uint8_t> rgba) {
    const bool opaque = is_opaque(rgba);
    png_set_write_fn(png_, this, on_bytes, [](png_structp) {});
    png_set_IHDR(png_, info_, size.width, size.height, 8, opaque ? PNG_COLOR_TYPE_RGB : PNG_COLOR_TYPE_RGB_ALPHA,
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    // With libpng's defaults, compressing a frame would take far longer than rendering it.
    png_set_filter(png_, PNG_FILTER_TYPE_BASE, PNG_FILTER_UP);
    png_set_compression_level(png_, 1);
    png_write_info(png_, info_);
    // On writing, this drops each pixel's fourth byte.
    if (opaque) png_set_filler(png_, 0, PNG_FILLER_AFTER);
    for (int y = 0; y < size.height; ++y) png_write_row(png_, &rgba[pixel_bytes * size.width * y]);
    png_write_end(png_, nullptr);
  }

  template <class Action>
  void keep_failure_of(const Action& action) noexcept {
    try {
      action();
    } catch (...) {
      failure_ = std::current_exception();
    }
  }

  static void on_bytes(png_structp png, png_bytep bytes, std::size_t count) {
    auto& self = *static_cast<PngWriter*>(png_get_io_ptr(png));
    self.keep_failure_of([&] { self.sink_(std::as_bytes(std::span(bytes, count))); });
    if (self.failure_) png_longjmp(png, 1);
  }

  static void on_error(png_structp png, png_const_charp message) {
    auto& self = *static_cast<PngWriter*>(png_get_error_ptr(png));
    self.keep_failure_of([&] { throw FileError(text("cannot write ", self.name_, ": libpng: ", message)); });
    png_longjmp(png, 1);
  }

  // libpng's own handler prints.
  static void on_warning(png_structp /*png*/, png_const_charp /*message*/) {}

  std::string name_;
  Sink sink_;
  std::exception_ptr failure_;
  png_structp png_;
  png_infop info_;
};

}  // namespace

void write_png(const std::filesystem::path& path, Size size, std::span<const std::uint8_t> rgba) {
  detail::check_pixel_count(size, rgba.size(), pixel_bytes);
  OutputFile file(path);
  PngWriter(path.string(), [&](std::span<const std::byte> bytes) { file.write(bytes); }).write(size, rgba);
  file.commit();
}

std::vector<std::byte> encode_png(Size size, std::span<const std::uint8_t> rgba) {
  detail::check_pixel_count(size, rgba.size(), pixel_bytes);
  std::vector<std::byte> png;
  const auto append = [&](std::span<const std::byte> bytes) { png.insert(png.end(), bytes.begin(), bytes.end()); };
  PngWriter("a PNG", append).write(size, rgba);
  return png;
}

void write_png(const std::filesystem::path& path, const Frame& frame) { write_png(path, frame.size(), frame.pixels()); }

}  // namespace lamina
