#include "lamina/detail/printable.hpp"

#include <algorithm>
#include <array>

namespace lamina::detail {
namespace {

struct Character {
  char32_t code = 0;
  std::size_t length = 0;  // 0 if the bytes are not UTF-8
};

Character first_character(std::string_view bytes) {
  const auto lead = static_cast<unsigned char>(bytes.front());
  if (lead < 0x80) return {lead, 1};
  if (lead < 0xC0 || lead > 0xF4) return {};
  const std::size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  if (bytes.size() < length) return {};
  char32_t code = lead & (0x7FU >> length);
  for (const char next : bytes.substr(1, length - 1)) {
    if ((next & 0xC0) != 0x80) return {};
    code = code << 6U | static_cast<char32_t>(next & 0x3F);
  }
  constexpr std::array<char32_t, 5> least_code{0, 0, 0x80, 0x800, 0x10000};
  const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
  return code < least_code[length] || code > 0x10FFFF || surrogate ? Character{} : Character{code, length};
}

bool is_control(char32_t code) {
  const bool breaks_or_reorders = (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
  return code < 0x20 || (code >= 0x7F && code < 0xA0) || breaks_or_reorders;
}

}  // namespace

std::string printable(std::string_view bytes, Fallback fallback) {
  std::string result;
  while (!bytes.empty()) {
    const auto [code, length] = first_character(bytes);
    const auto lead = static_cast<unsigned char>(bytes.front());
    if (length > 0) {
      result += is_control(code) ? " " : bytes.substr(0, length);
    } else if (fallback == Fallback::latin1 && !is_control(lead)) {
      result += {static_cast<char>(0xC0 | lead >> 6), static_cast<char>(0x80 | (lead & 0x3F))};
    } else {
      result += "\uFFFD";
    }
    bytes.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return result;
}

std::string shown_url(const std::string& url) {
  std::string shown = url.substr(0, url.find('?'));
  const std::size_t host = shown.find("://") == std::string::npos ? 0 : shown.find("://") + 3;
  if (const std::size_t at = shown.rfind('@', shown.find('/', host)); at != std::string::npos && at >= host)
    shown.erase(host, at + 1 - host);
  return printable(shown);
}

std::string counted(std::size_t count, std::string_view noun) {
  return std::to_string(count) + " " + std::string(noun) + (count == 1 ? "" : "s");
}

}  // namespace lamina::detail
