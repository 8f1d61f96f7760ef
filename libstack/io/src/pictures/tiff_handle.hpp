#pragma once

#include <tiffio.h>

#include <cstdint>
#include <span>
#include <string>

#include "input_file.hpp"
#include "pictures/picture.hpp"

namespace lamina::detail {

/// A TIFF file that libtiff has open, at one of its pages. For one thread at a time. Throws `FileError` or
/// `Unsupported`.
class TiffHandle {
 public:
  /// At the first page. Points to `file`.
  explicit TiffHandle(const InputFile& file);
  ~TiffHandle();
  TiffHandle(const TiffHandle&) = delete;
  TiffHandle& operator=(const TiffHandle&) = delete;

  /// Where the page's directory is.
  [[nodiscard]] std::uint64_t page() const { return TIFFCurrentDirOffset(tiff_); }
  void go_to(std::uint64_t page);
  [[nodiscard]] bool is_last_page() const { return TIFFLastDirectory(tiff_) != 0; }
  /// False after the last.
  [[nodiscard]] bool next_page();

  /// A tag of one number, of the type that libtiff gives it.
  template <class T>
  [[nodiscard]] T field(std::uint32_t tag, T otherwise = {}) const {
    TIFFGetField(tiff_, tag, &otherwise);
    return otherwise;
  }
  [[nodiscard]] std::string_view description() const { return field<const char*>(TIFFTAG_IMAGEDESCRIPTION, ""); }
  [[nodiscard]] bool is_big_endian() const { return TIFFIsBigEndian(tiff_) != 0; }

  /// Without a spacing.
  [[nodiscard]] PictureShape shape() const;
  /// Where the page's samples are if they lie as a slice has them, apart from their byte order; else 0.
  [[nodiscard]] std::uint64_t plain_offset(const PictureShape& shape) const;
  /// Throws if the file ends before the page's pixels do.
  void check_extent() const;
  void read(const PictureShape& shape, std::span<std::byte> samples);

 private:
  [[nodiscard]] bool is_direct() const;
  [[nodiscard]] bool has_grey_palette() const;
  void read_direct(const PictureShape& shape, std::span<std::byte> samples);
  void read_converted(const PictureShape& shape, std::span<std::byte> samples);
  [[noreturn]] void fail() const;

  const InputFile& file_;
  std::uint64_t offset_ = 0;
  std::string cause_;
  bool is_imagej_ = false;
  TIFF* tiff_ = nullptr;
};

}  // namespace lamina::detail
