#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "dicom/parsing/element_reader.hpp"

namespace lamina::detail {

/// A DICOM tag, and the attribute's name for messages.
struct Attribute {
  std::uint32_t tag;
  const char* name;
};

/// Looks up the values of a DICOM data set or sequence item by tag. It views the bytes, which must outlive it. Members
/// throw `FileError` for a malformed value.
class Attributes {
 public:
  Attributes() = default;
  Attributes(std::string_view bytes, DicomEncoding encoding);

  [[nodiscard]] std::string_view all_bytes() const { return all_bytes_; }
  [[nodiscard]] bool is_big_endian() const { return encoding_.big_endian; }

  /// Whether the attribute is present and not empty.
  [[nodiscard]] bool has(Attribute attribute) const { return !bytes(attribute).empty(); }
  /// `bytes` and `string` are empty if the attribute is missing.
  [[nodiscard]] std::string_view bytes(Attribute attribute) const;
  [[nodiscard]] std::string_view string(Attribute attribute) const;

  /// Binary values, of the value representations US, UL and FD.
  [[nodiscard]] std::vector<int> uint16s(Attribute attribute) const;
  [[nodiscard]] std::optional<int> uint16(Attribute attribute) const;
  [[nodiscard]] std::vector<std::uint32_t> uint32s(Attribute attribute) const;
  [[nodiscard]] std::optional<std::uint32_t> uint32(Attribute attribute) const;
  [[nodiscard]] std::optional<double> float64(Attribute attribute) const;

  /// Exactly `count` decimal strings, or none if it is missing.
  [[nodiscard]] std::optional<std::vector<double>> numbers(Attribute attribute, std::size_t count) const;
  [[nodiscard]] std::optional<double> number(Attribute attribute) const;
  /// The first decimal string, or none if it is missing or malformed. Never throws, so it suits inessential values.
  [[nodiscard]] std::optional<double> lenient_number(Attribute attribute) const;

  [[nodiscard]] std::vector<Attributes> items(Attribute sequence) const;
  /// Has no attributes if the sequence is missing or empty.
  [[nodiscard]] Attributes first_item(Attribute sequence) const;

  /// Moves a private attribute, given in block 0x10, to the block that its creator has in this data set.
  [[nodiscard]] Attribute private_tag(std::string_view creator, Attribute attribute) const;

 private:
  struct Value {
    std::uint32_t tag;
    std::string_view bytes;
    bool has_un_vr;
  };

  [[nodiscard]] const Value* find(Attribute attribute) const;

  std::string_view all_bytes_;
  std::vector<Value> values_;
  DicomEncoding encoding_;
};

/// Throws a `FileError` that quotes the attribute's value.
[[noreturn]] void throw_invalid_value(const Attributes& attributes, Attribute attribute);

}  // namespace lamina::detail
