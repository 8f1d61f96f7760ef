#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "labels/segments.hpp"
#include "lamina/io.hpp"

namespace lamina::detail {

/// The segments of one file, in ascending order. There is at least one.
struct NamedSegments {
  std::filesystem::path path;
  std::vector<LabelSegment> segments;
};

/// The file's name without its extensions: "liver" for "masks/liver.nii.gz".
[[nodiscard]] std::string mask_name(std::filesystem::path path);

/// Label 1 with no voxel, on the map's grid. It keeps an empty mask's place in the numbering.
[[nodiscard]] LabelSegment empty_segment(const Stack& map);

[[nodiscard]] bool is_one_mask_file(const Catalog& catalog);

/// Loads each series of a catalog that `is_mask_folder`, in the order of their names, and only a few at a time. Throws
/// `FileError` if a mask is damaged or has another size than the rest.
[[nodiscard]] std::vector<NamedSegments> load_masks(const Catalog& catalog, const LoadOptions& options,
                                                    std::vector<std::string>& warnings);

}  // namespace lamina::detail
