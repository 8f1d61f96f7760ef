#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dicom/framing.hpp"

namespace lamina::detail {

struct Attribute {
  std::uint32_t tag;
  const char* name;
};

/// The top-level values of a data set, as GDCM parses them. Members throw `FileError` for a malformed value.
class Attributes {
 public:
  explicit Attributes(const DicomFraming& framing);

  /// It is there and not empty.
  [[nodiscard]] bool has(Attribute attribute) const { return values_.contains(attribute.tag); }
  /// Trimmed bytes; empty if it is missing.
  [[nodiscard]] std::string_view string(Attribute attribute) const;
  /// A binary 16-bit number.
  [[nodiscard]] std::optional<int> word(Attribute attribute) const;
  /// Exactly `count` decimal strings, or none if it is missing.
  [[nodiscard]] std::optional<std::vector<double>> numbers(Attribute attribute, std::size_t count) const;
  [[nodiscard]] std::optional<double> number(Attribute attribute) const;
  /// The first decimal string, or none if it is missing or malformed. For values that a picture can do without.
  [[nodiscard]] std::optional<double> hint(Attribute attribute) const;

 private:
  std::map<std::uint32_t, std::string> values_;
};

/// Whether files of this SOP class hold pixels. An unknown class is taken to.
[[nodiscard]] bool is_image_class(const std::string& uid);

}  // namespace lamina::detail
