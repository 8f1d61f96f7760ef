#include "dicom/framing.hpp"

#include <algorithm>

#include "inflater.hpp"
#include "refusal.hpp"
#include "strings.hpp"

namespace lamina::detail {
namespace {

constexpr std::size_t preamble_bytes = 128;
constexpr std::string_view signature = "DICM";
constexpr std::uint32_t undefined_length = 0xFFFFFFFF;
constexpr int max_nesting = 64;
constexpr std::size_t max_inflated_bytes = 1U << 30U;

constexpr std::uint32_t storage_class_tag = 0x00020002;
constexpr std::uint32_t transfer_syntax_tag = 0x00020010;
constexpr std::uint32_t float_pixels_tag = 0x7FE00008;
constexpr std::uint32_t double_pixels_tag = 0x7FE00009;
constexpr std::uint32_t pixels_tag = 0x7FE00010;
constexpr std::uint32_t item_tag = 0xFFFEE000;
constexpr std::uint32_t item_end_tag = 0xFFFEE00D;
constexpr std::uint32_t sequence_end_tag = 0xFFFEE0DD;

constexpr std::string_view big_endian_syntax = "1.2.840.10008.1.2.2";
constexpr std::string_view deflated_syntax = "1.2.840.10008.1.2.1.99";

bool is_listed(std::string_view vr, std::string_view list) {
  for (std::size_t at = 0; at < list.size(); at += 2) {
    if (list.substr(at, 2) == vr) return true;
  }
  return false;
}
bool has_long_length(std::string_view vr) { return is_listed(vr, "OBOWSQUNUTODOFOLOVSVUCURUV"); }
bool has_short_length(std::string_view vr) { return is_listed(vr, "CSDSUSLOSHUIISDATMFDFLULSSSLSTLTPNASAEATDT"); }

bool has_signature(std::string_view head) {
  return head.size() >= preamble_bytes && head.substr(preamble_bytes).starts_with(signature);
}

struct Element {
  std::uint32_t tag = 0;
  std::string_view vr;
  std::uint32_t length = 0;
};

class Walker {
 public:
  Walker(FileBytes file, std::uint64_t offset) : file_(file), at_(offset) {}

  [[nodiscard]] std::uint64_t offset() const { return at_; }
  [[nodiscard]] std::uint64_t left() const { return file_.size - at_; }
  /// From here on, an early end is reported as one in the pixels.
  void enter_pixels() { in_pixels_ = true; }

  [[nodiscard]] std::string_view peek(std::uint64_t count) const {
    require(count);
    if (at_ + count > file_.head.size()) throw NeedsWholeFile();
    return file_.head.substr(at_, count);
  }

  std::string_view take(std::uint64_t count) {
    const std::string_view bytes = peek(count);
    at_ += count;
    return bytes;
  }

  Element next(DicomEncoding encoding) {
    Element element;
    element.tag = number(2, encoding) << 16U;
    element.tag |= number(2, encoding);
    if (!encoding.explicit_vr || element.tag >= item_tag) {
      element.length = number(4, encoding);
      return element;
    }
    element.vr = take(2);
    if (has_short_length(element.vr)) {
      element.length = number(2, encoding);
      return element;
    }
    if (!has_long_length(element.vr)) throw_malformed();
    take(2);
    element.length = number(4, encoding);
    return element;
  }

  // NOLINTNEXTLINE(misc-no-recursion): sequences nest, up to max_nesting.
  void skip_value(const Element& element, DicomEncoding encoding, int nesting) {
    if (element.tag >= item_tag || nesting > max_nesting) throw_malformed();
    if (element.length != undefined_length && element.vr != "SQ") return skip(element.length);
    if (element.vr == "UN") encoding = {.explicit_vr = false};
    const std::optional<std::uint64_t> end = end_of(element);
    while (!end || at_ < *end) {
      const Element item = next(encoding);
      if (!end && item.tag == sequence_end_tag) return;
      if (item.tag != item_tag) throw_malformed();
      if (element.tag == pixels_tag) {
        skip(item.length);  // a fragment of an icon
      } else {
        skip_item(item, encoding, nesting);
      }
    }
    if (at_ != *end) throw_malformed();
  }

  [[noreturn]] void throw_malformed() const { throw_damaged("has a malformed DICOM element before byte ", at_); }

 private:
  // NOLINTNEXTLINE(misc-no-recursion)
  void skip_item(const Element& item, DicomEncoding encoding, int nesting) {
    const std::optional<std::uint64_t> end = end_of(item);
    while (!end || at_ < *end) {
      const Element element = next(encoding);
      if (!end && element.tag == item_end_tag) return;
      skip_value(element, encoding, nesting + 1);
    }
    if (at_ != *end) throw_malformed();
  }

