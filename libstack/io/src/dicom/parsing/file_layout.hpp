#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "dicom/parsing/element_reader.hpp"
#include "files/input_file.hpp"

namespace lamina::detail {

inline constexpr std::string_view structure_set_class = "1.2.840.10008.5.1.4.1.1.481.3";

[[nodiscard]] bool is_dicom(std::string_view head);

struct ByteRange {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

/// Where the attributes and the pixel data lie in a DICOM file, and how they are encoded. Lamina parses the elements
/// itself, because GDCM's reader aborts on some truncated files and pads others.
struct DicomFileLayout {
  /// Parses the file, of which `head` is any prefix. Throws `FileError` if the file ends before its pixels do.
  void read(const InputFile& file, std::string head);

  /// The bytes that the ranges refer to: the file itself, or its inflated data set.
  [[nodiscard]] const InputFile& data(const InputFile& file) const { return inflated_ ? *inflated_ : file; }

  std::string transfer_syntax;
  /// The two UIDs are set as soon as they are parsed, so they are known even if `read` throws later.
  std::string storage_class;
  std::string series_uid;
  /// The elements of group 2, which are little endian.
  std::string file_meta;
  DicomEncoding encoding;
  /// The elements of the data set ahead of the pixels. Empty for a file with no pixels, unless it is a structure set.
  std::string attributes;

  enum class Pixels : std::uint8_t { none, native, encapsulated, floats };
  Pixels pixels = Pixels::none;
  ByteRange native;
  /// The tag and value representation of pixels that are not encapsulated.
  std::uint32_t native_tag = pixels_tag;
  std::string native_vr;
  /// The value representation is OW, so a big-endian file has swapped the bytes in pairs.
  bool in_words = false;
  /// The items of encapsulated pixels: the offset table, and then the fragments.
  std::vector<ByteRange> items;
  /// Zeros stand where the delimiter after the last fragment should.
  bool lacks_delimiter = false;
  /// The file has no image, rather than a truncated one: its tags go past Rows, or past Pixel Data, without having it.
  bool skips_image = false;

 private:
  void read_file_meta(ElementReader& reader);
  void read_data_set(ElementReader& reader, std::string_view head);
  void read_items(const InputFile& file, std::uint64_t offset);

  std::unique_ptr<InputFile> inflated_;
};

}  // namespace lamina::detail
