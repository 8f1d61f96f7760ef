#pragma once

#include <string_view>
#include <vector>

#include "lamina/metadata.hpp"

namespace lamina::detail {

/// The text of a file for `read_label_table`. Throws `FileError`, with a message that follows the file's path.
[[nodiscard]] std::vector<LabelInfo> parse_label_table(std::string_view content);

}  // namespace lamina::detail
