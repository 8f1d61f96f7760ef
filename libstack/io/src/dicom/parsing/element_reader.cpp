#include "dicom/parsing/element_reader.hpp"

#include <algorithm>

#include "binary_numbers.hpp"
#include "read_errors.hpp"

namespace lamina::detail {
namespace {

constexpr std::uint32_t item_end_tag = 0xFFFEE00D;
constexpr int max_nesting = 64;

bool is_listed(std::string_view vr, std::string_view list) {
  for (std::size_t at = 0; at < list.size(); at += 2) {
    if (list[at] == vr[0] && list[at + 1] == vr[1]) return true;
  }
  return false;
}
bool has_long_length(std::string_view vr) { return is_listed(vr, "OBOWSQUNUTODOFOLOVSVUCURUV"); }
bool has_short_length(std::string_view vr) { return is_listed(vr, "CSDSUSLOSHUIISDATMFDFLULSSSLSTLTPNASAEATDT"); }

}  // namespace

bool is_value_representation(std::string_view vr) { return has_short_length(vr) || has_long_length(vr); }

std::string_view ElementReader::peek(std::uint64_t count) const {
  if (count > left()) throw_short_header(size_);
  if (at_ + count > head_.size()) throw NeedsMoreBytes();
  return head_.substr(at_, count);
}

std::string_view ElementReader::take(std::uint64_t count) {
  const std::string_view bytes = peek(count);
  at_ += count;
  return bytes;
}

DicomElement ElementReader::next(DicomEncoding encoding) {
  const auto number = [&](int bytes) { return read_uint(take(bytes), encoding.big_endian); };
  DicomElement element;
  element.tag = number(2) << 16U;
  element.tag |= number(2);
  if (encoding.explicit_vr && element.tag < item_tag) {
    // Some writers mix implicit elements in, mostly inside private sequences.
    if (!encoding.big_endian && !std::ranges::all_of(peek(2), [](char c) { return c >= 'A' && c <= 'Z'; })) {
      element.length = number(4);
      return element;
    }
    element.vr = take(2);
    if (has_short_length(element.vr)) {
      element.length = number(2);
      return element;
    }
    if (!has_long_length(element.vr)) throw_malformed();
    take(2);
  }
  element.length = number(4);
  return element;
}

std::string_view ElementReader::take_value(const DicomElement& element, DicomEncoding encoding, int nesting) {
  if (element.tag >= item_tag || nesting > max_nesting) throw_malformed();
  if (element.length != undefined_length) return take(element.length);
  if (element.vr != "UN") return take_items(encoding, nesting);
  return try_un_encodings([&, begin = at_](DicomEncoding inner) {
    at_ = begin;
    return take_items(inner, nesting);
  });
}

std::string_view ElementReader::take_items(DicomEncoding encoding, int nesting) {
  for (const std::uint64_t begin = at_;;) {
    const std::uint64_t end = at_;
    const DicomElement item = next(encoding);
    if (item.tag == sequence_end_tag) return head_.substr(begin, end - begin);
    take_item(item, encoding, nesting);
  }
}

std::string_view ElementReader::take_item(const DicomElement& item, DicomEncoding encoding, int nesting) {
  if (item.tag != item_tag) throw_malformed();
  if (item.length != undefined_length) return take(item.length);
  for (const std::uint64_t begin = at_;;) {
    const std::uint64_t end = at_;
    const DicomElement element = next(encoding);
    if (element.tag == item_end_tag) return head_.substr(begin, end - begin);
    take_value(element, encoding, nesting + 1);
  }
}

void ElementReader::throw_malformed() const { throw_damaged("has a malformed DICOM element before byte ", at_); }

}  // namespace lamina::detail
