#include "dicom/attributes.hpp"

#include <gdcmDataSet.h>
#include <gdcmExplicitDataElement.h>
#include <gdcmImplicitDataElement.h>
#include <gdcmMediaStorage.h>
#include <gdcmSwapper.h>

#include <bit>
#include <cstring>
#include <sstream>

#include "dicom/codecs.hpp"
#include "refusal.hpp"
#include "strings.hpp"

namespace lamina::detail {
namespace {

static_assert(std::endian::native == std::endian::little, "GDCM's swappers are chosen for a little-endian host");

// gdcm::Reader would parse the file meta again and guess at the encoding, with assertions on the way.
template <class Element, class Swapper>
std::map<std::uint32_t, std::string> parse(std::string_view bytes) {
  std::istringstream stream{std::string(bytes)};
  std::map<std::uint32_t, std::string> values;
  while (stream.peek() != std::istringstream::traits_type::eof()) {
    Element element;
    if (!element.template Read<Swapper>(stream)) throw_damaged("has a malformed DICOM header");
    if (element.GetTag().IsPrivate() || element.IsEmpty()) continue;
    if (const gdcm::ByteValue* value = element.GetByteValue()) {
      if (value->GetLength() > 0)
        values.try_emplace(element.GetTag().GetElementTag(), value->GetPointer(), value->GetLength());
    } else if (const auto* items = dynamic_cast<const gdcm::SequenceOfItems*>(&element.GetValue());
               items != nullptr && items->GetNumberOfItems() > 0) {
      values.try_emplace(element.GetTag().GetElementTag());
    }
  }
  return values;
}

}  // namespace

Attributes::Attributes(const DicomFraming& framing) {
  silence_gdcm();
  try {
    if (framing.encoding.big_endian) {
      values_ = parse<gdcm::ExplicitDataElement, gdcm::SwapperDoOp>(framing.attributes);
    } else if (framing.encoding.explicit_vr) {
      values_ = parse<gdcm::ExplicitDataElement, gdcm::SwapperNoOp>(framing.attributes);
    } else {
      values_ = parse<gdcm::ImplicitDataElement, gdcm::SwapperNoOp>(framing.attributes);
    }
  } catch (const std::bad_alloc&) {
    throw;
  } catch (...) {  // GDCM throws several unrelated types, and plain strings.
    throw_damaged("has a malformed DICOM header");
  }
}

std::string_view Attributes::string(Attribute attribute) const {
  const auto value = values_.find(attribute.tag);
  return value == values_.end() ? "" : trimmed(value->second);
}

std::optional<int> Attributes::word(Attribute attribute) const {
  const auto value = values_.find(attribute.tag);
  if (value == values_.end()) return std::nullopt;
  std::uint16_t number = 0;
  if (value->second.size() < sizeof number) throw_damaged("has a malformed ", attribute.name);
  std::memcpy(&number, value->second.data(), sizeof number);
  return number;
}

std::optional<std::vector<double>> Attributes::numbers(Attribute attribute, std::size_t count) const {
  const std::string_view value = string(attribute);
  if (value.empty()) return std::nullopt;
  std::optional<std::vector<double>> parsed = parse_numbers(value, "\\");
  if (!parsed || parsed->size() != count) {
    throw FileError(
        text("has ", excerpt(value), " as its ", attribute.name, ", which is not ", counted(count, "number")));
  }
  return parsed;
}

std::optional<double> Attributes::number(Attribute attribute) const {
  const std::optional<std::vector<double>> parsed = numbers(attribute, 1);
  return parsed ? std::optional(parsed->front()) : std::nullopt;
}

std::optional<double> Attributes::hint(Attribute attribute) const {
  const std::optional<std::vector<double>> parsed = parse_numbers(string(attribute), "\\");
  return parsed && !parsed->empty() ? std::optional(parsed->front()) : std::nullopt;
}

bool is_image_class(const std::string& uid) {
  silence_gdcm();
  // GDCM's own list takes most reports and presentation states for images.
  for (const char* family :
       {"1.2.840.10008.5.1.4.1.1.88.", "1.2.840.10008.5.1.4.1.1.11.", "1.2.840.10008.5.1.4.1.1.104."}) {
    if (uid.starts_with(family)) return false;
  }
  const gdcm::MediaStorage::MSType type = gdcm::MediaStorage::GetMSType(uid.c_str());
  return type == gdcm::MediaStorage::MS_END || gdcm::MediaStorage::IsImage(type);
}

}  // namespace lamina::detail
