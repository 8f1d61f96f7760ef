#pragma once

#include <cstdint>
#include <string_view>

// Parses the numbers in a TIFF file's ImageJ or OME-XML description.
namespace lamina::detail {

/// `otherwise` if the value is empty. Throws `FileError`, naming the key, if it is no number.
[[nodiscard]] double described_number(std::string_view value, std::string_view key, double otherwise);
/// Parses a count as `described_number` does, and clamps it from `least` to twice the limit on frames.
[[nodiscard]] std::int64_t described_count(std::string_view value, std::string_view key, std::int64_t least);

}  // namespace lamina::detail
