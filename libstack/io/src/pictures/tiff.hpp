#pragma once

#include <variant>

#include "pictures/picture.hpp"

namespace lamina::detail {

[[nodiscard]] bool is_tiff(std::string_view head);

/// A picture if it has one page, and else a series. Throws `FileError` or `Unsupported`.
[[nodiscard]] std::variant<Picture, Series> open_tiff(const FileSource& source, const InputFile& file);

}  // namespace lamina::detail
