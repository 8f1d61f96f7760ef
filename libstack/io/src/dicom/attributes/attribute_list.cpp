#include "dicom/attributes/attribute_list.hpp"

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "binary_numbers.hpp"
#include "dicom/attributes/value_text.hpp"
#include "dicom/parsing/dictionary.hpp"
#include "dicom/parsing/file_layout.hpp"
#include "dicom/parsing/tags.hpp"
#include "read_errors.hpp"
#include "strings.hpp"

namespace lamina::detail {
namespace {

constexpr int max_listed_depth = 16;
// Past this many rows, sequences list no more items. That leaves room for the attributes that follow them.
constexpr std::size_t max_rows_with_items = 10'000;
constexpr std::size_t max_rows = 50'000;
constexpr std::uint64_t max_trailing_bytes = 16U << 20U;

// What an item inherits from the data set around it.
struct ListScope {
  DicomEncoding encoding;
  std::string_view character_set;
  bool has_signed_pixels = false;
  int depth = 0;
};

// The file's value representation, or the dictionary's where the file has none.
std::string_view resolved_vr(const DicomElement& element, std::string_view value, const ListScope& scope) {
  if (!element.vr.empty() && element.vr != "UN") return element.vr;
  const std::string_view listed = look_up_tag(element.tag).vr;
  if (listed == "US_SS") return scope.has_signed_pixels ? "SS" : "US";
  if (listed.ends_with("OW")) return "OW";
  if (listed.size() == 2) return listed;
  const std::uint32_t number = element.tag & 0xFFFFU;
  if (number == 0) return "UL";
  const bool is_private_creator = (element.tag >> 16U) % 2 == 1 && number >= 0x10 && number <= 0xFF;
  if (is_private_creator) return "LO";
  const bool starts_with_item = value.starts_with(std::string_view("\xFE\xFF\x00\xE0", 4));
  return starts_with_item || element.length == undefined_length ? "SQ" : "UN";
}

// Throws `FileError` unless the items and their own elements are well formed.
std::size_t count_items(std::string_view sequence, DicomEncoding encoding) {
  std::size_t count = 0;
  for (ElementReader items(sequence); items.left() > 0; ++count) {
    for (ElementReader item(items.take_item(items.next(encoding), encoding)); item.left() > 0;)
      item.take_value(item.next(encoding), encoding);
  }
  return count;
}

class AttributeLister {
 public:
  explicit AttributeLister(std::optional<std::size_t> frame) : frame_(frame) {}

  void add(std::uint32_t tag, std::string_view vr, std::string value, int depth) {
    if (rows.size() == max_rows) throw Unsupported(text("has more attributes than the limit of ", max_rows));
    rows.push_back({tag, std::string(look_up_tag(tag).name), std::string(vr), std::move(value), depth});
  }

  void add_element(const DicomElement& element, std::string_view value, ListScope& scope) {
    const std::string_view vr = resolved_vr(element, value, scope);
    if (vr == "SQ") return add_sequence(element, value, scope);
    // A value of UN is little endian, whatever the file is.
    const bool big_endian = scope.encoding.big_endian && element.vr != "UN";
    if (element.tag == tag::character_set.tag) scope.character_set = trimmed(value);
    if (element.tag == tag::is_signed.tag) scope.has_signed_pixels = read_uint(value.substr(0, 2)) != 0;
    add(element.tag, vr, dicom_value_text(vr, value, big_endian, scope.character_set), scope.depth);
  }

  void add_data_set(std::string_view bytes, ListScope& scope) {
    for (ElementReader reader(bytes); reader.left() > 0;) {
      const DicomElement element = reader.next(scope.encoding);
      add_element(element, reader.take_value(element, scope.encoding), scope);
    }
  }

  std::vector<lamina::Attribute> rows;

 private:
  void add_sequence(const DicomElement& element, std::string_view value, ListScope scope) {
    std::size_t count = 0;
    const auto count_as = [&](DicomEncoding encoding) { count = count_items(value, scope.encoding = encoding); };
    // Loading does not look into most sequences, so a series may open with a malformed one.
    if (!failure_of([&] { element.vr == "UN" ? try_un_encodings(count_as) : count_as(scope.encoding); }).empty())
      return add(element.tag, "SQ", counted(value.size(), "byte") + ", malformed", scope.depth);

    const std::size_t row = rows.size();
    add(element.tag, "SQ", counted(count, "item"), scope.depth);
    const bool is_per_frame = element.tag == tag::frame_groups.tag && scope.depth == 0;
    ++scope.depth;
    std::size_t listed = 0;
    ElementReader items(value);
    for (std::size_t i = 0; i < count && scope.depth <= max_listed_depth; ++i) {
      const std::string_view item = items.take_item(items.next(scope.encoding), scope.encoding);
      if (is_per_frame ? frame_ != i : !is_in_frame_ && rows.size() >= max_rows_with_items) continue;
      add(item_tag, "", std::to_string(i + 1), scope.depth);
      ListScope item_scope = scope;
      if (is_per_frame) is_in_frame_ = true;
      add_data_set(item, item_scope);
      if (is_per_frame) is_in_frame_ = false;
      ++listed;
    }
    if (listed < count) rows[row].value += text(", ", std::to_string(listed), " listed");
  }

  std::optional<std::size_t> frame_;
  bool is_in_frame_ = false;
};

// Returns the offset of the first byte after the pixels.
std::uint64_t add_pixel_data(AttributeLister& lister, const DicomFileLayout& layout) {
  if (layout.pixels != DicomFileLayout::Pixels::encapsulated) {
    const DicomElement element{layout.native_tag, layout.native_vr};
    lister.add(element.tag, resolved_vr(element, "", {}), counted(layout.native.size, "byte"), 0);
    return layout.native.offset + layout.native.size;
  }
  std::uint64_t bytes = 0;
  for (std::size_t i = 1; i < layout.items.size(); ++i) bytes += layout.items[i].size;
  lister.add(pixels_tag, "OB", counted(bytes, "byte") + ", compressed", 0);
  constexpr std::uint64_t delimiter_bytes = 8;
  return layout.items.back().offset + layout.items.back().size + delimiter_bytes;
}

// Private attributes and signatures may follow the pixels. So may padding or junk, which ends the list.
void add_trailing_elements(AttributeLister& lister, std::string_view bytes, ListScope& scope) {
  for (ElementReader reader(bytes); reader.left() > 0;) {
    DicomElement element;
    std::string_view value;
    const std::string failure = failure_of([&] {
      element = reader.next(scope.encoding);
      value = reader.take_value(element, scope.encoding);
    });
    if (!failure.empty() || element.tag <= pixels_tag) return;
    lister.add_element(element, value, scope);
  }
}

}  // namespace

std::vector<lamina::Attribute> list_attributes(const DicomSlice& slice) {
  const InputFile input(slice.file->source);
  DicomFileLayout layout;
  layout.read(input, "");
  const bool has_pixels = layout.native.size > 0 || !layout.items.empty();
  if (std::hash<std::string>()(layout.attributes) != slice.file->fingerprint || !has_pixels) throw_changed();

  AttributeLister lister(slice.image != nullptr ? std::optional<std::size_t>(slice.image->frame) : std::nullopt);
  ListScope scope;
  lister.add_data_set(layout.file_meta, scope);
  scope.encoding = layout.encoding;
  lister.add_data_set(layout.attributes, scope);
  const std::uint64_t end = add_pixel_data(lister, layout);
  add_trailing_elements(lister, layout.data(input).bytes(end, max_trailing_bytes), scope);
  return std::move(lister.rows);
}

}  // namespace lamina::detail
