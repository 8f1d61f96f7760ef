#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "lamina/io.hpp"

// The DICOM attributes of a series' images. They may identify the patient. Safe to call from any thread.
namespace lamina {

struct Attribute {
  /// The group in the high 16 bits, and the element in the low.
  std::uint32_t tag = 0;
  /// The standard's name, such as "Slice Thickness". Empty for a private or unknown tag.
  std::string name;
  /// The value representation: the file's, or the dictionary's where the file has none, or else "UN".
  std::string vr;
  /// One line of UTF-8. Of long values it has the beginning, and of binary ones only the length.
  std::string value;
  /// How many sequences enclose it. A sequence's items, and their attributes, follow it in the list. An item has the
  /// tag (FFFE,E000), its number from 1 as its value, and the depth of its attributes.
  int depth = 0;
};

/// The tag as the standard writes it: "(0018,0050)" for 0x00180050.
[[nodiscard]] std::string tag_text(std::uint32_t tag);

/// All attributes of the image that holds a slice, in the file's order. Slices count as in the loaded stack. Empty for
/// other formats than DICOM. Throws `InvalidArgument` if there is no such series, frame or slice, and `FileError`.
///
/// Of the per-frame functional groups, only the slice's own item is listed. Other items are left out below a depth of
/// 16, or once the list has 10,000 entries; the sequence's value says so. More than 50,000 entries are a `FileError`.
[[nodiscard]] std::vector<Attribute> read_attributes(const Catalog& catalog, int series, int frame, int slice);

/// The numbers by which other DICOM programs name a series and its images.
struct DicomNumbers {
  std::optional<int> series_number;
  /// One for each slice, or none if the files have none.
  std::vector<int> instance_numbers;
};

/// Reads no file. Empty for other formats than DICOM. Throws `InvalidArgument` if there is no such series or frame.
[[nodiscard]] DicomNumbers dicom_numbers(const Catalog& catalog, int series, int frame = 0);

}  // namespace lamina
