#pragma once

#include <string>
#include <string_view>

#include "lamina/detail/printable.hpp"

namespace lamina::detail {

/// Whether a spreadsheet would evaluate a cell with this text (CSV injection).
[[nodiscard]] inline bool begins_like_formula(std::string_view words) {
  const std::size_t first = words.find_first_not_of(' ');
  return first != std::string_view::npos && std::string_view("=+-@").find(words[first]) != std::string_view::npos;
}

/// Any bytes as one quoted cell, which a spreadsheet takes as text.
[[nodiscard]] inline std::string csv_cell(std::string_view bytes) {
  const std::string words = printable(bytes);
  std::string cell = begins_like_formula(words) ? "\"'" : "\"";
  for (const char c : words) cell.append(c == '"' ? 2 : 1, c);
  return cell + '"';
}

}  // namespace lamina::detail
