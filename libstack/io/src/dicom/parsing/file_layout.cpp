#include "dicom/parsing/file_layout.hpp"

#include <algorithm>

#include "binary_numbers.hpp"
#include "dicom/parsing/tags.hpp"
#include "files/inflater.hpp"
#include "input_limits.hpp"
#include "read_errors.hpp"
#include "strings.hpp"

namespace lamina::detail {
namespace {

constexpr std::size_t preamble_bytes = 128;
constexpr std::string_view signature = "DICM";
constexpr std::size_t min_head_bytes = 16'384;
constexpr std::size_t max_inflated_bytes = 1U << 30U;

constexpr std::uint32_t meta_length_tag = 0x00020000;
constexpr std::uint32_t storage_class_tag = 0x00020002;
constexpr std::uint32_t transfer_syntax_tag = 0x00020010;
constexpr std::uint32_t float_pixels_tag = 0x7FE00008;
constexpr std::uint32_t double_pixels_tag = 0x7FE00009;

constexpr std::string_view big_endian_syntax = "1.2.840.10008.1.2.2";
constexpr std::string_view deflated_syntax = "1.2.840.10008.1.2.1.99";

// Where the elements begin, or 0 if there is no signature. Some writers leave out only the preamble before it.
std::size_t signature_end(std::string_view head) {
  if (head.size() >= preamble_bytes && head.substr(preamble_bytes).starts_with(signature))
    return preamble_bytes + signature.size();
  return head.starts_with("DICM\2") ? signature.size() : 0;
}

// Goes by the bytes, since some files are not encoded as their transfer syntax says.
bool next_has_vr(const ElementReader& reader) { return is_value_representation(reader.peek(6).substr(4)); }

std::string inflate_data_set(std::string_view packed) {
  Inflater inflater(Inflater::Wrapper::none, [&](std::span<std::byte> buffer) {
    const std::size_t count = packed.copy(reinterpret_cast<char*>(buffer.data()), buffer.size());
    packed.remove_prefix(count);
    return count;
  });
  std::string bytes;
  std::size_t filled = 0;
  while (filled == bytes.size()) {
    if (filled >= max_inflated_bytes) {
      throw Unsupported(text("unpacks to more than the limit of ", bytes_text(max_inflated_bytes)));
    }
    bytes.resize(std::max<std::size_t>(2 * filled, 65'536));
    filled += inflater.read(std::as_writable_bytes(std::span(bytes)).subspan(filled));
  }
  if (!inflater.complete()) throw_damaged("ends inside its compressed data set, after ", filled, " bytes of it");
  bytes.resize(filled);
  return bytes;
}

// Calls `parse`, and retries with more of the file in `head` for as long as it throws `NeedsMoreBytes`.
template <class Parse>
void parse_with_growing_head(const InputFile& file, std::string& head, const Parse& parse) {
  for (;;) {
    try {
      return parse();
    } catch (const NeedsMoreBytes&) {
      if (head.size() >= max_inflated_bytes)
        throw Unsupported(text("has a header longer than the limit of ", bytes_text(max_inflated_bytes)));
      const std::string more = file.bytes(head.size(), std::max(3 * head.size(), min_head_bytes));
      if (more.empty()) throw_short_header(head.size());
      head += more;
    }
  }
}

}  // namespace

bool is_dicom(std::string_view head) {
  if (signature_end(head) > 0) return true;
  // With no preamble, a file begins with one of the first elements of group 2 or group 8.
  if (head.size() < 8 || (head[0] != 2 && head[0] != 8) || head[1] != 0 || head[3] != 0) return false;
  const std::string_view vr = head.substr(4, 2);
  const bool short_implicit_value = head[4] != 0 && head.substr(5, 3) == std::string_view("\0\0\0", 3);
  return static_cast<unsigned char>(head[2]) <= 0x20 && (is_value_representation(vr) || short_implicit_value);
}

void DicomFileLayout::read(const InputFile& file, std::string head) {
  if (head.empty()) head = file.head(min_head_bytes);
  std::uint64_t begin = signature_end(head);
  parse_with_growing_head(file, head, [&] {
    ElementReader reader(head, file.size(), begin);
    read_file_meta(reader);
    file_meta = head.substr(begin, reader.offset() - begin);
    begin = reader.offset();
  });
  if (transfer_syntax == deflated_syntax) {
    const std::string packed = file.whole();
    const auto bytes = std::make_shared<const std::string>(inflate_data_set(std::string_view(packed).substr(begin)));
    inflated_ = std::make_unique<InputFile>(FileSource{.bytes = bytes});
    head.clear();
    begin = 0;
  }
  parse_with_growing_head(data(file), head, [&] {
    ElementReader reader(head, data(file).size(), begin);
    read_data_set(reader, head);
    if (pixels == Pixels::encapsulated) read_items(data(file), reader.offset());
  });
}

void DicomFileLayout::read_file_meta(ElementReader& reader) {
  // The stated length of the group is often wrong. It counts only before deflated bytes, which may look like anything.
  std::uint64_t stated_end = 0;
  while (!(transfer_syntax == deflated_syntax && reader.offset() == stated_end) &&
         reader.peek(2) == std::string_view("\2\0", 2)) {
    const DicomElement element = reader.next({.explicit_vr = next_has_vr(reader)});
    const std::string_view value = reader.take(element.length);
    if (element.tag == meta_length_tag && value.size() == 4) stated_end = reader.offset() + read_uint(value);
    // Some data sets begin with an older file's group, which no longer describes them.
    if (element.tag == storage_class_tag && storage_class.empty()) storage_class = trimmed(value);
    if (element.tag == transfer_syntax_tag && transfer_syntax.empty()) transfer_syntax = trimmed(value);
  }
}

void DicomFileLayout::read_data_set(ElementReader& reader, std::string_view head) {
  const std::uint64_t begin = reader.offset();
  encoding = {.explicit_vr = next_has_vr(reader), .big_endian = transfer_syntax == big_endian_syntax};
  bool has_rows = false;
  while (reader.left() > 0) {
    const std::uint64_t end = reader.offset();
    const DicomElement element = reader.next(encoding);
    if (element.tag != pixels_tag && element.tag != float_pixels_tag && element.tag != double_pixels_tag) {
      const std::string_view value = reader.take_value(element, encoding);
      if (element.tag == tag::storage_class.tag && storage_class.empty()) storage_class = trimmed(value);
      if (element.tag == tag::series_uid.tag) series_uid = printable(trimmed(value));
      has_rows = has_rows || element.tag == tag::rows.tag;
      skips_image = element.tag > (has_rows ? pixels_tag : tag::rows.tag);
      continue;
    }
    attributes = head.substr(begin, end - begin);
    if (element.length == undefined_length) {
      pixels = Pixels::encapsulated;
    } else if (element.length == 0) {
      skips_image = true;
    } else {
      if (reader.left() < element.length) throw_short_pixels(reader.left(), element.length);
      pixels = element.tag == pixels_tag ? Pixels::native : Pixels::floats;
      native = {reader.offset(), element.length};
      native_tag = element.tag;
      native_vr = element.vr;
      in_words = element.vr == "OW";
    }
    return;
  }
  if (storage_class == structure_set_class) attributes = head.substr(begin, reader.offset() - begin);
}

void DicomFileLayout::read_items(const InputFile& file, std::uint64_t offset) {
  constexpr std::size_t header_bytes = 8;
  for (;;) {
    const std::string header = file.bytes(offset, header_bytes);
    lacks_delimiter = items.size() > 1 && !header.empty() && header.find_first_not_of('\0') == std::string::npos;
    if (lacks_delimiter) return;
    if (header.size() < header_bytes) throw_damaged("ends after ", file.size(), " bytes, inside its compressed pixels");
    const DicomElement item = ElementReader(header).next({.explicit_vr = false});
    if (item.tag == sequence_end_tag) return;
    if (item.tag != item_tag || items.size() > 4 * std::size_t{max_frames})
      throw_damaged("has a malformed DICOM element at byte ", offset);
    items.push_back({offset + header_bytes, item.length});
    offset += header_bytes + item.length;
  }
}

}  // namespace lamina::detail
