#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "lamina/metadata.hpp"

// The names of labels in a NIfTI extension. It is Caret's XML, which TotalSegmentator writes too.
namespace lamina::detail {

/// `extensions` are the bytes from a header's end to the voxels. Adds a warning if the table in them is damaged.
[[nodiscard]] std::vector<LabelInfo> read_nifti_labels(std::string_view extensions, bool big_endian,
                                                       std::vector<std::string>& warnings);

/// The bytes from a little-endian header's end to the voxels: an extension, or with no labels only four zeros.
[[nodiscard]] std::string nifti_label_extension(const std::vector<LabelInfo>& labels);

}  // namespace lamina::detail
