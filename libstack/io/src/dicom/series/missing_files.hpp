#pragma once

#include <span>

#include "discovery.hpp"

namespace lamina::detail {

/// Adds a warning to each DICOM volume to which a refused file may belong. A missing first or last slice leaves no gap,
/// so nothing else would reveal it.
void warn_of_missing_files(std::span<Series> volumes, std::span<const RefusedFile> refused);

}  // namespace lamina::detail
