#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "dicom/walker.hpp"
#include "input_file.hpp"

namespace lamina::detail {

[[nodiscard]] bool is_dicom(std::string_view head);

struct ByteRange {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

/// Where the parts of a DICOM file lie. GDCM's reader aborts on some files that were cut short and pads others, so
/// Lamina follows the elements itself, and leaves only the compressed pixels to GDCM.
struct DicomFraming {
  /// Throws `FileError` unless all up to the end of the pixels lies inside the file. `head` is any start of that file,
  /// which must outlast this.
  DicomFraming(const InputFile& file, std::string head);

  /// The file; or its data set, if that was deflated. The ranges are of this.
  const InputFile* data;
  std::string transfer_syntax;
  std::string storage_class;
  DicomEncoding encoding;
  /// The elements of the data set ahead of the pixels.
  std::string attributes;

  enum class Pixels : std::uint8_t { none, native, encapsulated, floats };
  Pixels pixels = Pixels::none;
  ByteRange native;
  /// The value representation is OW, so a big-endian file has swapped the bytes in pairs.
  bool in_words = false;
  /// Of encapsulated pixels: the offset table, and then the fragments.
  std::vector<ByteRange> items;

 private:
  void read_file_meta(Walker& walker);
  void read_data_set(Walker& walker, std::string_view head);
  void read_items(std::uint64_t offset);

  std::unique_ptr<InputFile> inflated_;
};

}  // namespace lamina::detail
