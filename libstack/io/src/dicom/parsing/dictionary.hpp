#pragma once

#include <cstdint>
#include <string_view>

namespace lamina::detail {

/// What the standard's data dictionary (DICOM PS3.6) says of a tag.
struct DictionaryEntry {
  /// Eight hexadecimal digits, with "x" for any digit in a repeating group.
  std::string_view tag;
  /// Alternatives are joined by "_", as in "US_SS".
  std::string_view vr;
  std::string_view name;
};

/// Every field is empty for a private or unknown tag.
[[nodiscard]] DictionaryEntry look_up_tag(std::uint32_t tag);

}  // namespace lamina::detail
