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
  /// The digits of each.
  std::vector<std::string> digits;
};

/// Among names of one pattern, makes one number of the runs of digits that count steadily together, as in "0.25" or
/// "10-59-40". It takes the first one's place, and the others become 0.
void join_numbers(std::span<NumberedName* const> names);

/// Which of the numbers counts the slices, among names of one pattern that has some.
[[nodiscard]] std::size_t slice_field(std::span<NumberedName* const> names);

}  // namespace lamina::detail