  [[nodiscard]] std::optional<std::uint64_t> end_of(const Element& element) const {
    return element.length == undefined_length ? std::nullopt : std::optional(at_ + element.length);
  }

  void require(std::uint64_t count) const {
    if (count <= left()) return;
    if (in_pixels_) throw_damaged("ends after ", file_.size, " bytes, inside its compressed pixels");
    throw_short_header(file_.size);
  }

  void skip(std::uint64_t count) {
    require(count);
    at_ += count;
  }

  std::uint32_t number(unsigned bytes, DicomEncoding encoding) {
    const std::string_view digits = take(bytes);
    std::uint32_t value = 0;
    for (unsigned i = 0; i < bytes; ++i) {
      value = value << 8U | static_cast<unsigned char>(digits[encoding.big_endian ? i : bytes - 1 - i]);
    }
    return value;
  }

  FileBytes file_;
  std::uint64_t at_;
  bool in_pixels_ = false;
};

// Goes by the bytes, since some files are not encoded as their transfer syntax says.
bool next_has_vr(const Walker& walker) {
  const std::string_view vr = walker.peek(6).substr(4);
  return has_short_length(vr) || has_long_length(vr);
}

void read_file_meta(Walker& walker, DicomFraming& framing) {
  const DicomEncoding encoding{.explicit_vr = next_has_vr(walker)};
  while (walker.peek(2) == std::string_view("\2\0", 2)) {
    const Element element = walker.next(encoding);
    const std::string_view value = trimmed(walker.take(element.length));
    if (element.tag == storage_class_tag) framing.storage_class = value;
    if (element.tag == transfer_syntax_tag) framing.transfer_syntax = value;
  }
}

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

void read_fragments(Walker& walker, DicomFraming& framing) {
  walker.enter_pixels();
  for (bool offset_table = true;; offset_table = false) {
    const Element item = walker.next(framing.encoding);
    if (item.tag == sequence_end_tag) return;
    if (item.tag != item_tag) walker.throw_malformed();
    const std::string_view bytes = walker.take(item.length);
    if (!offset_table) framing.fragments.push_back(bytes);
  }
}

void read_data_set(FileBytes file, std::uint64_t begin, DicomFraming& framing) {
  Walker walker(file, begin);
  framing.encoding = {.explicit_vr = next_has_vr(walker), .big_endian = framing.transfer_syntax == big_endian_syntax};
  while (walker.left() > 0) {
    const std::uint64_t element_begin = walker.offset();
    const Element element = walker.next(framing.encoding);
    if (element.tag != pixels_tag && element.tag != float_pixels_tag && element.tag != double_pixels_tag) {
      walker.skip_value(element, framing.encoding, 0);
      continue;
    }
    framing.attributes = file.head.substr(begin, element_begin - begin);
    if (element.tag != pixels_tag) {
      framing.pixels = DicomFraming::Pixels::floats;
    } else if (element.length == undefined_length) {
      framing.pixels = DicomFraming::Pixels::encapsulated;
      read_fragments(walker, framing);
    } else {
      if (walker.left() < element.length) throw_short_pixels(walker.left(), element.length);
      framing.pixels = DicomFraming::Pixels::native;
      framing.native_bytes = element.length;
      framing.native = file.head.substr(walker.offset(), element.length);
      framing.in_words = element.vr == "OW";
    }
    return;
  }
}

}  // namespace

bool is_dicom(std::string_view head) {
  if (has_signature(head)) return true;
  // With no preamble, a file begins with one of the first elements of group 2 or group 8.
  if (head.size() < 8 || (head[0] != 2 && head[0] != 8) || head[1] != 0 || head[3] != 0) return false;
  const std::string_view vr = head.substr(4, 2);
  const bool short_implicit_value = head[4] != 0 && head.substr(5, 3) == std::string_view("\0\0\0", 3);
  return static_cast<unsigned char>(head[2]) <= 0x20 &&
         (has_short_length(vr) || has_long_length(vr) || short_implicit_value);
}

DicomFraming check_framing(FileBytes file) {
  DicomFraming framing;
  Walker walker(file, has_signature(file.head) ? preamble_bytes + signature.size() : 0);
  read_file_meta(walker, framing);
  if (framing.transfer_syntax == deflated_syntax) {
    framing.inflated = std::make_unique<std::string>(inflate_data_set(walker.peek(walker.left())));
    read_data_set({*framing.inflated, framing.inflated->size()}, 0, framing);
  } else {
    read_data_set(file, walker.offset(), framing);
  }
  return framing;
}

}  // namespace lamina::detail
