#include "dicom/attributes/value_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstdint>

#include "binary_numbers.hpp"
#include "dicom/parsing/character_sets.hpp"
#include "lamina/attributes.hpp"
#include "strings.hpp"

std::string lamina::tag_text(std::uint32_t tag) { return fmt::format("({:04X},{:04X})", tag >> 16U, tag & 0xFFFFU); }

namespace lamina::detail {
namespace {

constexpr std::size_t max_value_characters = 256;
// Enough for that many characters of any set, each with an escape sequence before it.
constexpr std::size_t max_decoded_bytes = 8 * max_value_characters;

std::string shortened(std::string words, bool has_more) {
  std::size_t characters = 0;
  for (std::size_t at = 0; at < words.size(); ++at) {
    const bool starts_character = (static_cast<unsigned char>(words[at]) & 0xC0U) != 0x80U;
    if (starts_character && ++characters > max_value_characters) return words.substr(0, at) + "…";
  }
  if (has_more) words += "…";
  return words;
}

// 0 unless the value representation holds binary numbers.
std::size_t binary_number_bytes(std::string_view vr) {
  if (vr == "US" || vr == "SS") return 2;
  if (is_among(vr, "UL|SL|FL|AT")) return 4;
  return is_among(vr, "UV|SV|FD") ? 8 : 0;
}

std::string binary_number_text(std::string_view vr, std::string_view bytes, bool big_endian) {
  if (vr == "AT")
    return tag_text(read_uint(bytes.substr(0, 2), big_endian) << 16U | read_uint(bytes.substr(2), big_endian));
  if (bytes.size() == 8) {
    const std::uint64_t bits = read_uint64(bytes, big_endian);
    if (vr == "FD") return fmt::to_string(std::bit_cast<double>(bits));
    return vr == "SV" ? std::to_string(static_cast<std::int64_t>(bits)) : std::to_string(bits);
  }
  const std::uint32_t bits = read_uint(bytes, big_endian);
  if (vr == "FL") return fmt::to_string(std::bit_cast<float>(bits));
  if (vr == "SS") return std::to_string(static_cast<std::int16_t>(bits));
  return vr == "SL" ? std::to_string(static_cast<std::int32_t>(bits)) : std::to_string(bits);
}

// Private values of implicit VR are often text. A short one that ends in a zero byte is more likely a binary number.
bool looks_like_text(std::string_view bytes) {
  if (bytes.size() > 8 && bytes.back() == '\0') bytes.remove_suffix(1);
  return std::ranges::all_of(bytes, [](char c) { return c >= ' ' && c <= '~'; });
}

}  // namespace

std::string dicom_value_text(std::string_view vr, std::string_view bytes, bool big_endian,
                             std::string_view character_set) {
  if (bytes.empty()) return "";
  const std::size_t size = binary_number_bytes(vr);
  if (vr.starts_with('O') || (vr == "UN" && !looks_like_text(bytes)) || (size > 0 && bytes.size() % size != 0))
    return counted(bytes.size(), "byte");

  if (size > 0) {
    std::string words = binary_number_text(vr, bytes.substr(0, size), big_endian);
    for (std::size_t at = size; at < bytes.size(); at += size) {
      const std::string number = binary_number_text(vr, bytes.substr(at, size), big_endian);
      // Half of a number would pass for another.
      if (words.size() + 1 + number.size() > max_value_characters) return words + "\\…";
      words.append("\\").append(number);
    }
    return words;
  }
  bytes = trimmed(bytes);
  const std::string_view start = bytes.substr(0, max_decoded_bytes);
  // Only these use the character set (DICOM PS3.5, 6.1.2.3).
  const bool is_encoded = is_among(vr, "SH|LO|ST|LT|PN|UC|UT");
  return shortened(is_encoded ? decoded_text(start, character_set.substr(0, max_value_characters)) : printable(start),
                   start.size() < bytes.size());
}

}  // namespace lamina::detail
