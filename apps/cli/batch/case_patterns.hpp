#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "batch/cohort.hpp"
#include "options/layer_flags.hpp"

// In a path that is given to `lamina batch`, "{case}" stands for each study's name.
namespace lamina::cli {

[[nodiscard]] bool has_case(std::string_view path);

/// A study for each path that matches the pattern, in the order of their names.
[[nodiscard]] std::vector<Study> studies_matching(const std::string& pattern);

/// The arguments with the study's name in place of each "{case}".
[[nodiscard]] LayerArguments for_case(LayerArguments arguments, const Study& study);

/// Whether `path` is inside `folder`, or is that file or folder itself.
[[nodiscard]] bool is_within(const std::filesystem::path& path, const std::filesystem::path& folder);

/// Removes the studies that are the labels, the mask or the fused scan of another, or that only hold those.
void remove_overlays(std::vector<Study>& studies, const LayerArguments& arguments);

}  // namespace lamina::cli
