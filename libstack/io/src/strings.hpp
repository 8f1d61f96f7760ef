// The readers' string helpers: split, compare, parse and print the text in files, whatever the locale.
#pragma once

#include <cstdint>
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

/// Reads an unsigned binary integer of up to four bytes.
[[nodiscard]] std::uint32_t read_uint(std::string_view bytes, bool big_endian = false);

/// Reads the first eight bytes as an unsigned integer, or as an IEEE 754 double.
[[nodiscard]] std::uint64_t read_uint64(std::string_view bytes, bool big_endian);
[[nodiscard]] double read_double(std::string_view bytes, bool big_endian);
/// The lowest `count` bytes of a number, with the least significant first.
[[nodiscard]] std::string little_endian(std::uint64_t number, std::size_t count);

/// The shortest text that parses back to the same number, for a file header.
[[nodiscard]] std::string exact_text(double number);

/// Returns nothing unless the text is one finite number. White space may surround it.
[[nodiscard]] std::optional<double> parse_number(std::string_view word);
/// Splits and parses. Returns nothing unless each part is a finite number.
[[nodiscard]] std::optional<std::vector<double>> parse_numbers(std::string_view bytes, std::string_view separators);

}  // namespace lamina::detail
