#pragma once

#include <functional>
#include <string_view>
#include <vector>

namespace lamina::fuzz {

// The fuzz targets, each in the file of its name. Any input must end in a result or in a clear error.
void bridge(std::string_view input);
void dicom(std::string_view input);
void headers(std::string_view input);
void labels(std::string_view input);
void packed(std::string_view input);
void scene(std::string_view input);
void session(std::string_view input);
void slicer_vp(std::string_view input);
void viewer(std::string_view input);
void zarr(std::string_view input);

/// Aborts unless the rule holds.
void require(bool holds, std::string_view rule, std::string_view evidence = "");
/// Aborts unless the text is one line of UTF-8.
void require_one_line(std::string_view words);
/// False if `action` throws an `Error` with a message of one line. Any other exception is a finding.
bool succeeds(const std::function<void()>& action);

inline constexpr std::size_t most_parts = 12;

/// The first `most_parts` of the files or messages in an input. seeds.py joins them.
[[nodiscard]] std::vector<std::string_view> split_input(std::string_view input);

/// Takes a value's bytes off the front of the input. Those that are missing are 0.
template <class T>
[[nodiscard]] T take(std::string_view& input) {
  T value{};
  input.remove_prefix(input.copy(reinterpret_cast<char*>(&value), sizeof value));
  return value;
}

/// Reduces a valid but slow count to at most `small`. A count past `limit` stays, so that its refusal is tested.
[[nodiscard]] constexpr int shrunk(int count, int small, int limit) {
  return count > small && count <= limit ? 1 + count % small : count;
}

}  // namespace lamina::fuzz
