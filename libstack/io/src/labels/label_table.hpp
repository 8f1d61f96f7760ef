#pragma once

#include <string_view>
#include <vector>

#include "lamina/metadata.hpp"

namespace lamina::detail {

/// Parses a file's text as `read_label_table` describes. Throws `FileError`; the caller puts the file's path before the
/// message.
[[nodiscard]] std::vector<LabelInfo> parse_label_table(std::string_view content);

}  // namespace lamina::detail
