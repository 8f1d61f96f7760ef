#include "dicom/parsing/attributes.hpp"

#include <algorithm>
#include <cmath>

#include "binary_numbers.hpp"
#include "read_errors.hpp"
#include "strings.hpp"

namespace lamina::detail {

Attributes::Attributes(std::string_view bytes, DicomEncoding encoding) : all_bytes_(bytes), encoding_(encoding) {
  for (ElementReader reader(bytes); reader.left() > 0;) {
    const DicomElement element = reader.next(encoding);
    values_.push_back({element.tag, reader.take_value(element, encoding), element.vr == "UN"});
  }
  // The standard wants tags in ascending order, but not every writer obeys.
  const auto by_tag = [](const Value& a, const Value& b) { return a.tag < b.tag; };
  if (!std::is_sorted(values_.begin(), values_.end(), by_tag)) std::stable_sort(values_.begin(), values_.end(), by_tag);
}

const Attributes::Value* Attributes::find(Attribute attribute) const {
  const auto value =
      std::partition_point(values_.begin(), values_.end(), [&](const Value& v) { return v.tag < attribute.tag; });
  return value != values_.end() && value->tag == attribute.tag ? &*value : nullptr;
}

std::string_view Attributes::bytes(Attribute attribute) const {
  const Value* value = find(attribute);
  return value != nullptr ? value->bytes : "";
}

std::string_view Attributes::string(Attribute attribute) const { return trimmed(bytes(attribute)); }

std::vector<int> Attributes::uint16s(Attribute attribute) const {
  const std::string_view value = bytes(attribute);
  if (value.size() % 2 != 0) throw_damaged("has a malformed ", attribute.name);
  std::vector<int> all(value.size() / 2);
  for (std::size_t i = 0; i < all.size(); ++i)
    all[i] = static_cast<int>(read_uint(value.substr(2 * i, 2), encoding_.big_endian));
  return all;
}

std::optional<int> Attributes::uint16(Attribute attribute) const {
  const std::vector<int> all = uint16s(attribute);
  return all.empty() ? std::nullopt : std::optional(all.front());
}

std::vector<std::uint32_t> Attributes::uint32s(Attribute attribute) const {
  const std::string_view value = bytes(attribute);
  std::vector<std::uint32_t> all(value.size() / 4);
  for (std::size_t i = 0; i < all.size(); ++i) all[i] = read_uint(value.substr(4 * i, 4), encoding_.big_endian);
  return all;
}

std::optional<std::uint32_t> Attributes::uint32(Attribute attribute) const {
  const std::string_view value = bytes(attribute);
  return value.size() < 4 ? std::nullopt : std::optional(read_uint(value.substr(0, 4), encoding_.big_endian));
}

std::optional<double> Attributes::float64(Attribute attribute) const {
  const std::string_view value = bytes(attribute);
  if (value.size() < 8) return std::nullopt;
  const double number = read_double(value, encoding_.big_endian);
  return std::isfinite(number) ? std::optional(number) : std::nullopt;
}

std::optional<std::vector<double>> Attributes::numbers(Attribute attribute, std::size_t count) const {
  const std::string_view value = string(attribute);
  if (value.empty()) return std::nullopt;
  std::optional<std::vector<double>> parsed = parse_numbers(value, "\\");
  if (!parsed || parsed->size() != count) {
    throw FileError(
        text("has ", quoted_text(value), " as its ", attribute.name, ", which is not ", counted(count, "number")));
  }
  return parsed;
}

std::optional<double> Attributes::number(Attribute attribute) const {
  const std::optional<std::vector<double>> parsed = numbers(attribute, 1);
  return parsed ? std::optional(parsed->front()) : std::nullopt;
}

std::optional<double> Attributes::lenient_number(Attribute attribute) const {
  const std::optional<std::vector<double>> parsed = parse_numbers(string(attribute), "\\");
  return parsed && !parsed->empty() ? std::optional(parsed->front()) : std::nullopt;
}

std::vector<Attributes> Attributes::items(Attribute sequence) const {
  const Value* value = find(sequence);
  if (value == nullptr) return {};
  const auto read_items = [&](DicomEncoding encoding) {
    std::vector<Attributes> all;
    for (ElementReader reader(value->bytes); reader.left() > 0;)
      all.emplace_back(reader.take_item(reader.next(encoding), encoding), encoding);
    return all;
  };
  try {
    return value->has_un_vr ? try_un_encodings(read_items) : read_items(encoding_);
  } catch (const FileError&) {
    throw_damaged("has a malformed ", sequence.name);
  }
}

Attributes Attributes::first_item(Attribute sequence) const {
  std::vector<Attributes> all = items(sequence);
  return all.empty() ? Attributes() : std::move(all.front());
}

Attribute Attributes::private_tag(std::string_view creator, Attribute attribute) const {
  const std::uint32_t group = attribute.tag & 0xFFFF0000U;
  for (std::uint32_t block = 0x10; block <= 0xFF; ++block) {
    if (string({group | block, ""}) == creator) return {group | block << 8U | (attribute.tag & 0xFFU), attribute.name};
  }
  // Anonymisers drop creators but keep the values. If another creator has block 0x10, return a tag that never matches.
  return has({group | 0x10U, ""}) ? Attribute{item_tag, attribute.name} : attribute;
}

void throw_invalid_value(const Attributes& attributes, Attribute attribute) {
  throw FileError(text("has an impossible ", attribute.name, ", ", quoted_text(attributes.string(attribute))));
}

}  // namespace lamina::detail
