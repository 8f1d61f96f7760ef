#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "lamina/detail/pane_content.hpp"
#include "lamina/scene.hpp"

// Reads saved viewer sessions.
namespace lamina::detail {

/// One pane of a session file, and what the session says of the scan that it was saved with.
struct SavedPane {
  PaneContent content;
  Scene scene;
  /// The spacing that the user gave in place of the file's.
  std::optional<Vec3> spacing_mm;
  /// False for formats 1 and 2, where a spacing may have been given though `spacing_mm` is unset.
  bool records_spacing = false;
  /// The `voxel_checksum` of the volume's first frame, without SUV. May be empty.
  std::string checksum;
  /// Whether the page drew isodose lines over the pane.
  bool has_isolines = false;
};

/// Reads the named pane of a session, or else the pane that was in view. Returns nothing if the text is not a session.
/// Throws `InvalidArgument`, and `Unsupported` past a size limit or for a later format version.
[[nodiscard]] std::optional<SavedPane> read_session(std::string_view json, const std::optional<std::string>& pane = {});

}  // namespace lamina::detail
