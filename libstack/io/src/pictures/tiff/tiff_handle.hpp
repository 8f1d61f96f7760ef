#pragma once

#include <tiffio.h>

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "files/input_file.hpp"
#include "pictures/picture.hpp"

namespace lamina::detail {

/// How a TIFF file's ImageDescription overrides the usual meaning of its samples.
struct SampleHints {
  /// The samples are values, and a palette only tints them, as in ImageJ.
  bool palette_is_tint = false;
  /// Samples that are marked as red, green, blue or alpha are slices or time points.
  bool colors_are_planes = false;
};

/// A TIFF file that libtiff has open, at one of its pages. For one thread at a time. Throws `FileError` or
/// `Unsupported`.
class TiffHandle {
 public:
  /// At the page whose directory is at this offset, in constant time; 0 stands for the first. Points to `file`.
  explicit TiffHandle(const InputFile& file, std::uint64_t directory = 0);
  ~TiffHandle();
  TiffHandle(const TiffHandle&) = delete;
  TiffHandle& operator=(const TiffHandle&) = delete;

  [[nodiscard]] std::uint64_t directory() const { return TIFFCurrentDirOffset(tiff_); }
  [[nodiscard]] bool is_last_page() const { return TIFFLastDirectory(tiff_) != 0; }
  /// Moves to the next page. Returns false if there is none.
  [[nodiscard]] bool next_page();

  /// The value of a single-valued tag. `T` must be the type that libtiff gives that tag.
  template <class T>
  [[nodiscard]] T field(std::uint32_t tag, T otherwise = {}) const {
    TIFFGetField(tiff_, tag, &otherwise);
    return otherwise;
  }
  [[nodiscard]] std::string_view description() const { return field<const char*>(TIFFTAG_IMAGEDESCRIPTION, ""); }
  /// The values of a private tag, in the host's byte order. Empty unless it is there with this type.
  [[nodiscard]] std::string_view private_field(std::uint32_t tag, TIFFDataType type) const;
  /// Empty if the page has none.
  [[nodiscard]] std::vector<Rgb8> palette() const;
  [[nodiscard]] bool is_big_endian() const { return TIFFIsBigEndian(tiff_) != 0; }
  [[nodiscard]] bool is_thumbnail() const {
    return (field<std::uint32_t>(TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) != 0;
  }
  [[nodiscard]] int samples_per_pixel() const { return field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL, 1); }
  /// Each sample of a pixel is in a plane of its own.
  [[nodiscard]] bool is_planar() const {
    return samples_per_pixel() > 1 && field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
  }
  [[nodiscard]] int photometric() const { return field<std::uint16_t>(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK); }

  /// The page's size and sample type, without a spacing.
  [[nodiscard]] PictureShape shape() const;
  /// The offset of the page's samples if they are uncompressed and contiguous, channel after channel; else 0.
  [[nodiscard]] std::uint64_t raw_offset(const PictureShape& shape) const;
  /// Throws if the file ends before the page's pixels do, or has too few bytes for them.
  void check_extent() const;
  void read(const PictureShape& shape, const PixelRequest& request);

  SampleHints hints;

 private:
  [[nodiscard]] unsigned bits() const { return field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE, 1); }
  [[nodiscard]] int compression() const { return field<std::uint16_t>(TIFFTAG_COMPRESSION, COMPRESSION_NONE); }
  [[nodiscard]] bool is_tiled() const { return TIFFIsTiled(tiff_) != 0; }
  [[nodiscard]] std::uint32_t block_count() const;
  [[nodiscard]] bool has_raw_values() const;
  [[nodiscard]] bool is_direct(const PictureShape& shape) const;
  std::size_t read_file(std::span<std::byte> buffer);
  void note_warning(std::string_view module, const std::string& warning);
  [[noreturn]] void fail() const;

  // A block is a strip or a tile.
  [[nodiscard]] bool is_deflated() const;
  [[nodiscard]] std::size_t block_bytes() const;
  [[nodiscard]] std::span<std::byte> inflate_block(std::uint32_t block, std::span<std::byte> buffer) const;
  void read_block(std::uint32_t block, std::span<std::byte> buffer, std::size_t count);
  void read_direct(const PictureShape& shape, const PixelRequest& request);
  void read_through_palette(const PictureShape& shape, std::span<std::byte> samples);
  void read_converted(const PictureShape& shape, std::span<std::byte> samples);

  const InputFile& file_;
  /// Replaces the start of the file, so that libtiff opens at the chosen directory.
  std::string header_;
  std::uint64_t offset_ = 0;
  std::string cause_;
  bool has_lost_tag_ = false;
  TIFF* tiff_ = nullptr;
};

}  // namespace lamina::detail
