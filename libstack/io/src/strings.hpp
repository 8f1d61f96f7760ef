// The readers' string helpers: split, compare, parse and print the text in files, whatever the locale.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lamina/detail/ascii.hpp"
#include "lamina/detail/printable.hpp"
#include "lamina/detail/text.hpp"

namespace lamina::detail {

/// Joins a path and the rest of a sentence about it.
[[nodiscard]] std::string path_message(const std::filesystem::path& path, std::string_view reason);
/// The trimmed, non-empty parts between any of the `separators`.
[[nodiscard]] std::vector<std::string_view> split(std::string_view bytes, std::string_view separators);
/// Whether `word` is one of `words`, which are separated by "|".
[[nodiscard]] bool is_among(std::string_view word, std::string_view words);

/// Orders "slice2" before "slice10", whatever the letter case.
[[nodiscard]] bool naturally_less(std::string_view a, std::string_view b);

/// The shortest text that parses back to the same number, for a file header.
[[nodiscard]] std::string exact_text(double number);

/// Returns nothing unless the text is one finite number. White space may surround it.
[[nodiscard]] std::optional<double> parse_number(std::string_view word);
/// Splits and parses. Returns nothing unless each part is a finite number.
[[nodiscard]] std::optional<std::vector<double>> parse_numbers(std::string_view bytes, std::string_view separators);

}  // namespace lamina::detail
