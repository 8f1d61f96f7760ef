#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

namespace lamina::detail {

/// A file's name, taken apart into its numbers and the text between them.
struct NumberedName {
  explicit NumberedName(const std::filesystem::path& path);

  /// In lower case, with a slash for each number, and without an ending of letters.
  std::string pattern;
  /// One for each run of digits, with its sign.
  std::vector<double> numbers;
  /// The digits of each number, as the name spells them.
  std::vector<std::string> digits;
};

/// Merges runs of digits that form one steadily rising number, such as "0.25" or "10-59-40". The merged number takes
/// the first run's place, and the other runs become 0. All names must have the same pattern.
void join_numbers(std::span<NumberedName* const> names);

/// What the word before a number, such as "ch" in "img_ch02", says that it counts.
enum class NameAxis : std::uint8_t { unknown, slice, channel, time };

/// One for each number of the pattern.
[[nodiscard]] std::vector<NameAxis> name_axes(std::string_view pattern);

/// The index of the number that counts the slices. All names must have the same pattern, with at least one number.
[[nodiscard]] std::size_t slice_field(std::span<NumberedName* const> names);

}  // namespace lamina::detail
