#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace lamina::detail {

/// A file's bytes, or only the first of them.
struct FileBytes {
  std::string_view head;
  std::uint64_t size = 0;
};

/// Thrown when `FileBytes::head` does not reach far enough. Call again with all of the file.
struct NeedsWholeFile : std::exception {};

struct DicomEncoding {
  bool explicit_vr = true;
  bool big_endian = false;
};

/// Where the parts of a DICOM file lie. Its views point into the file's bytes or into `inflated`.
struct DicomFraming {
  std::string transfer_syntax;
  std::string storage_class;
  DicomEncoding encoding;
  /// The elements of the data set ahead of the pixels.
  std::string_view attributes;

  enum class Pixels { none, native, encapsulated, floats };
  Pixels pixels = Pixels::none;
  /// Of native pixels, of which `native` has those inside `FileBytes::head`.
  std::uint64_t native_bytes = 0;
  std::string_view native;
  /// The value representation is OW, so a big-endian file has swapped the bytes in pairs.
  bool in_words = false;
  /// Of encapsulated pixels, without their offset table.
  std::vector<std::string_view> fragments;

  std::unique_ptr<std::string> inflated;
};

[[nodiscard]] bool is_dicom(std::string_view head);

/// Follows every element's length up to the end of the pixels, and throws `FileError` unless each lies inside the file.
/// GDCM aborts on some files that were cut short and pads others, so it sees only what has passed here.
[[nodiscard]] DicomFraming check_framing(FileBytes file);

}  // namespace lamina::detail
